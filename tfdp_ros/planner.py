"""The pipeline: world, first guess, denoise, retime, certify."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tfdp_ros.certify import certify, refuse_unsupported
from tfdp_ros.diffusion.chain import Chain, sample_chain
from tfdp_ros.diffusion.devices import choose_engine, named_engine
from tfdp_ros.diffusion.sampler import denoise
from tfdp_ros.model import InvalidInput, Options, Plan, Problem, Status
from tfdp_ros.model.checks import Floats
from tfdp_ros.motion.passing import passing_order
from tfdp_ros.motion.retime import retime
from tfdp_ros.motion.trajectories import trajectories_of, world_tracks
from tfdp_ros.runtime.budget import Budget, Cancelled, OutOfTime
from tfdp_ros.search.ends import free_ends
from tfdp_ros.search.first_guess import first_guess
from tfdp_ros.search.refusal import NoPlan
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.world import world_of

Progress = Callable[[str, float], None]
STATS = {}

def plan(
    problem: Problem,
    options: Options | None = None,
    *,
    cancelled: Callable[[], bool] | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Plan:
    """Plan a fleet. `settings` are fields of `Options`, and override those in `options`.

    `cancelled` is polled every few milliseconds. `progress` is told each stage, and the share of
    the work that is done. A problem with no plan gets a status; malformed input raises `TfdpError`.
    """
    options = replace(options or Options(), **settings)
    refuse_unsupported(problem)
    named_engine(options.device)
    warm_up(progress)
    return _solve(problem, options, Budget(options.time_limit, options.threads, cancelled), progress or (lambda *_: None))


def clear_caches() -> None:
    """Drop all that was kept about earlier maps. Compiled code stays."""
    world_of.cache_clear()

_warm = False
def warm_up(progress: Progress | None = None) -> None:
    global _warm
    if _warm:
        return
    from tfdp_ros.model import Box, Grid, Robot, Workspace
    import numpy as np
    space = Workspace((0, 0, 8, 8), None, (Box((4, 4), (1, 4)),))
    for robots, sp in (((Robot("a", (0.45, 4), (7, 4), 0.5, 1), Robot("b", (7, 4), (1, 4), 0.5, 1)), space), ((Robot("a", (1, 4), (7, 4), 0.5, 1),), Workspace((0, 0, 8, 8), None, (Box((4, 4), (1, 8)),)))):
        _solve(Problem(sp, robots), Options(), Budget(math.inf), lambda *_: None)
    _warm = True


def _solve(problem: Problem, options: Options, budget: Budget, progress: Progress) -> Plan:
    try:
        progress("searching", 0.0)
        fleet, note = free_ends(Fleet.of(problem), budget)
        guess = first_guess(fleet, options.seed, budget).guess()
        chain = sample_chain(fleet, guess)
        engine = choose_engine(options, len(chain.points))
        progress("denoising", 0.6)
        smooth = denoise(chain, fleet.world, guess.field, engine, options, budget)
        progress("retiming", 0.8)
        times = retime(smooth, passing_order(smooth, fleet.world, budget), 4 * math.ulp(abs(fleet.world.frame.origin) + abs(fleet.world.high)))
        progress("certifying", 0.9)
        tracks = world_tracks(fleet, smooth, times)
        trajectories = trajectories_of(fleet, tracks)
        faults = certify(fleet, trajectories, tracks, fleet.tolerance, budget)
        if faults:
            raise NoPlan(Status.TIMEOUT, faults)
        return Plan(Status.SOLVED, note, trajectories, engine.name)
    except NoPlan as refusal:
        return Plan(refusal.status, str(refusal))
    except OutOfTime:
        return Plan(Status.TIMEOUT, "out of time")
    except Cancelled:
        return Plan(Status.CANCELLED, "the request was cancelled")
