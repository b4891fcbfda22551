"""The first guesses that the paper compares. No robot in them takes notice of another."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import RandomState

from tfdp_ros.methods.horizon import Horizon, tick_of, waypoints_for
from tfdp_ros.methods.recipe import Recipe
from tfdp_ros.methods.rrt import rrt_connect
from tfdp_ros.methods.voronoi import voronoi_routes
from tfdp_ros.model import InvalidInput, Options, Trajectory, checks
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Points
from tfdp_ros.world.walls import as_points

_TIME_IN_HAND = 1.25  # the horizon over the longest trip at full speed, to leave room for detours
_BRIDGE_SPREAD = 0.5  # radii; the paper's standard deviation in the middle of a Brownian bridge


def first_horizon(fleet: Fleet, options: Options, recipe: Recipe, budget: Budget) -> Horizon:
    """Each robot drives its route at the steady speed that fills the horizon."""
    rng, movers, bodies = RandomState(options.seed), fleet.movers, fleet.bodies[fleet.movers]
    if options.first_guess in ("straight", "brownian"):
        routes = list(np.column_stack([bodies["start"], bodies["goal"]]))
    elif options.first_guess == "voronoi":
        routes = voronoi_routes(fleet, budget)
    else:
        routes = [rrt_connect(fleet, alone, recipe, rng, budget)[0] for alone in movers[:, None]]
    driven = [np.append(0.0, abs(np.diff(route)).cumsum()) for route in routes]
    longest = np.max([each[-1] for each in driven] / bodies["speed"], initial=0.0)
    count = waypoints_for(fleet, _TIME_IN_HAND * longest, recipe.waypoints)
    points, shares = _standing(fleet, count), np.linspace(0.0, 1.0, count)
    for robot, route, along in zip(movers, routes, driven, strict=True):
        points[robot] = np.interp(shares * along[-1], along, route)
    if options.first_guess == "brownian":
        x, y = rng.standard_normal((2, len(movers), count)).cumsum(-1) / math.sqrt(count - 1)
        walks = x + 1j * y
        bridges = walks - walks[:, :1] * (1 - shares) - walks[:, -1:] * shares
        points[movers] += bridges * 2 * _BRIDGE_SPREAD * bodies["radius"][:, None]
    return _pinned(fleet, points)


def given_horizon(fleet: Fleet, guess: Sequence[Trajectory], recipe: Recipe) -> Horizon:
    """The user's own trajectories, which keep their timing relative to each other."""
    if not isinstance(guess, Sequence) or not all(isinstance(each, Trajectory) for each in guess):
        raise InvalidInput("a guess must be a list of Trajectory, such as plan.trajectories")
    known, timed = {robot.name for robot in fleet.problem.robots}, {}
    for each in guess:
        if each.name not in known or each.name in timed:
            raise InvalidInput(f"the guess has a trajectory too many: {each.name}")
        timed[each.name] = checks.timed_points(each.name, each.times, each.positions)
    seconds = max((float(times[-1]) for times, _ in timed.values()), default=0.0)
    count = waypoints_for(fleet, _TIME_IN_HAND * seconds, recipe.waypoints)
    points, clock = _standing(fleet, count), np.linspace(0, seconds, count)
    for index in fleet.movers.tolist():
        robot = fleet.problem.robots[index]
        if robot.name not in timed:
            raise InvalidInput(f"the guess has no trajectory for {robot.name}")
        times, positions = timed[robot.name]
        for end, at, wanted in (("start", 0, robot.departure), ("goal", -1, robot.destination)):
            if (miss := math.dist(positions[at], wanted)) > robot.radius:
                raise InvalidInput(f"the guess for {robot.name} misses its {end} by {miss:.2g} m")
        points[index] = fleet.world.frame.to_local(np.interp(clock, times, as_points(positions)))
    return _pinned(fleet, points)


def _standing(fleet: Fleet, count: int) -> Points:
    return np.repeat(fleet.bodies["start"][:, None], count, axis=1)


def _pinned(fleet: Fleet, points: Points) -> Horizon:
    points[:, 0], points[:, -1] = fleet.bodies["start"], fleet.bodies["goal"]
    return Horizon(points, tick_of(fleet))
