"""The time and the threads that one solve may use."""

import math
import os
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache
from typing import Any

_WORTH_A_THREAD = 200_000  # nanoseconds of work; handing over takes about a third of that
_SHORTEST_CALL = 1_000_000  # nanoseconds of work from which it is cut finer, to share it evenly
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

    @property
    def remaining(self) -> float:
        """Seconds until the deadline."""
        return self.deadline - time.monotonic()

    def changed(self, seconds: float = 0.0, threads: int = 0) -> "Budget":
        """The same with the deadline so much later, or with another number of threads."""
        return Budget(self.remaining + seconds, threads or self.threads, self._cancelled)

    def check(self) -> None:
        """Raise `Stopped` if the solve has to end."""
        if self._cancelled is not None and self._cancelled():
            raise Cancelled
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def together(self, work: Callable[..., Any], threads: int, *arguments: Any) -> None:
        """Run `work(thread, threads, budget, *arguments)` on so many threads at once.

        Each has one thread in its budget, which also stops it as soon as any other has raised.
        """
        own = self.changed(threads=1)

        def run(thread: int) -> None:
            try:
                work(thread, threads, own, *arguments)
            except BaseException:
                own.deadline = -math.inf
                raise

        helpers = [_pool(os.getpid()).submit(run, thread) for thread in range(1, threads)]
        try:
            run(0)
        finally:
            for helper in helpers:
                with suppress(OutOfTime):
                    helper.result()

    def spread(
        self, work: Callable[..., Any], count: int, cost: float, *arguments: Any
    ) -> list[Any]:
        """Run `work(first, stop, *arguments)` over `range(count)`, in slices on several threads.

        Returns the results in order. `cost` is a rough guess of the nanoseconds per item. Slices
        must not depend on each other.
        These are plain threads because Numba's own pool aborts when two solves run at once.
        """
        total = count * cost
        threads = max(1, min(self.threads, count, int(total / _WORTH_A_THREAD)))
        if threads == 1 and total < _LONGEST_CALL:
            self.check()
            return [work(0, count, *arguments)]
        slices = min(count, threads * max(min(int(total / _SHORTEST_CALL), 4), 1))
        slices = max(slices, min(count, int(total / _LONGEST_CALL) + 1))
        results: list[Any] = [None] * slices
        waiting = deque(range(slices))

        def run_slices() -> None:
            try:
                while (index := _take(waiting)) is not None:
                    self.check()
                    first, stop = count * index // slices, count * (index + 1) // slices
                    results[index] = work(first, stop, *arguments)
            finally:
                waiting.clear()

        helpers = [_pool(os.getpid()).submit(run_slices) for _ in range(1, threads)]
        try:
            run_slices()
        finally:
            helpers = [helper for helper in helpers if not helper.cancel()]
            wait(helpers)
        for helper in helpers:
            helper.result()
        return results


def _take(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool per process, since a forked child inherits a pool but not its threads."""
    return ThreadPoolExecutor(256, thread_name_prefix="tfdp")
