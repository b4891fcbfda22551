"""One graph for a whole fleet: a lattice plus necks, where each edge knows its clearance."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model import Grid
from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import inline, kernel
from tfdp_ros.world.field import Field, cell_center, cell_of
from tfdp_ros.world.geometry import Indices, Points, Records, dot, norm, offset_from, record_type
from tfdp_ros.world.necks import Survey, neck_nodes
from tfdp_ros.world.walls import Walls, clearance, nearest_wall

EDGE = record_type(target="i4", length="f4", clearance="f8")
_NODES_PER_CALL = 50_000


class Roadmap(NamedTuple):
    field: Field
    nodes: Points  # ordered by the cell of the field that they belong to
    first_node: Indices  # [cells + 1]
    edges: Records  # of EDGE, ordered by source; clearances stop at the largest radius
    first_edge: Indices  # [nodes + 1]
    radii: tuple[float, float]  # the least and the most that it serves


def build_roadmap(
    walls: Walls, field: Field, grid: Grid | None, smallest: float, largest: float, budget: Budget
) -> Roadmap:
    """For robots with radii from `smallest` to `largest`.

    Nodes inside boxes and polygons are left in. No edge leads to them, so they do no harm.
    """
    cells = len(field.distances)
    survey = Survey(walls, field, np.empty(cells, np.complex128), smallest, largest)
    room = np.empty(cells)
    budget.spread(_place_lattice, cells, 50, survey, room)
    if grid is not None:
        room[_is_blocked(grid, survey.lattice)] = 0.0
    extra = neck_nodes(survey, grid, budget)
    nodes, rooms = np.empty(cells + len(extra), np.complex128), np.empty(cells + len(extra))
    first_node = np.zeros(cells + 2, np.int64)
    count, most_edges = _sort_nodes(survey, room, extra, nodes, rooms, first_node)
    edges, first_edge = np.empty(most_edges, EDGE), np.zeros(count + 1, np.int64)
    roadmap = Roadmap(field, nodes[:count], first_node[:-1], edges, first_edge, (smallest, largest))
    for first in range(0, cells, _NODES_PER_CALL):
        budget.check()
        _link(survey, roadmap, rooms, first, min(first + _NODES_PER_CALL, cells))
    return roadmap._replace(edges=edges[: first_edge[-1]])


def _is_blocked(grid: Grid, points: Points) -> NDArray[np.bool_]:
    rows = (points.imag / grid.resolution).astype(np.int64).clip(0, grid.blocked.shape[0] - 1)
    columns = (points.real / grid.resolution).astype(np.int64).clip(0, grid.blocked.shape[1] - 1)
    return np.asarray(grid.blocked[rows, columns])


@kernel
def _place_lattice(first: int, stop: int, survey: Survey, room: Floats) -> None:
    """A node that is too near a wall moves off it, which keeps a lane open along the wall."""
    field, walls, wanted = survey.field, survey.walls, 1.1 * survey.smallest
    for cell in range(first, stop):
        point = cell_center(field, cell % field.columns, cell // field.columns)
        distance = field.distances[cell]
        if max(0.0, wanted - 0.6 * field.spacing) < distance < survey.smallest:
            wall = walls.segments[nearest_wall(walls, point, point, wanted, -math.inf)[1]]
            away = offset_from(point, wall.a, wall.b)
            point += away * ((wanted - distance) / norm(away))
            distance = clearance(walls, point, point, wanted)
        survey.lattice[cell], room[cell] = point, distance


@kernel
def _sort_nodes(
    survey: Survey, room: Floats, extra: Points, nodes: Points, rooms: Floats, first_node: Indices
) -> tuple[int, int]:
    """A counting sort by cell. Returns the number of nodes and a bound on the number of edges."""
    field, most_edges = survey.field, 0
    for index in range(len(extra)):
        column, row = cell_of(field, extra[index])
        first_node[row * field.columns + column + 2] += 1
    for cell in range(len(room)):
        first_node[cell + 2] += room[cell] >= survey.smallest
        most_edges += 9 * first_node[cell + 2] ** 2
        first_node[cell + 2] += first_node[cell + 1]
        if room[cell] >= survey.smallest:
            node = first_node[cell + 1]
            nodes[node], rooms[node] = survey.lattice[cell], room[cell]
            first_node[cell + 1] += 1
    for index in range(len(extra)):
        column, row = cell_of(field, extra[index])
        node = first_node[row * field.columns + column + 1]
        nodes[node], rooms[node] = extra[index], survey.smallest
        first_node[row * field.columns + column + 1] += 1
    return first_node[-1], most_edges


@inline
def edges_of(roadmap: Roadmap, node: int) -> range:
    return range(np.uint64(roadmap.first_edge[node]), np.uint64(roadmap.first_edge[node + 1]))


@inline
def rows_around(roadmap: Roadmap, row: int, cells: int) -> range:
    return range(max(row - cells, 0), min(row + cells + 1, roadmap.field.rows))


@inline
def nodes_around(roadmap: Roadmap, column: int, row: int, cells: int) -> range:
    """The nodes in one row of the field that are within `cells` of a column."""
    columns = roadmap.field.columns
    first, stop = max(column - cells, 0), min(column + cells + 1, columns)
    return range(
        roadmap.first_node[row * columns + first], roadmap.first_node[row * columns + stop]
    )


@kernel
def _link(survey: Survey, roadmap: Roadmap, rooms: Floats, first: int, stop: int) -> None:
    """Join the nodes of these cells to those of their own and the eight next cells."""
    for cell in range(first, stop):
        row, column = divmod(cell, roadmap.field.columns)
        for source in range(roadmap.first_node[cell], roadmap.first_node[cell + 1]):
            count = roadmap.first_edge[source]
            for near_row in rows_around(roadmap, row, 1):
                for target in nodes_around(roadmap, column, near_row, 1):
                    room = _edge_clearance(survey, roadmap, rooms, source, target)
                    if room >= survey.smallest:
                        edge = roadmap.edges[count]
                        edge.target, edge.clearance = target, room
                        edge.length = norm(roadmap.nodes[target] - roadmap.nodes[source])
                        count += 1
            roadmap.first_edge[source + 1] = count


@inline
def _edge_clearance(
    survey: Survey, roadmap: Roadmap, rooms: Floats, source: int, target: int
) -> float:
    if target == source:
        return 0.0
    a, b = roadmap.nodes[source], roadmap.nodes[target]
    if min(rooms[source], rooms[target]) ** 2 >= survey.largest**2 + 0.25 * dot(b - a, b - a):
        return survey.largest
    if target > source:
        return nearest_wall(survey.walls, a, b, survey.largest, survey.smallest)[0]
    for index in range(roadmap.first_edge[target], roadmap.first_edge[target + 1]):
        if roadmap.edges[index].target == source:
            return float(roadmap.edges[index].clearance)
    return 0.0
