"""Move a crowd in joint steps until all have arrived or nobody gets any nearer."""

import math

import numpy as np

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.hashing import scramble
from tfdp_ros.runtime.jit import inline, integer, kernel
from tfdp_ros.search.flow import steered_routes
from tfdp_ros.search.guess import Guess, continued
from tfdp_ros.search.routes import Routes, next_node, on_roadmap
from tfdp_ros.search.shove import (
    FRAME,
    MOST_OPTIONS,
    OFF_ROAD,
    OPEN,
    OPTION,
    STUCK,
    WALKER,
    Crowd,
    shove,
)
from tfdp_ros.search.staging import after, followed
from tfdp_ros.search.sweeps import Words
from tfdp_ros.search.terrain import radii_of, spacings_for, terrain_for
from tfdp_ros.world.bodies import radius_on
from tfdp_ros.world.buckets import empty_buckets, insert, roll_back
from tfdp_ros.world.field import cell_of
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Indices, Points, norm
from tfdp_ros.world.roadmap import Roadmap, nodes_around
from tfdp_ros.world.tracks import Tracks

_FEWEST, _THINNEST = 64, 0.025  # robots, and robots per node, that make a crowd
_ROOMY = 2.83  # radii between nodes from which a robot can follow another round a corner
_PATIENCE = 24  # steps of the slowest robot without progress
_SLOWEST = 0.125  # of the steps are taken even by the slowest robot
_MOVES_PER_CALL = 30_000
_POPS_TO_FINISH = 2_000_000


def is_lattice_crowd(fleet: Fleet, spacing: float) -> bool:
    """Whether many robots stand close, on nodes with room round them.

    Joint steps then give nearly as good a plan as priorities do, many times sooner.
    """
    count, world = len(fleet.movers), fleet.world
    if count < _FEWEST or spacing < _ROOMY * radii_of(fleet)[1] or not _may_all_wait(fleet):
        return False
    bodies, grid, size = fleet.bodies[fleet.movers], world.workspace.grid, world.high - world.low
    area = size.real * size.imag if grid is None else (~grid.blocked).sum() * grid.resolution**2
    cells = ((bodies["goal"] - world.low) / spacing).view(np.float64)
    speeds = np.sort(bodies["speed"])
    return bool(
        count * spacing**2 >= _THINNEST * area
        and (abs(cells % 1.0 - 0.5) < 1e-6).mean() > 0.9
        and speeds[-1] < 1.2 * speeds[count // 10]
    )


def _may_all_wait(fleet: Fleet) -> bool:
    """Joint steps begin once every prefix has ended, so none may drive at a robot that waits."""
    given = (robot.prefix.positions for robot in fleet.problem.robots if robot.prefix)
    return all((positions == positions[0]).all() for positions in given)


def crowd_guess(fleet: Fleet, seed: int, budget: Budget, is_careful: bool = False) -> Guess | None:
    """Walk in joint steps, then let priorities bring in the stragglers. None if that fails."""
    if not _may_all_wait(fleet) or not len(fleet.movers):
        return None
    radius = float(np.median((fleet.bodies["radius"] + fleet.bodies["margin"])[fleet.movers]))
    spacing = spacings_for(fleet, 1.01 * _ROOMY * radius / radii_of(fleet)[0])[0]
    routes, costs = steered_routes(fleet, terrain_for(fleet, spacing, budget), budget)
    if not np.isfinite(routes.routes["length"]).all():
        return None
    ticks = max(1, round(spacing / radius / (1.0 if is_careful else 1.5)))
    tick = spacing / float(fleet.bodies["speed"][fleet.movers].max()) / ticks
    places = _walk(fleet, routes, costs, ticks, seed, budget)
    steps, count = places.shape
    times = math.ceil(fleet.bodies["committed"].max() / tick) + np.arange(float(steps)) * ticks
    walked = Tracks(np.arange(count + 1) * steps, np.tile(times, count), places.T.ravel())
    guess = Guess(tick, continued(fleet.committed, tick, walked), routes.terrain.roadmap.field)
    if (places[-1] == fleet.bodies["goal"])[fleet.movers].all():
        return guess
    rest = after(fleet, guess)
    routes.routes["origin"] = rest.origins
    routes = routes._replace(bodies=rest.slim_bodies)
    return followed(guess, rest, routes, tick, seed, _POPS_TO_FINISH, budget)


def _walk(
    fleet: Fleet, routes: Routes, costs: Words, ticks: int, seed: int, budget: Budget
) -> Points:
    """Where every robot is after each step, as [steps + 1, robots]. A step takes `ticks`."""
    bodies, count, world, movers = routes.bodies, len(routes.bodies), fleet.world, fleet.movers
    roadmap = routes.terrain.roadmap
    crowd = Crowd(
        routes,
        costs,
        np.zeros(count, WALKER),
        empty_buckets(world.low, world.high, 2.0 * roadmap.field.spacing, count, 1),
        np.full(len(roadmap.nodes), -1, np.int32),
        float((bodies["radius"] + bodies["margin"]).max()),
        ticks,
        np.empty(count, FRAME),
        np.empty((count, MOST_OPTIONS), OPTION),
        np.empty(8 * count, np.int64),
        np.empty(count, np.int64),
    )
    order = movers[np.argsort(-routes.routes["length"][movers], kind="stable")]
    rates = np.zeros(count)
    rates[movers] = (bodies["speed"][movers] / bodies["speed"][movers].max()).clip(_SLOWEST)
    _line_up(crowd)
    history, remaining = [fleet.origins[None]], np.array([math.inf])
    while True:
        budget.check()
        places = np.empty((min(max(_MOVES_PER_CALL // count, 4), 32), count), np.complex128)
        left, key = np.empty(len(places)), scramble(scramble(seed) + len(history))
        taken = _take_steps(crowd, order, np.empty_like(order), rates, key, places, left)
        history.append(places[:taken])
        remaining = np.append(remaining, left[:taken])
        best = int(remaining.argmin())
        if remaining[best] == 0.0 or len(remaining) - best > _PATIENCE / rates[movers].min():
            return np.concatenate(history)[: best + 1]


@inline
def _node_at(roadmap: Roadmap, point: complex) -> int:
    column, row = cell_of(roadmap.field, point)
    for node in nodes_around(roadmap, column, row, 0):
        if roadmap.nodes[node] == point:
            return node
    return OFF_ROAD


@kernel
def _line_up(crowd: Crowd) -> None:
    roadmap = crowd.routes.terrain.roadmap
    for robot in range(len(crowd.walkers)):
        walker, route = crowd.walkers[robot], crowd.routes.routes[robot]
        walker.point = walker.target = route.origin
        walker.node = walker.target_node = _node_at(roadmap, route.origin)
        walker.goal_node = _node_at(roadmap, crowd.routes.bodies[robot].goal)
        walker.left = route.length if route.origin != crowd.routes.bodies[robot].goal else 0.0


@kernel
def _take_steps(
    crowd: Crowd,
    order: Indices,
    spare: Indices,
    rates: Floats,
    key: int,
    places: Points,
    left: Floats,
) -> int:
    """Fill `places`, and `left` with the cost that remains. Returns the steps taken."""
    walkers = crowd.walkers
    for step in range(len(places)):
        _take_stand(crowd, rates)
        for robot in order:
            walker = walkers[robot]
            if walker.state == OPEN and walker.left > 0.0 and walker.credit > 0.0:
                shove(crowd, robot, scramble(key + step))
        left[step] = _take_step(crowd, places[step])
        if left[step] == 0.0:
            return step + 1
        _put_arrived_last(crowd, order, spare)
    return len(places)


@inline
def _take_stand(crowd: Crowd, rates: Floats) -> None:
    roll_back(crowd.buckets, integer(0))
    for robot in range(len(rates)):
        walker = crowd.walkers[robot]
        walker.state = OPEN if rates[robot] > 0.0 else STUCK
        walker.credit = min(walker.credit + rates[robot], 1.0)
        walker.radius = radius_on(crowd.routes.bodies[robot], walker.point, walker.point)
        insert(crowd.buckets, robot, walker.point, walker.point, 0.0, 0)
        walker.wish, walker.wish_node = walker.point, OFF_ROAD
        if walker.left > 0.0 and walker.node != OFF_ROAD:
            walker.wish_node = next_node(crowd.routes, crowd.costs, robot, walker.node)
            if walker.wish_node != OFF_ROAD:
                walker.wish = crowd.routes.terrain.roadmap.nodes[walker.wish_node]
        if walker.node != OFF_ROAD:
            crowd.standing[walker.node] = robot


@inline
def _take_step(crowd: Crowd, places: Points) -> float:
    routes, total = crowd.routes, 0.0
    for robot in range(len(places)):
        walker = crowd.walkers[robot]
        if walker.node != OFF_ROAD:
            crowd.standing[walker.node] = -1
        if walker.target != walker.point:
            cells = norm(walker.target - walker.point) / routes.terrain.roadmap.field.spacing
            walker.point, walker.node = walker.target, walker.target_node
            walker.credit, walker.left = max(walker.credit - cells, -2.0), 0.0
            if walker.point != routes.bodies[robot].goal:
                walker.left = (
                    on_roadmap(routes.tables, routes.routes[robot].row, walker.node) + 1e-9
                )
        if walker.left < walker.least or walker.least == 0.0:
            walker.least, walker.idle = walker.left, 0
        else:
            walker.idle = min(walker.idle + 1, 30)
        places[robot] = walker.point
        total += walker.left
    return total


@inline
def _put_arrived_last(crowd: Crowd, order: Indices, spare: Indices) -> None:
    """So a robot's priority is how long it has been away from its goal."""
    away = arrived = 0
    for robot in order:
        if crowd.walkers[robot].left > 0.0:
            order[away], away = robot, away + 1
        else:
            spare[arrived], arrived = robot, arrived + 1
    for index in range(arrived):
        order[away + index] = spare[index]
