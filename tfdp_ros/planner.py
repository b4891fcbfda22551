"""The pipeline: world, first guess, denoise, retime, certify."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from tfdp_ros.certify import certify, prefix_faults
from tfdp_ros.diffusion.devices import named_engine
from tfdp_ros.model import Options, Plan, Problem, Status, Trajectory, Unsupported
from tfdp_ros.motion.trajectories import trajectories_of
from tfdp_ros.polish import Draft, polish
from tfdp_ros.refine import refine
from tfdp_ros.rehearsal import Progress, Rehearsal, rehearse_pipeline
from tfdp_ros.runtime.budget import Budget, OutOfTime, Stopped
from tfdp_ros.search.ends import free_ends
from tfdp_ros.search.first_guess import first_guess
from tfdp_ros.search.guess import Guess
from tfdp_ros.search.refusal import NoPlan, unsolved
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.world import world_of

_CAUTION = 0.8
_GRACE = 0.05  # of the time limit, in which a schedule that was found at the last may be finished
_REHEARSAL = Rehearsal(lambda: rehearse_pipeline(_solve))


def plan(
    problem: Problem,
    options: Options | None = None,
    *,
    guess: Sequence[Trajectory] | None = None,
    cancelled: Callable[[], bool] | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Plan:
    """Plan a fleet. `settings` are fields of `Options`, and override those in `options`.

    `cancelled` is polled often, and from any thread. `progress` is told each stage,
    and the share of the work that is done. A problem with no plan gets a status; malformed input
    raises `TfdpError`. `guess` is a first guess of your own, for the methods that take one.
    """
    options = Options(**settings) if options is None else replace(options, **settings)
    if options.method != "auto":
        from tfdp_ros.methods.attempt import attempt

        return attempt(problem, options, guess=guess, cancelled=cancelled, progress=progress).plan
    if guess is not None or options.first_guess != "auto":
        raise Unsupported("method auto makes its own first guess; paper, sdf and mppi take one")
    named_engine(options.device)
    warm_up(progress)
    return _solve(problem, options, cancelled, progress)


def warm_up(progress: Progress | None = None) -> None:
    """Compile or load every kernel, once. `plan` does so before its time limit starts to run."""
    _REHEARSAL.wait(progress)


def clear_caches() -> None:
    """Drop all that was kept about earlier maps and goals. Compiled code stays."""
    world_of.cache_clear()


def _solve(
    problem: Problem,
    options: Options,
    cancelled: Callable[[], bool] | None = None,
    progress: Progress | None = None,
) -> Plan:
    budget = Budget(options.time_limit, options.threads, cancelled)

    def report(stage: str, share: float) -> None:
        if progress is not None:
            spent = 1 - max(budget.remaining, 0) / options.time_limit
            progress(stage, spent if options.refine else share)

    try:
        asked = Fleet.of(problem)
        fleet, note = free_ends(asked, budget)
        if asked.has_prefixes and asked.bodies["committed"][asked.movers].any():
            _refuse_faulty_prefixes(asked, budget)
        guess, draft = _first_plan(asked, fleet, options, budget, report)
        if options.refine:
            draft = refine(asked, fleet, guess, draft, options, budget, report)
        trajectories = trajectories_of(fleet, draft.tracks, draft.headings)
        return Plan(Status.SOLVED, note, trajectories, draft.engine)
    except (NoPlan, Stopped) as cause:
        return unsolved(cause, options.time_limit)


def _first_plan(
    asked: Fleet, fleet: Fleet, options: Options, budget: Budget, report: Progress
) -> tuple[Guess, Draft]:
    """A certified plan. `fleet` is `asked` with the ways out of any overlaps at the starts."""
    grace = _GRACE * options.time_limit
    faults: list[str] = []
    for attempt in itertools.count():
        report("searching", 0.0)
        try:
            # A robot with a prefix waits for nobody, so after a failure those that may fall behind
            # are scheduled with speed in hand, and denoising, which can lengthen a step, may go.
            hopeful = fleet.slowed(_CAUTION ** (attempt % 8)) if attempt else fleet
            guess = first_guess(hopeful, options.seed, attempt, budget)
            for settings in [options, replace(options, denoise_steps=0)] if attempt else [options]:
                report("denoising", 0.6)
                if not (draft := polish(fleet, guess, settings, attempt, budget, grace)):
                    faults = faults or ["robots with no room between them jam"]
                    continue
                report("certifying", 0.9)
                late = budget.changed(grace)
                faults = certify(asked, draft.tracks, draft.headings, asked.tolerance, late)
                if not faults:
                    return guess, draft
            if asked.has_prefixes and not attempt:
                _refuse_faulty_prefixes(asked, budget)
        except (NoPlan, OutOfTime):
            if not attempt:
                raise
        if budget.remaining <= 0:
            break
    raise NoPlan(Status.TIMEOUT, [f"in the last draft, {each}" for each in faults])


def _refuse_faulty_prefixes(fleet: Fleet, budget: Budget) -> None:
    if faults := prefix_faults(fleet, budget):
        raise NoPlan(Status.INVALID_REQUEST, [f"by the prefixes alone, {each}" for each in faults])
