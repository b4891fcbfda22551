"""One run of the paper's method or of a baseline: first guess, denoise, certify."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from tfdp_ros.certify import certify
from tfdp_ros.methods.denoising import denoise
from tfdp_ros.methods.guesses import first_horizon, given_horizon
from tfdp_ros.methods.horizon import least_spans, samples_of
from tfdp_ros.methods.recipe import Recipe
from tfdp_ros.methods.rrt import rrt_connect
from tfdp_ros.methods.scope import check_ends, check_problem, check_settings
from tfdp_ros.methods.waypoint_test import Misses, misses_of
from tfdp_ros.model import Box, Options, Plan, Problem, Robot, Status, Trajectory, Workspace
from tfdp_ros.model.checks import Floats
from tfdp_ros.motion.trajectories import trajectories_of
from tfdp_ros.rehearsal import Progress, Rehearsal
from tfdp_ros.runtime.budget import Budget, Stopped
from tfdp_ros.search.refusal import NoPlan, listed, unsolved
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Points

_REPORTS = 10  # of progress while denoising


@dataclass(frozen=True, eq=False)
class Attempt:
    """The answer, and what lay behind it."""

    plan: Plan
    draft: tuple[Trajectory, ...] = ()  # what the method made, valid or not
    misses: Misses | None = None  # by the paper's test; None if no horizon was denoised
    timeline: tuple[bool, ...] = ()  # whether it passed that test, at each step that was watched

    @property
    def passes_at_waypoints(self) -> bool:
        return self.plan.solved if self.misses is None else self.misses.passes


def attempt(
    problem: Problem,
    options: Options,
    recipe: Recipe | None = None,
    *,
    guess: Sequence[Trajectory] | None = None,
    watch_every: int = 0,
    cancelled: Callable[[], bool] | None = None,
    progress: Progress | None = None,
) -> Attempt:
    """As `planner.plan`, for a method other than auto. The recipe is the paper's by default.

    With `watch_every`, the paper's test is also made of the first guess and every so many steps.
    """
    check_settings(options, problem, has_guess=guess is not None)
    check_problem(problem, f"method {options.method}")
    try:
        warm_up(progress, cancelled)
        budget = Budget(options.time_limit, options.threads, cancelled)
        return _Run(options, recipe or Recipe(), budget, progress, guess, watch_every).on(problem)
    except (NoPlan, Stopped) as cause:
        return Attempt(unsolved(cause, options.time_limit))


def warm_up(progress: Progress | None = None, cancelled: Callable[[], bool] | None = None) -> None:
    """Compile or load these methods' kernels, once. `attempt` does so before its clock starts."""
    _REHEARSAL.wait(progress, cancelled)


@dataclass(frozen=True)
class _Run:
    options: Options
    recipe: Recipe
    budget: Budget
    progress: Progress | None = None
    guess: Sequence[Trajectory] | None = None
    watch_every: int = 0

    def on(self, problem: Problem) -> Attempt:
        fleet = Fleet.of(problem)
        check_ends(fleet)
        self._report("searching", 0.0)
        return self._search(fleet) if self.options.method == "joint-rrt" else self._denoise(fleet)

    def _search(self, fleet: Fleet) -> Attempt:
        everyone, rng = np.arange(len(fleet.bodies)), np.random.RandomState(self.options.seed)
        points = rrt_connect(fleet, everyone, self.recipe, rng, self.budget)
        return self._certified(fleet, points, least_spans(fleet, points).clip(1e-6), "")

    def _denoise(self, fleet: Fleet) -> Attempt:
        options, recipe, timeline = self.options, self.recipe, []
        if self.guess is None:
            first = first_horizon(fleet, options, recipe, self.budget)
        else:
            first = given_horizon(fleet, self.guess, recipe)
        for step, horizon in enumerate(denoise(fleet, first, options, recipe, self.budget)):
            if self.watch_every and step % self.watch_every == 0:
                timeline.append(misses_of(fleet, horizon).passes)
            if step % (recipe.steps // _REPORTS + 1) == 0:
                self._report("denoising", 0.1 + 0.8 * step / max(recipe.steps, 1))
        # The speed limit is only a penalty, so the clock is slowed for all if a step needs that.
        spans = least_spans(fleet, horizon.points)
        spans[:] = max(horizon.tick, spans.max())
        result = self._certified(fleet, horizon.points, spans, "numba")
        return replace(result, misses=misses_of(fleet, horizon), timeline=tuple(timeline))

    def _certified(self, fleet: Fleet, points: Points, spans: Floats, engine: str) -> Attempt:
        self._report("certifying", 0.9)
        tracks, headings = samples_of(fleet, points, spans)
        draft = trajectories_of(fleet, tracks, headings)
        if faults := certify(fleet, tracks, headings, fleet.tolerance, self.budget):
            verdict = f"method {self.options.method} made a plan that is not valid"
            return Attempt(Plan(Status.TIMEOUT, f"{verdict}: {listed(faults)}"), draft)
        return Attempt(Plan(Status.SOLVED, "", draft, engine), draft)

    def _report(self, stage: str, share: float) -> None:
        if self.progress is not None:
            self.progress(stage, share)


def _rehearse() -> None:
    robots = Robot("a", (1, 4), (7, 4), 0.5, 1), Robot("b", (7, 4), (1, 4), 0.5, 1)
    room, halves = (Workspace((0, 0, 8, 8), None, (Box((4, 4), (1, y)),)) for y in (4, 8))
    recipe, budget = Recipe(steps=1, rrt_samples=500), Budget(np.inf, 1)
    for options in (Options(method="paper"), Options(method="mppi", first_guess="voronoi")):
        _Run(options, recipe, budget).on(Problem(room, robots))
    with suppress(NoPlan):
        _Run(Options(method="joint-rrt"), recipe, budget).on(Problem(halves, robots))


_REHEARSAL = Rehearsal(_rehearse)
