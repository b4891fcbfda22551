"""Small problems that between them call every kernel, so that none compiles during a solve."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from concurrent.futures import TimeoutError as StillRunning
from contextlib import suppress

import numpy as np

from tfdp_ros.model import Box, Options, Plan, Problem, Robot, Workspace
from tfdp_ros.refine import rehearse_refining
from tfdp_ros.runtime.budget import Budget, Cancelled
from tfdp_ros.runtime.jit import KERNELS
from tfdp_ros.search.crowd import crowd_guess
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.world import world_of

Progress = Callable[[str, float], None]

_STAGE = "compiling"


class Rehearsal:
    """Work that is done once. It runs in a thread, where Numba cannot swallow Ctrl-C."""

    def __init__(self, work: Callable[[], None]) -> None:
        self._work, self._lock, self._is_done = work, threading.Lock(), False
        self._runs: dict[int, Future[None]] = {}  # by process: a fork does not inherit the thread

    def wait(self, progress: Progress | None, cancelled: Callable[[], bool] | None = None) -> None:
        """Until it has been done. A cancel raises `Cancelled`, and the work goes on."""
        if self._is_done:
            return
        with self._lock:
            if (run := self._runs.get(os.getpid())) is None:
                run = self._runs[os.getpid()] = Future()
                threading.Thread(target=self._run, args=(run,), daemon=True).start()
        told = -1
        while not run.done():
            ready = sum(bool(kernel.overloads) for kernel in KERNELS)
            if progress is not None and ready > told:
                progress(_STAGE, min(ready / len(KERNELS), 0.99))
            told = ready
            if cancelled is not None and cancelled():
                raise Cancelled
            with suppress(StillRunning):
                run.exception(0.1)
        run.result()
        self._is_done = True
        if progress is not None:
            progress(_STAGE, 1.0)

    def _run(self, run: "Future[None]") -> None:
        try:
            self._work()
            run.set_result(None)
        except BaseException as error:
            run.set_exception(error)


def rehearse_pipeline(solve: Callable[[Problem, Options], Plan]) -> None:
    room, halves = (Workspace((0, 0, 8, 8), None, (Box((4, 4), (1, y)),)) for y in (4, 8))
    touching = Robot("a", (0.45, 4), (7, 4), 0.5, 1, max_accel=5)
    oncoming = Robot("b", (7, 4), (1, 4), 0.5, 1)
    options = Options(time_limit=86400, device="cpu", denoise_steps=2, threads=1)
    solve(Problem(room, (touching, oncoming), margin=0.1), options)
    solve(Problem(halves, (oncoming,)), options)
    fleet, budget = Fleet.of(Problem(room, (oncoming,))), Budget(np.inf, 1)
    crowd_guess(fleet, 0, budget)
    rehearse_refining(fleet, budget)
    world_of.cache_clear()
