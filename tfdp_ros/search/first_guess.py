"""Find a schedule, on ever finer roadmaps and with ever more patience."""

import itertools
import math

import numpy as np

from tfdp_ros.model import Status
from tfdp_ros.runtime.budget import Budget, OutOfTime
from tfdp_ros.search.refusal import NoPlan
from tfdp_ros.search.routes import Routes, Terrain, find_routes
from tfdp_ros.search.schedule import Schedule
from tfdp_ros.world.enclosure import is_cut_off
from tfdp_ros.world.fleet import Fleet

_MOST_TICKS = 5_000  # for the longest trip alone; beyond these, ticks get longer
_MOST_WAYPOINTS = 3_000_000


def first_guess(fleet: Fleet, seed: int, budget: Budget) -> Schedule:
    """A finished schedule. Raises `NoPlan` if a goal is out of reach, or if time runs out."""
    movers = np.flatnonzero(~fleet.parked)
    smallest, largest = _radii(fleet)
    spacings = fleet.world.spacings(smallest + fleet.slack)
    origins = fleet.committed.points[fleet.committed.first[1:] - 1]
    schedule = None
    try:
        for attempt in itertools.count():
            spacing = spacings[attempt % len(spacings)]
            terrain = Terrain(fleet.world.walls, fleet.world.roadmap(spacing, smallest, largest, budget))
            routes = find_routes(terrain, fleet.slim_bodies, origins, budget)
            durations = routes.routes["length"] / fleet.bodies["speed"]
            if durations.max() == math.inf:
                _refuse_if_hopeless(fleet, routes, len(spacings) == 1, budget)
                spacings.remove(spacing)
                continue
            schedule = Schedule(fleet, routes, _tick(fleet, spacing, durations), seed + attempt)
            if attempt >= len(spacings):
                durations *= np.random.default_rng([seed, attempt]).lognormal(0.0, 0.5, len(durations))
            order = movers[np.argsort(durations[movers], kind="stable")]
            if schedule.plan(order, (4 * len(order) + 10) * (1 + attempt), budget):
                return schedule
    except OutOfTime:
        pass
    unplanned = movers.tolist() if schedule is None else schedule.unplanned
    raise NoPlan(Status.TIMEOUT, [f"no path found in time for {_task(fleet, each)}" for each in unplanned])


def _radii(fleet: Fleet) -> tuple[float, float]:
    """The least and the most room that a robot that moves needs anywhere."""
    bodies = fleet.slim_bodies if fleet.parked.all() else fleet.slim_bodies[~fleet.parked]
    least = bodies["radius"] + np.minimum(bodies["departure_margin"], bodies["goal_margin"])
    return float(least.min()), float(bodies["radius"].max()) + fleet.problem.margin


def _refuse_if_hopeless(
    fleet: Fleet, routes: Routes, is_finest: bool, budget: Budget
) -> None:
    """For when the roadmap has no route for some robots even if they are alone."""
    lost = np.flatnonzero(np.isinf(routes.routes["length"])).tolist()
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
