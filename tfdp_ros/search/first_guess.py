"""Find a schedule, on ever finer roadmaps and with ever more patience."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from tfdp_ros.model import Status
from tfdp_ros.runtime.budget import Budget, OutOfTime
from tfdp_ros.search.refusal import NoPlan
from tfdp_ros.search.routes import ROUTE, Routes, Terrain
from tfdp_ros.search.schedule import Scheduler
from tfdp_ros.world.enclosure import is_cut_off
from tfdp_ros.world.field import Field
from tfdp_ros.world.fleet import Fleet, Motion

_MOST_TICKS = 5_000  # for the longest trip alone; beyond these, ticks get longer
_MOST_WAYPOINTS = 3_000_000


class Guess(NamedTuple):
    """A plan without contact in which every turn falls on a tick."""

    tick: float  # seconds
    paths: dict[int, Motion]  # in ticks, from the end of the prefix; parked robots have none
    field: Field


def first_guess(fleet: Fleet, seed: int, budget: Budget) -> Guess:
    """Raises `NoPlan` if a goal is out of reach, or if time runs out."""
    movers = np.flatnonzero(~fleet.parked)
    spacings = fleet.world.spacings(_radii(fleet, fleet.bodies)[0])
    random, unplanned = np.random.default_rng(seed), movers.tolist()
    try:
        for attempt in itertools.count():
            spacing = spacings[attempt % len(spacings)]
            routes = _routes(fleet, spacing, budget)
            durations = routes.routes["length"] / fleet.bodies["speed"]
            if lost := np.flatnonzero(np.isinf(durations)).tolist():
                _refuse_if_hopeless(fleet, routes, lost, len(spacings) == 1, budget)
                spacings.remove(spacing)
                continue
            tick = _tick(fleet, spacing, durations)
            if attempt >= len(spacings):
                durations *= random.lognormal(0.0, 0.5, len(durations))
            order = movers[np.argsort(durations[movers], kind="stable")].tolist()
            scheduler = Scheduler(fleet, routes, tick, budget)
            unplanned = scheduler.unplanned
            if scheduler.run(order, (2 * len(order) + 10) * (1 + attempt), random):
                return Guess(tick, scheduler.paths, routes.terrain.roadmap.field)
    except OutOfTime:
        pass
    raise NoPlan(Status.TIMEOUT, [f"no path found in time for {_task(fleet, each)}" for each in unplanned])


def _radii(fleet: Fleet, bodies: np.ndarray) -> tuple[float, float]:
    """The least and the most room that a robot that moves needs anywhere."""
    bodies = bodies if fleet.parked.all() else bodies[~fleet.parked]
    least = bodies["radius"] + np.minimum(bodies["departure_margin"], bodies["goal_margin"])
    return float(least.min()), float(bodies["radius"].max()) + fleet.problem.margin


def _routes(fleet: Fleet, spacing: float, budget: Budget) -> Routes:
    roadmap = fleet.world.roadmap(spacing, *_radii(fleet, fleet.slim_bodies), budget)
    routes = np.zeros(len(fleet.bodies), ROUTE)
    routes["origin"] = fleet.bodies["start"]
    for robot, prefix in fleet.prefixes.items():
        routes["origin"][robot] = prefix.points[-1]
    return Routes(Terrain(fleet.world.walls, roadmap), fleet.slim_bodies, routes, budget)


def _refuse_if_hopeless(
    fleet: Fleet, routes: Routes, lost: list[int], is_finest: bool, budget: Budget
) -> None:
    """`lost` are the robots for which the roadmap has no route even when they are alone."""
    for robot in lost:
        body, origin = fleet.bodies[robot], routes.routes[robot].origin
        if is_cut_off(fleet.world.walls, origin, body.goal, body.radius - fleet.tolerance, budget):
            reason = f"no gap on the way is wide enough for {_task(fleet, robot)}"
            raise NoPlan(Status.UNREACHABLE, [f"{reason} with its radius of {body.radius:g} m"])
    if is_finest:
        margin = fleet.problem.margin
        cause = f"with a margin of {margin:g} m" if margin else "through the tightest gaps"
        raise NoPlan(Status.TIMEOUT, [f"no route found {cause} for {_task(fleet, each)}" for each in lost])


def _tick(fleet: Fleet, spacing: float, durations: np.ndarray) -> float:
    """No robot moves more than its radius in a tick, and a lattice step takes a whole number."""
    bodies = fleet.bodies
    nimblest = bodies[np.argmin(np.where(fleet.parked, np.inf, bodies["radius"] / bodies["speed"]))]
    tick = spacing / nimblest.speed / math.ceil(spacing / nimblest.radius - 1e-6)
    trips = durations + bodies["committed"]
    return float(max(tick, trips.max() / _MOST_TICKS, trips.sum() / _MOST_WAYPOINTS))


def _task(fleet: Fleet, robot: int) -> str:
    body = fleet.bodies[robot]
    return f"{fleet.name(robot)} from {fleet.place(body.departure)} to {fleet.place(body.goal)}"
