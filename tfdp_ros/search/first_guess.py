"""Find a plan without contact: by priorities on ever finer roadmaps, in stages, or as a crowd."""

import itertools
import math

import numpy as np

from tfdp_ros.model import Status, Trouble
from tfdp_ros.runtime.budget import Budget, OutOfTime
from tfdp_ros.search.crowd import crowd_guess, is_lattice_crowd
from tfdp_ros.search.guess import Guess
from tfdp_ros.search.refusal import MOST_LISTED, NoPlan
from tfdp_ros.search.routes import Routes, find_routes
from tfdp_ros.search.schedule import HASTY, Schedule
from tfdp_ros.search.staging import staged_guess
from tfdp_ros.search.terrain import spacings_for, terrain_for
from tfdp_ros.world.enclosure import is_cut_off
from tfdp_ros.world.fleet import Fleet

_FEW_POPS = 1_500_000  # about a second; no search is given up as too long before that
_POPS_PER_CELL = 60  # of the routes
_STAGING_POPS, _FIXED_POPS = 100_000, 2_000  # to spend on stages; what any try is worth


def first_guess(fleet: Fleet, seed: int, first_attempt: int, budget: Budget) -> Guess:
    """Raises `NoPlan` if a goal is out of reach, or if time runs out."""
    spacings, schedule = spacings_for(fleet), None
    try:
        if is_lattice_crowd(fleet, spacings[0]) and (
            guess := crowd_guess(fleet, seed + first_attempt, budget)
        ):
            return guess
        for attempt in itertools.count(first_attempt):
            spacing = spacings[attempt % len(spacings)]
            terrain = terrain_for(fleet, spacing, budget)
            routes = find_routes(fleet, terrain, budget)
            length = sum(routes.routes["length"].tolist())
            if length == math.inf:
                _refuse_if_hopeless(fleet, routes, len(spacings) == 1, budget)
                spacings.remove(spacing)
                continue
            rounds = 1 + attempt // len(spacings)
            pops = rounds**2 * max(_FEW_POPS, _POPS_PER_CELL * length / spacing)
            schedule = Schedule(fleet, routes, seed + attempt, HASTY, is_shuffled=rounds > 1)
            if schedule.plan((4 * len(fleet.movers) + 10) * rounds, pops, budget):
                return schedule.guess()
            is_long = schedule.pops >= pops
            if not is_long and (robot := schedule.shut_out) is not None:
                spacings.remove(spacing)
                if spacings:
                    continue
                raise NoPlan(Status.TIMEOUT, [_blocked(fleet, robot)], 0, _goals(fleet, [robot]))
            if (is_long or spacing == spacings[-1]) and (
                guess := crowd_guess(fleet, seed + attempt, budget)
            ):
                return guess
            # A finer lattice often does better than stages, so the very first failure gets none.
            tries = rounds * _STAGING_POPS // (schedule.pops + _FIXED_POPS) if attempt else 0
            tries = 0 if is_long else max(tries, rounds - 1)
            if guess := staged_guess(fleet, terrain, schedule, seed + attempt, tries, budget):
                return guess
    except OutOfTime:
        pass
    if schedule is None or not (stuck := schedule.conflicts):
        raise NoPlan(
            Status.TIMEOUT, [f"time ran out before {len(fleet.movers):,} robots were routed"]
        )
    reasons = [_trouble(fleet, *each) for each in stuck[:MOST_LISTED]]
    troubles = [
        fleet.trouble(robot, place if rival >= 0 else fleet.origins[robot])
        for robot, rival, place in stuck
    ]
    raise NoPlan(Status.TIMEOUT, reasons, len(stuck) - len(reasons), troubles)


def _refuse_if_hopeless(fleet: Fleet, routes: Routes, is_finest: bool, budget: Budget) -> None:
    """For when the roadmap has no route for some robots even if they are alone."""
    lost = np.flatnonzero(np.isinf(routes.routes["length"])).tolist()
    for robot in lost:
        origin, goal = complex(fleet.origins[robot]), complex(fleet.bodies["goal"][robot])
        radius = fleet.problem.robots[robot].radius
        if is_cut_off(fleet.world.walls, origin, goal, radius - fleet.tolerance, budget):
            reason = f"no gap on the way is wide enough for {_task(fleet, robot)}"
            reason += f" with its radius of {radius:g} m"
            raise NoPlan(Status.UNREACHABLE, [reason], troubles=_goals(fleet, [robot]))
    if is_finest:
        margin = fleet.problem.margin
        cause = f"with a margin of {margin:g} m" if margin else "through the tightest gaps"
        reasons = [f"no route found {cause} for {_task(fleet, each)}" for each in lost]
        raise NoPlan(Status.TIMEOUT, reasons, troubles=_goals(fleet, lost))


def _goals(fleet: Fleet, robots: list[int]) -> list[Trouble]:
    return [fleet.trouble(robot, fleet.bodies["goal"][robot], is_goal=True) for robot in robots]


def _trouble(fleet: Fleet, robot: int, rival: int, place: complex) -> str:
    sentence = f"no path found in time for {_task(fleet, robot)}"
    if rival < 0:
        return sentence
    return f"{sentence}, which is in conflict with {fleet.name(rival)} near {fleet.place(place)}"


def _blocked(fleet: Fleet, robot: int) -> str:
    sentence, bodies = f"no path found for {_task(fleet, robot)}", fleet.bodies
    fixed = np.flatnonzero(bodies["parked"] | (bodies["committed"] > 0))
    ends = fleet.origins[robot], bodies["goal"][robot]
    detours = sum(abs(fleet.origins[fixed] - end) for end in ends)
    names = [fleet.name(each) for each in fixed[np.argsort(detours)] if each != robot][:3]
    return f"{sentence} past robots that cannot give way: {', '.join(names)}" if names else sentence


def _task(fleet: Fleet, robot: int) -> str:
    begin, end = (fleet.place(fleet.bodies[field][robot]) for field in ("departure", "goal"))
    return f"{fleet.name(robot)} from {begin} to {end}"
