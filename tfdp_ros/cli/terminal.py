"""What the commands tell the user, and how they end."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tfdp_ros.model import Plan

SUCCESS, NO_VALID_PLAN, BAD_INPUT = 0, 1, 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # what a shell reports for SIGINT and SIGPIPE


@contextmanager
def ended_by_ctrl_c() -> Iterator[None]:
    """Let Ctrl-C end the process outright, in a block that writes no output.

    While Numba compiles, a `KeyboardInterrupt` is lost in a callback or becomes another error.
    """
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


class Stopwatch:
    """Times a solve from the end of any compiling, which it announces."""

    def __init__(self) -> None:
        self._began = time.perf_counter()
        self._announced = False

    def report(self, stage: str, fraction: float) -> None:
        if stage == "compiling":
            if not self._announced:
                tell("compiling or loading the solver; only the first run takes long")
            self._announced, self._began = True, time.perf_counter()

    def seconds(self) -> float:
        return time.perf_counter() - self._began


def summary(plan: Plan, seconds: float) -> str:
    if not plan.solved:
        return failure(plan)
    engine = f" ({plan.engine})" if plan.engine else ""
    return f"solved in {seconds:.3f} s{engine}: {figures(plan)}\n{plan.message}".rstrip()


def failure(plan: Plan) -> str:
    return f"no plan ({plan.status}): {plan.message}".rstrip(": ")


def figures(plan: Plan) -> str:
    count = len(plan.trajectories)
    length = sum(each.length for each in plan.trajectories) / count
    fleet = counted(count, "robot")
    return f"{fleet}, mean path {length:.2f} m, last arrival at {plan.makespan:.2f} s"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def tell(message: str) -> None:
    print(f"tfdp: {message}", file=sys.stderr)
