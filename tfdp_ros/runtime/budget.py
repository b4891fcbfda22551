"""The time and the threads that one solve may use."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any

_WORTH_A_THREAD = 100_000  # nanoseconds of work; handing over takes about a third of that
_LONGEST_CALL = 50_000_000  # nanoseconds of work between two looks at the clock


class Stopped(Exception):
    """The solve has to end now."""


class Cancelled(Stopped):
    """The caller no longer wants the plan."""


class OutOfTime(Stopped):
    """The time limit has passed."""


class Budget:
    """Stages call `check` between kernels, so a cancel or a deadline takes effect quickly."""

    def __init__(
        self, seconds: float, threads: int = 0, cancelled: Callable[[], bool] | None = None
    ) -> None:
        """With `threads` 0, every core that the process may use is used."""
        self.deadline = time.monotonic() + seconds
        self.threads = threads or _cores()
        self._cancelled = cancelled

    def check(self) -> None:
        """Raise `Stopped` if the solve has to end."""
        if self._cancelled is not None and self._cancelled():
            raise Cancelled
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def spread(self, work: Callable[..., Any], count: int, cost: float, *arguments: Any) -> None:
        """Run `work(first, stop, *arguments)` over `range(count)`, in slices on several threads.

        `cost` is a rough guess of the nanoseconds per item. Slices must not depend on each other.
        These are plain threads because Numba's own pool aborts when two solves run at once.
        """
        threads = max(1, min(self.threads, count, int(count * cost / _WORTH_A_THREAD)))
        slices = min(count, threads * (1 + int(count * cost / threads / _LONGEST_CALL)))

        def run_share(thread: int) -> None:
            for index in range(thread, slices, threads):
                if thread == 0:
                    self.check()
                elif stopping:
                    return
                work(count * index // slices, count * (index + 1) // slices, *arguments)

        stopping = False
        if threads == 1:
            return run_share(0)
        shares = [_pool(os.getpid()).submit(run_share, thread) for thread in range(1, threads)]
        try:
            run_share(0)
            for share in shares:
                share.result()
        except BaseException:
            stopping = True
            wait(shares)
            raise


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool per process, since a forked child inherits a pool but not its threads."""
    return ThreadPoolExecutor(256, thread_name_prefix="tfdp")
