"""What the commands tell the user, and how they end."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfdp_ros import formats
from tfdp_ros.model import Plan

SUCCESS, NO_VALID_PLAN, BAD_INPUT = 0, 1, 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # what a shell reports for SIGINT and SIGPIPE
PATIENCE = 1.0  # seconds of work before anything is said about it
_ERASE = "\x1b[K"  # the rest of the line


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
    """Times work from the end of any compiling. As a context, it shows how far long work is.

    A terminal gets one line that is kept up to date, and a log a line every few seconds.
    """

    def __init__(self, stage: str = "starting") -> None:
        self._began = self._made = time.perf_counter()
        self._stage, self._fraction = stage, 0.0
        self._announced, self._done = False, threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> "Stopwatch":
        self._ticker.start()
        return self

    def __exit__(self, *raised: object) -> None:
        self._done.set()
        self._ticker.join()

    def report(self, stage: str, fraction: float) -> None:
        self._stage, self._fraction = stage, fraction
        if stage == "compiling":
            self._began = time.perf_counter()
            # On an idle machine, loading what was compiled before is over by then.
            if not self._announced and self._began - self._made > PATIENCE and fraction < 1:
                self._announced = True
                tell("compiling or loading the solver; only the first run takes long")

    def seconds(self) -> float:
        return time.perf_counter() - self._began

    def _tick(self) -> None:
        is_terminal, is_shown = sys.stderr.isatty(), False
        pause = PATIENCE if is_terminal else 2 * PATIENCE
        while not self._done.wait(pause):
            share = f" {self._fraction:.0%}" if self._fraction else ""
            status = f"{self._stage}{share}, {time.perf_counter() - self._made:.0f} s"
            tell(status, end="\r" if is_terminal else "\n")
            pause, is_shown = (0.2 if is_terminal else 5 * PATIENCE), True
        if is_terminal and is_shown:
            print(_ERASE, end="", file=sys.stderr, flush=True)


def deliver(plan: Plan, output: str | None, report: str) -> None:
    """Save or print a plan file, and print the report where it cannot mix with that."""
    if output == "-":
        sys.stdout.write(formats.plan_text(plan))
    elif output is not None:
        replacing = ", in place of its earlier content" if Path(output).is_file() else ""
        # A failure is saved too: an earlier plan left there would be taken for this one.
        formats.save_plan(plan, output)
        report += f"\nwrote {output}" if plan.solved else f"\n{output} records this{replacing}"
    print(report, file=sys.stdout if plan.solved and output != "-" else sys.stderr)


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


def tell(message: str, end: str = "\n") -> None:
    erase = _ERASE if sys.stderr.isatty() else ""  # any line of progress
    print(f"{erase}tfdp: {message}{end}", end="", file=sys.stderr, flush=True)
