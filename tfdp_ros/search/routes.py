"""How far each robot is from its goal when it is alone, from every node."""

import math
from typing import NamedTuple

import numpy as np

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import builder, inline, kernel
from tfdp_ros.runtime.lanes import WIDTH
from tfdp_ros.search.sweeps import NO_WAY, UNITS_PER_CELL, Tables, Words, fill_tables
from tfdp_ros.search.terrain import END_CELLS, Terrain, in_sight
from tfdp_ros.world.bodies import BODY, radius_on
from tfdp_ros.world.field import cell_of
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Indices, Points, Record, Records, norm, record_type
from tfdp_ros.world.roadmap import edges_of, nodes_around, rows_around

_WORTH_KEEPING = 2_000  # nodes; a smaller table is as quickly made as looked up
ROUTE = record_type(
    origin="c16",
    length="f8",  # infinite if the roadmap has no route
    row="i8",  # of the tables; -1 if the goal is in plain sight, and none is needed
    entry="i8",  # the node at which it joins the roadmap
)


class Routes(NamedTuple):
    terrain: Terrain
    bodies: Records
    routes: Records  # of ROUTE
    tables: Tables


def find_routes(fleet: Fleet, terrain: Terrain, budget: Budget) -> Routes:
    """Routes with a table for each robot that cannot see its goal. The world keeps the tables."""
    bodies, memory, nodes = fleet.slim_bodies, fleet.world.tables, len(terrain.roadmap.nodes)
    entries, robots, costs = _look_around(terrain, bodies, fleet.origins)
    routes = Routes(terrain, bodies, entries, empty_tables(terrain, len(robots)))
    if nodes < _WORTH_KEEPING or 2 * nodes * len(robots) > memory.capacity:
        add_tables(routes, costs, robots, 0, budget)
        return routes
    keys = {robot: _table_key(fleet, terrain, robot) for robot in robots.tolist()}
    kept = {robot: table for robot, key in keys.items() if (table := memory.get(key))}
    distances, units = routes.tables
    for row, table in enumerate(kept.values()):
        distances[row], units[row] = table
    measure_routes(routes, np.array(list(kept), np.int64), 0)
    new = [robot for robot in keys if robot not in kept]
    add_tables(routes, costs, np.array(new, np.int64), len(kept), budget)
    for row, robot in enumerate(new, start=len(kept)):
        memory.put(keys[robot], (distances[row].copy(), units[row]), 2 * nodes)
    return routes


def distances_from(fleet: Fleet, terrain: Terrain, robots: Indices, budget: Budget) -> Floats:
    """How far these robots are from each node, as [robots, nodes]."""
    bodies = fleet.heading_for(fleet.origins).slim_bodies
    entries, _, costs = _look_around(terrain, bodies, fleet.origins)
    tables = empty_tables(terrain, len(robots))
    add_tables(Routes(terrain, bodies, entries, tables), costs, robots, 0, budget)
    return np.where(tables.distances == NO_WAY, math.inf, tables.distances * tables.units[:, None])


def _table_key(fleet: Fleet, terrain: Terrain, robot: int) -> tuple[object, ...]:
    body = dict(zip(BODY.names or (), fleet.slim_bodies[robot].tolist(), strict=True))
    tight = body["departure"] if body["departure_margin"] < body["margin"] else None
    margins = body["margin"], body["departure_margin"], body["goal_margin"]
    return (
        terrain.roadmap.field.spacing,
        terrain.roadmap.radii,
        body["goal"],
        body["radius"],
        margins,
        tight,
    )


def empty_tables(terrain: Terrain, rows: int) -> Tables:
    return Tables(np.empty((rows, len(terrain.roadmap.nodes)), np.uint16), np.empty(rows))


def add_tables(routes: Routes, costs: Words, robots: Indices, row: int, budget: Budget) -> None:
    """Fill the rows from `row` on for these robots, and measure their routes."""
    if len(robots):
        tables = Tables(routes.tables.distances[row:], routes.tables.units[row:])
        blocks, arguments = -(-len(robots) // WIDTH), (routes.terrain, costs, routes.bodies, robots)
        budget.spread(fill_tables, blocks, 15 * len(costs), *arguments, tables)
        measure_routes(routes, robots, row)


@builder
def _look_around(
    terrain: Terrain, bodies: Records, origins: Points
) -> tuple[Records, Indices, Words]:
    """Routes as if all were straight, the robots for which that is wrong, and the edges' costs."""
    routes, hidden, count = np.empty(len(bodies), ROUTE), np.empty(len(bodies), np.int64), 0
    for robot in range(len(bodies)):
        route, body = routes[robot], bodies[robot]
        route.origin, route.length, route.row = origins[robot], norm(body.goal - origins[robot]), -1
        route.entry = -1
        if route.length > 0.0 and not in_sight(terrain, body, route.origin, body.goal):
            hidden[count] = robot
            count += 1
    edges = terrain.roadmap.edges
    costs, scale = np.empty(len(edges), np.uint32), UNITS_PER_CELL / terrain.roadmap.field.spacing
    for index in range(len(edges)):
        costs[index] = max(1, int(edges[index].length * scale + 0.5))
    return routes, hidden[:count], costs


@kernel
def measure_routes(routes: Routes, robots: Indices, first_row: int) -> None:
    """Join the origins of these robots to the roadmap, by their tables from `first_row` on."""
    terrain, roadmap = routes.terrain, routes.terrain.roadmap
    for place in range(len(robots)):
        route, body = routes.routes[robots[place]], routes.bodies[robots[place]]
        route.row, route.length, route.entry = first_row + place, math.inf, -1
        column, row = cell_of(roadmap.field, route.origin)
        for near_row in rows_around(roadmap, row, END_CELLS):
            for node in nodes_around(roadmap, column, near_row, END_CELLS):
                point = roadmap.nodes[node]
                length = norm(point - route.origin) + on_roadmap(routes.tables, route.row, node)
                if length < route.length and in_sight(terrain, body, route.origin, point):
                    route.length, route.entry = length, node


@inline
def on_roadmap(tables: Tables, row: int, node: int) -> float:
    """The cost from a node to the goal, along edges."""
    distance = tables.distances[np.uint64(row), np.uint64(node)]
    return math.inf if distance == NO_WAY else float(distance * tables.units[np.uint64(row)])


@inline
def next_node(routes: Routes, costs: Words, robot: int, node: int) -> int:
    """The next node on a robot's best way, or -1 if no neighbour is nearer to its goal."""
    roadmap, row = routes.terrain.roadmap, routes.routes[robot].row
    radius = radius_on(routes.bodies[robot], roadmap.nodes[node], roadmap.nodes[node])
    table, best, least = routes.tables.distances[row], -1, math.inf
    weight = roadmap.field.spacing / UNITS_PER_CELL / routes.tables.units[row]
    for index in edges_of(roadmap, node):
        edge = roadmap.edges[index]
        beyond = table[np.uint32(edge.target)]
        total = beyond + weight * costs[index]
        if (beyond < table[node]) & (total < least) & (edge.clearance >= radius):
            best, least = edge.target, total
    return best


@inline
def remaining(tables: Tables, route: Record, node: int, to_goal: complex) -> float:
    """About how far a node is from the goal for a robot that may drive at any angle."""
    straight = norm(to_goal)
    if route.row < 0:
        return straight
    across, along = abs(to_goal.real), abs(to_goal.imag)
    on_lattice = max(across, along) + (math.sqrt(2.0) - 1.0) * min(across, along)
    return straight + max(on_roadmap(tables, route.row, node) - on_lattice, 0.0)
