"""Run trials on every core, with a progress bar."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Collection
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.synchronize import Event

from tfdp_ros.bench.reproduction.journal import Journal
from tfdp_ros.bench.trials import Outcome, Trial, outcome_of, warm_up
from tfdp_ros.model import TfdpError
from tfdp_ros.runtime.budget import Budget

_SAVE_EVERY = 10.0  # seconds
_BAR_WIDTH = 30
_stop: Event  # in a worker


def run_trials(trials: Collection[Trial], journal: Journal, jobs: int) -> dict[Trial, Outcome]:
    """Those in the journal are not run again. With `jobs` 0, there is a process for each core."""
    keys = {trial: trial.key for trial in trials}
    pending = [trial for trial, key in keys.items() if key not in journal.outcomes]
    # The longest go first, and those of one case together, so that it is generated once.
    pending.sort(key=lambda trial: (-trial.case.robots, trial.case))
    if len(pending) < len(keys):
        print(f"{len(keys) - len(pending):,} of {len(keys):,} runs are done", file=sys.stderr)
    if pending:
        _run(pending, keys, journal, min(Budget(0.0, jobs).threads, len(pending)))
    return {trial: journal.outcomes[key] for trial, key in keys.items()}


def _run(pending: list[Trial], keys: dict[Trial, str], journal: Journal, jobs: int) -> None:
    context = multiprocessing.get_context("spawn")
    stop, bar, saved = context.Event(), _Bar(pending), time.monotonic()
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (stop,))
    try:
        futures = {pool.submit(_work, trial): trial for trial in pending}
        for future in as_completed(futures):
            journal.outcomes[keys[futures[future]]] = future.result()
            bar.advance(futures[future])
            if time.monotonic() > saved + _SAVE_EVERY:
                journal.save()
                saved = time.monotonic()
    except BrokenProcessPool:
        raise TfdpError("a worker process was killed; the same command goes on from here") from None
    finally:
        stop.set()
        journal.save()
        pool.shutdown(cancel_futures=True)
        bar.close()


def _start_worker(stop: Event) -> None:
    global _stop  # noqa: PLW0603
    _stop = stop
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent saves, and then stops its workers
    threading.Thread(target=_end_with_parent, daemon=True).start()
    warm_up()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(trial: Trial) -> Outcome:
    return outcome_of(trial, _stop.is_set)


class _Bar:
    """On a terminal it is redrawn in place; a log gets a line for each tenth."""

    def __init__(self, trials: list[Trial]) -> None:
        self._runs, self._work = len(trials), sum(map(_effort, trials))
        self._runs_done, self._work_done, self._shown = 0, 0, -1
        self._began, self._is_live = time.monotonic(), sys.stderr.isatty()

    def advance(self, trial: Trial) -> None:
        self._runs_done, self._work_done = self._runs_done + 1, self._work_done + _effort(trial)
        share, seconds = self._work_done / self._work, time.monotonic() - self._began
        stage = int(share * (1000 if self._is_live else 10))
        if stage > self._shown:
            self._shown, filled = stage, "#" * int(share * _BAR_WIDTH)
            runs = f"{self._runs_done:,} of {self._runs:,} runs"
            line = f"[{filled:{_BAR_WIDTH}}] {runs}, {seconds:.0f} s"
            print(line, end="\r" if self._is_live else "\n", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._is_live:
            print(file=sys.stderr)


def _effort(trial: Trial) -> int:
    """A rough guess, so that the bar moves evenly."""
    return round(trial.case.robots**1.5) * (
        10 if trial.setup.method in ("mppi", "joint-rrt") else 1
    )
