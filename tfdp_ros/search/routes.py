"""How far each robot is from its goal when it is alone, from every node near its way."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import inline, kernel, routine
from tfdp_ros.search.heap import ENTRY, pop, push
from tfdp_ros.world.bodies import is_tapered, radius_on
from tfdp_ros.world.field import cell_of
from tfdp_ros.world.geometry import Indices, Points, Record, Records, dot, norm, record_type
from tfdp_ros.world.roadmap import Roadmap, nodes_around, rows_around
from tfdp_ros.world.walls import Walls, is_clear

END_CELLS = 2  # a start or goal joins the nodes within this many cells
_TABLE_BYTES = 256 << 20
_FOCUS = 0.7  # weight of the pull toward the start; more would settle nodes out of order
_LOOK_BACK = 4.5  # cells over which a run of edges is measured as a straight line

# `length` is infinite if the roadmap has no route. The table is complete for nodes whose
# distance plus the pull is within `horizon`, which is 0 if the goal is in plain sight.
ROUTE = record_type(origin="c16", length="f8", horizon="f8")
Table = NDArray[np.float32]


class Terrain(NamedTuple):
    walls: Walls
    roadmap: Roadmap


class _Scratch(NamedTuple):
    heap: Records
    anchor: NDArray[np.int32]  # [nodes]: the node from which each is measured; ~anchor if settled


class Routes(NamedTuple):
    """Distance tables for a fleet. Beyond a memory bound, they are worked out again on demand."""

    terrain: Terrain
    bodies: Records
    routes: Records  # of ROUTE
    tables: Table  # [rows, nodes]; a robot uses the row of its number modulo the rows
    owners: Indices  # [rows]
    scratch: _Scratch


def find_routes(terrain: Terrain, bodies: Records, origins: Points, budget: Budget) -> Routes:
    count, nodes = len(bodies), len(terrain.roadmap.nodes)
    rows = min(count, max(budget.threads, _TABLE_BYTES // (4 * nodes + 4)))
    tables, owners = np.empty((rows, nodes), np.float32), np.empty(rows, np.int64)
    routes = Routes(terrain, bodies, np.empty(count, ROUTE), tables, owners, _scratch(terrain))

    def fill(first: int, stop: int, base: int) -> None:
        own = routes._replace(scratch=_scratch(terrain)) if stop - first < rows else routes
        _fill_tables(base + first, base + stop, own, origins)

    for base in range(0, count, rows):
        budget.spread(fill, min(rows, count - base), 15 * nodes, base)
    return routes


def _scratch(terrain: Terrain) -> _Scratch:
    nodes, edges = len(terrain.roadmap.nodes), len(terrain.roadmap.edges)
    return _Scratch(np.empty(nodes + edges + 1, ENTRY), np.empty(nodes, np.int32))


@inline
def row_of(routes: Routes, robot: int) -> int:
    """The row of `tables` that now holds a robot's distances, to be read through `remaining`."""
    if routes.owners[robot % len(routes.owners)] != robot:
        _fill_table(routes, robot)
    return robot % len(routes.owners)


@inline
def remaining(route: Record, table: Table, goal: complex, node: int, point: complex) -> float:
    """About how far `node`, which is at `point`, is from the goal."""
    if route.horizon == 0.0:
        return norm(goal - point)
    beyond = route.horizon - _FOCUS * norm(point - route.origin)
    return float(table[node] if table[node] <= beyond else max(beyond, norm(goal - point)))


@routine
def can_drive(walls: Walls, body: Record, a: complex, b: complex, steps: int) -> bool:
    """Whether the line is clear of walls. A tapering margin is judged in `steps` equal steps."""
    if is_clear(walls, a, b, body.radius + body.margin):
        return True
    if not is_tapered(body):
        return False
    for step in range(steps):
        begin, end = a + (b - a) * (step / steps), a + (b - a) * ((step + 1) / steps)
        if not is_clear(walls, begin, end, radius_on(body, begin, end)):
            return False
    return True


@inline
def _in_sight(walls: Walls, body: Record, a: complex, b: complex) -> bool:
    return can_drive(walls, body, a, b, int(norm(b - a) / body.radius) + 1)


@kernel
def _fill_tables(first: int, stop: int, routes: Routes, origins: Points) -> None:
    for robot in range(first, stop):
        routes.routes[robot].origin = origins[robot]
        _fill_table(routes, robot)


@routine
def _fill_table(routes: Routes, robot: int) -> None:
    body, route, row = routes.bodies[robot], routes.routes[robot], robot % len(routes.owners)
    routes.owners[row] = robot
    if route.origin == body.goal or _in_sight(routes.terrain.walls, body, route.origin, body.goal):
        route.length, route.horizon = norm(body.goal - route.origin), 0.0
    else:
        _flood(routes.terrain, body, route, routes.tables[row], routes.scratch)


@routine
def _flood(terrain: Terrain, body: Record, route: Record, table: Table, scratch: _Scratch) -> None:
    """A* from the goal, carried on a little past the start."""
    roadmap, heap, anchor = terrain.roadmap, scratch.heap, scratch.anchor
    nodes, spacing, origin = roadmap.nodes, roadmap.field.spacing, route.origin
    for node in range(len(nodes)):
        table[node], anchor[node] = math.inf, node
    size, length, horizon = 0, math.inf, math.inf
    column, row = cell_of(roadmap.field, body.goal)
    for near_row in rows_around(roadmap, row, END_CELLS):
        for node in nodes_around(roadmap, column, near_row, END_CELLS):
            if _in_sight(terrain.walls, body, nodes[node], body.goal):
                table[node] = norm(body.goal - nodes[node])
                size = push(heap, size, table[node] + _FOCUS * norm(nodes[node] - origin), node)
    while size > 0:
        key, node, size = pop(heap, size)
        if key > horizon:
            break
        if anchor[node] < 0:
            continue
        point, behind = nodes[node], anchor[node]
        anchor[node] = ~behind
        direct = norm(point - origin)
        if (
            direct <= END_CELLS * spacing
            and table[node] + direct < length
            and _in_sight(terrain.walls, body, origin, point)
        ):
            length = table[node] + direct
            horizon = 1.1 * length + 3.0 * spacing
        run = point - nodes[behind]
        for index in range(roadmap.first_edge[node], roadmap.first_edge[node + 1]):
            edge = roadmap.edges[index]
            target, step = edge.target, nodes[edge.target] - point
            if anchor[target] < 0 or edge.clearance < radius_on(body, point, nodes[target]):
                continue
            source, distance = node, table[node] + edge.length
            # Through gentle bends the straight line is taken on trust: it is only an estimate.
            if dot(run, step) > 0.69 * norm(run) * edge.length:
                straight = norm(run + step)
                if straight <= _LOOK_BACK * spacing:
                    source, distance = behind, table[behind] + straight
            if distance < table[target] * (1.0 - 1e-5):
                table[target], anchor[target] = distance, source
                size = push(heap, size, distance + _FOCUS * norm(nodes[target] - origin), target)
    route.length, route.horizon = length, horizon
