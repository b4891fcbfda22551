"""One method on one case, and what is recorded of it."""

import hashlib
import time
from collections.abc import Callable
from typing import NamedTuple

from tfdp_ros import planner
from tfdp_ros.bench.cases import Case, problem_of
from tfdp_ros.methods import attempt as methods
from tfdp_ros.methods.attempt import Attempt
from tfdp_ros.methods.recipe import Recipe
from tfdp_ros.model import Options, Unsupported

TIME_LIMIT = 120.0  # seconds; no generated case comes near it
REFUSED = "refused"  # the status where a method cannot honour a scenario


class Setup(NamedTuple):
    method: str = "paper"
    first_guess: str = "auto"
    recipe: Recipe = Recipe()
    watch_every: int = 0


class Trial(NamedTuple):
    case: Case
    setup: Setup

    @property
    def key(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:20]


class Outcome(NamedTuple):
    status: str
    at_waypoints: bool = False  # by the paper's test
    with_speed: bool = False  # and within its bound on a step
    certified: bool = False
    cpu_seconds: float = 0.0
    length: float = 0.0  # the mean over the robots
    timeline: str = ""  # a 0 or a 1 for each step that was watched


def warm_up(progress: Callable[[str, float], None] | None = None) -> None:
    planner.warm_up(progress)
    methods.warm_up(progress)


def attempt_of(trial: Trial, cancelled: Callable[[], bool] | None = None) -> Attempt:
    """On one thread, and with nothing kept from an earlier plan."""
    (method, guess, recipe, watch_every), problem = trial.setup, problem_of(trial.case)
    options = Options(
        TIME_LIMIT, trial.case.seed, device="cpu", method=method, first_guess=guess, threads=1
    )
    planner.clear_caches()
    if method != "auto":
        return methods.attempt(
            problem, options, recipe, watch_every=watch_every, cancelled=cancelled
        )
    plan = planner.plan(problem, options, cancelled=cancelled)
    return Attempt(plan, plan.trajectories)


def outcome_of(trial: Trial, cancelled: Callable[[], bool] | None = None) -> Outcome:
    robots, began = len(problem_of(trial.case).robots), time.process_time()
    try:
        result = attempt_of(trial, cancelled)
    except Unsupported:
        return Outcome(REFUSED)
    seconds, plan = time.process_time() - began, result.plan
    return Outcome(
        plan.status.value,
        result.passes_at_waypoints,
        plan.solved if result.misses is None else result.misses.passes_with_speed,
        plan.solved,
        round(seconds, 6),
        round(sum(each.length for each in result.draft) / robots, 6),
        "".join(str(int(passed)) for passed in result.timeline),
    )
