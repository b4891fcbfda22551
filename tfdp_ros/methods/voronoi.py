"""Routes along the Voronoi diagram of the walls, which keeps as far from them as it can."""

import math

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Voronoi

from tfdp_ros.methods.rrt import refuse_if_cut_off
from tfdp_ros.model import Status
from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import kernel
from tfdp_ros.search.refusal import NoPlan
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Indices, Points
from tfdp_ros.world.walls import Walls, as_points, clearance
from tfdp_ros.world.world import World

_MOST_SITES = 20_000  # the diagram is made in one call, which no cancel can stop
_SQUEEZE = 0.9  # of its radius that a robot needs; a sampled diagram misses the middle of a gap
_ENTRIES = 64  # the nearest nodes, of which an end joins the first in sight


def voronoi_routes(fleet: Fleet, budget: Budget) -> list[Points]:
    """For each robot that moves, the shortest way along the diagram."""
    if not len(fleet.movers):
        return []
    walls, radii = fleet.world.walls, _SQUEEZE * fleet.bodies["radius"][fleet.movers]
    diagram = Voronoi(_sites(fleet.world, float(radii.min())))
    nodes, edges = as_points(diagram.vertices), np.array(diagram.ridge_vertices)
    edges = edges[(edges >= 0).all(1) & (abs(nodes[edges]) < 2 * abs(fleet.world.high)).all(1)]
    room, routes = _room(walls, nodes[edges], float(radii.max()), budget), {}
    for radius in np.unique(radii).tolist():
        roadmap = _Roadmap(walls, nodes, edges[room >= radius], radius)
        for robot in fleet.movers[radii == radius].tolist():
            body = fleet.bodies[robot]
            if (route := roadmap.route(body["start"], body["goal"], budget)) is None:
                refuse_if_cut_off(fleet, np.array([robot]), budget)
                reason = f"the Voronoi roadmap has no route for {fleet.name(robot)}"
                raise NoPlan(Status.TIMEOUT, [reason])
            routes[robot] = route
    return [routes[robot] for robot in fleet.movers.tolist()]


class _Roadmap:
    """The edges of the diagram that are wide enough for one radius."""

    def __init__(self, walls: Walls, nodes: Points, edges: Indices, radius: float) -> None:
        self._walls, self._nodes, self._radius = walls, nodes, radius
        lengths = abs(np.diff(nodes[edges])[:, 0]) + 1e-12  # zero would be no edge
        self._graph = csr_matrix((lengths, tuple(edges.T)), (len(nodes), len(nodes)))
        self._usable = np.unique(edges)

    def route(self, start: complex, goal: complex, budget: Budget) -> Points | None:
        first, last = (self._entry(end, budget) for end in (start, goal))
        if first is None or last is None:
            return None
        following = dijkstra(self._graph, directed=False, indices=last, return_predecessors=True)[1]
        way = [first]
        while way[-1] != last and way[-1] >= 0:
            way.append(int(following[way[-1]]))
        return np.array([start, *self._nodes[way], goal]) if way[-1] == last else None

    def _entry(self, end: complex, budget: Budget) -> int | None:
        near = self._usable[abs(self._nodes[self._usable] - end).argsort()[:_ENTRIES]]
        lines = np.column_stack([np.full(len(near), end), self._nodes[near]])
        in_sight = near[_room(self._walls, lines, self._radius, budget) >= self._radius]
        return int(in_sight[0]) if len(in_sight) else None


def _sites(world: World, spacing: float) -> Floats:
    """Points [n, 2] along every wall, and round every circle."""
    walls = world.walls.segments
    lengths = abs(walls["b"] - walls["a"]) + math.tau * walls["pad"]
    spacing = max(spacing, lengths.sum() / (10 * _MOST_SITES))
    counts = np.ceil(lengths / spacing).astype(np.int64).clip(2) + 1
    wall = np.repeat(np.arange(len(walls)), counts)
    share = (np.arange(len(wall)) - (counts.cumsum() - counts)[wall]) / (counts[wall] - 1)
    a, b, pad = (walls[name][wall] for name in ("a", "b", "pad"))
    sites = a + (b - a) * share + pad * np.exp(1j * math.tau * share)
    cell = spacing / 4
    while len(kept := np.unique((sites / cell).round(), return_index=True)[1]) > _MOST_SITES:
        cell *= 1.5
    return np.column_stack([sites[kept].real, sites[kept].imag])


def _room(walls: Walls, lines: Points, reach: float, budget: Budget) -> Floats:
    """The clearance, up to `reach`, of each of `lines` [n, 2]."""
    room = np.empty(len(lines))
    budget.spread(_measure, len(lines), 500, walls, np.ascontiguousarray(lines), reach, room)
    return room


@kernel
def _measure(
    first: int, stop: int, walls: Walls, lines: Points, reach: float, room: Floats
) -> None:
    for line in range(first, stop):
        room[line] = clearance(walls, lines[line, 0], lines[line, 1], reach)
