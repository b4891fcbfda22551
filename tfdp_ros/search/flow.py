"""Routes for a crowd, which steer clear of oncoming traffic and of robots that will be at rest.

Robots are routed in batches, short trips first, and each batch pays for meeting those before it.
A few pilots go ahead of all, so that the lanes have their directions from the start.
"""

import numpy as np

from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import kernel
from tfdp_ros.runtime.lanes import WIDTH
from tfdp_ros.search.routes import ROUTE, Routes, add_tables, empty_tables, next_node
from tfdp_ros.search.sweeps import UNITS_PER_CELL, Words
from tfdp_ros.search.terrain import Terrain
from tfdp_ros.world.field import cell_of
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Indices, Records, cross, dot, norm, record_type
from tfdp_ros.world.roadmap import Roadmap, edges_of, nodes_around, rows_around

_FLOW = record_type(
    drift="c16",  # the sum of the directions of the routes through a node
    visits="f8",
    resting="f8",  # robots that will stand on it
    is_narrow="?",
)
_BATCHES, _PILOT_EVERY = 8, 4
# Tolls, as multiples of an edge's length, in the open and where nobody can step aside.
_ONCOMING = 0.3, 10.0  # for a robot that comes the other way, over the edges in a typical route
_RESTING = 0.7, 3.0
_PARKED = 10.0  # a parked robot counts as this many that can be pushed aside
_HIGHEST_TOLL = 20.0
_DIAGONAL = 1.2  # a diagonal move sweeps more than its length suggests


def steered_routes(fleet: Fleet, terrain: Terrain, budget: Budget) -> tuple[Routes, Words]:
    """Routes with a table for every robot that is not parked, and the edges' costs when empty."""
    trips, roadmap = abs(fleet.bodies["goal"] - fleet.origins), terrain.roadmap
    movers = fleet.movers[trips[fleet.movers].argsort(kind="stable")]
    entries = np.zeros(len(trips), ROUTE)
    entries["origin"], entries["row"] = fleet.origins, -1
    routes = Routes(terrain, fleet.slim_bodies, entries, empty_tables(terrain, len(movers)))
    flows, costs = np.zeros(len(roadmap.nodes), _FLOW), np.empty(len(roadmap.edges), np.uint32)
    _find_narrows(roadmap, flows)
    _price(roadmap, flows, 0.0, costs)
    plain, routed, edges = costs.copy(), 0, 1
    _mark_goals(routes, np.flatnonzero(fleet.bodies["parked"]), _PARKED, flows)
    for group, blocks in ((movers[::-_PILOT_EVERY].copy(), 1), (movers, 2)):
        batch = WIDTH * max(blocks, -(-len(group) // (WIDTH * _BATCHES)))
        for row in range(0, len(group), batch):
            robots = group[row : row + batch]
            _price(roadmap, flows, routed / edges, costs)
            add_tables(routes, costs, robots, row, budget)
            routed, edges = routed + len(robots), edges + _trace(routes, robots, costs, flows)
            if group is movers:
                _mark_goals(routes, robots, 1.0, flows)
    return routes, plain


@kernel
def _find_narrows(roadmap: Roadmap, flows: Records) -> None:
    """Mark the nodes whose edges all run along one line."""
    for node in range(len(flows)):
        along, flows[node].is_narrow = 0j, True
        for index in edges_of(roadmap, node):
            step = roadmap.nodes[roadmap.edges[index].target] - roadmap.nodes[node]
            if abs(cross(along, step)) > 0.5 * roadmap.field.spacing * norm(along):
                flows[node].is_narrow = False
                break
            along = step if norm(step) > norm(along) else along


@kernel
def _mark_goals(routes: Routes, robots: Indices, weight: float, flows: Records) -> None:
    roadmap = routes.terrain.roadmap
    for robot in robots:
        body = routes.bodies[robot]
        column, row = cell_of(roadmap.field, body.goal)
        cells = int(2.0 * body.radius / roadmap.field.spacing) + 1
        for near_row in rows_around(roadmap, row, cells):
            for node in nodes_around(roadmap, column, near_row, cells):
                if norm(roadmap.nodes[node] - body.goal) < 2.0 * body.radius:
                    flows[node].resting += weight


@kernel
def _price(roadmap: Roadmap, flows: Records, weight: float, costs: Words) -> None:
    spacing = roadmap.field.spacing
    for node in range(len(roadmap.nodes)):
        flow, point = flows[node], roadmap.nodes[node]
        oncoming = weight * (_ONCOMING[1] if flow.is_narrow else _ONCOMING[0])
        resting = flow.resting * (_RESTING[1] if flow.is_narrow else _RESTING[0])
        for index in edges_of(roadmap, node):
            edge = roadmap.edges[index]
            along = dot(flow.drift, roadmap.nodes[np.uint32(edge.target)] - point)
            toll = oncoming * 0.5 * (flow.visits * edge.length - along)
            cost = min(toll, _HIGHEST_TOLL * edge.length) + edge.length * (1.0 + resting)
            cost *= _DIAGONAL if edge.length > 1.3 * spacing else 1.0
            costs[index] = max(1, int(cost * (UNITS_PER_CELL / spacing) + 0.5))


@kernel
def _trace(routes: Routes, robots: Indices, costs: Words, flows: Records) -> int:
    """Add the routes of these robots to the flows. Returns the number of their edges."""
    nodes, edges = routes.terrain.roadmap.nodes, 0
    for robot in robots:
        node = routes.routes[robot].entry
        while node >= 0:
            following = next_node(routes, costs, robot, node)
            if following >= 0:
                step = nodes[following] - nodes[node]
                flows[node].drift += step * (1.0 / max(norm(step), 1e-300))
                flows[node].visits += 1.0
                edges += 1
            node = following
    return edges
