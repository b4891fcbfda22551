"""Distances to 16 goals at once, by sweeping the roadmap from each of its corners in turn.

Costs are whole numbers, so a goal's distances do not depend on which others share its sweeps.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.runtime.jit import builder, inline, routine
from tfdp_ros.runtime.lanes import WIDTH, differ, load, minimum, store
from tfdp_ros.search.terrain import END_CELLS, Terrain, in_sight
from tfdp_ros.world.bodies import radius_on
from tfdp_ros.world.field import cell_of
from tfdp_ros.world.geometry import Indices, Record, Records, norm
from tfdp_ros.world.roadmap import Roadmap, edges_of, nodes_around, rows_around

Words = NDArray[np.uint32]
Table = NDArray[np.uint16]

UNITS_PER_CELL = 70  # with 99 for a diagonal, which is right to 5 digits
NO_WAY = 0xFFFF  # in a table
_FAR = 1 << 30


class Tables(NamedTuple):
    distances: Table  # [rows, nodes]
    units: NDArray[np.float64]  # [rows]: metres per unit


class _Sweep(NamedTuple):
    roadmap: Roadmap
    costs: Words  # [edges]
    bodies: Records
    robots: Indices
    reached: Words  # [nodes * WIDTH]
    stale: NDArray[np.bool_]  # [nodes]: a neighbour has come nearer since its last visit
    spare: Words  # [WIDTH]


@builder
def fill_tables(
    first: int,
    stop: int,
    terrain: Terrain,
    costs: Words,
    bodies: Records,
    robots: Indices,
    tables: Tables,
) -> None:
    """Fill row `i` for `robots[i]`, in the blocks of `WIDTH` rows from `first` to `stop`."""
    nodes = len(terrain.roadmap.nodes)
    reached, stale = np.empty(nodes * WIDTH, np.uint32), np.zeros(nodes, np.bool_)
    spare = np.zeros(WIDTH, np.uint32)  # idle lanes must not wrap round
    for row in range(first * WIDTH, stop * WIDTH, WIDTH):
        block = robots[row : row + WIDTH]
        sweep = _Sweep(terrain.roadmap, costs, bodies, block, reached, stale, spare)
        _fill_block(terrain, sweep, tables, row)


@routine
def _fill_block(terrain: Terrain, sweep: _Sweep, tables: Tables, row: int) -> None:
    for node in range(len(sweep.stale)):
        store(sweep.reached, node * WIDTH, _FAR)
    least, most = math.inf, 0.0
    for lane in range(len(sweep.robots)):
        body = sweep.bodies[sweep.robots[lane]]
        least = min(least, body.radius + min(body.departure_margin, body.goal_margin))
        most = max(most, body.radius + body.margin)
        _seed(terrain, sweep, body, lane)
    turn = 0
    while _sweep_once(sweep, turn, least, most):
        turn += 1
    _write(sweep, tables, row)


@inline
def _seed(terrain: Terrain, sweep: _Sweep, body: Record, lane: int) -> None:
    roadmap = terrain.roadmap
    column, row = cell_of(roadmap.field, body.goal)
    for near_row in rows_around(roadmap, row, END_CELLS):
        for node in nodes_around(roadmap, column, near_row, END_CELLS):
            if in_sight(terrain, body, roadmap.nodes[node], body.goal):
                cells = norm(body.goal - roadmap.nodes[node]) / roadmap.field.spacing
                sweep.reached[node * WIDTH + lane] = int(cells * UNITS_PER_CELL + 0.5)
                _wake_neighbours(sweep, node)


@inline
def _wake_neighbours(sweep: _Sweep, node: int) -> None:
    for index in edges_of(sweep.roadmap, node):
        sweep.stale[np.uint32(sweep.roadmap.edges[index].target)] = True


@inline
def _sweep_once(sweep: _Sweep, turn: int, least: float, most: float) -> bool:
    """Whether anything changed. `least` and `most` bound the radii of the robots."""
    roadmap, reached, changed = sweep.roadmap, sweep.reached, False
    columns, rows = roadmap.field.columns, roadmap.field.rows
    for count in range(rows):
        row = rows - 1 - count if turn & 1 else count
        first, stop = roadmap.first_node[row * columns], roadmap.first_node[(row + 1) * columns]
        for place in range(stop - first):
            node = stop - 1 - place if (turn + 1) & 2 else first + place
            if not sweep.stale[np.uint64(node)]:
                continue
            sweep.stale[np.uint64(node)] = False
            best = before = load(reached, node * WIDTH)
            for index in edges_of(roadmap, node):
                edge = roadmap.edges[index]
                beyond = load(reached, edge.target * WIDTH) + sweep.costs[index]
                if edge.clearance >= most:
                    best = minimum(best, beyond)
                elif edge.clearance >= least:
                    _bar_wide_robots(sweep, node, edge)
                    best = minimum(best, beyond + load(sweep.spare, 0))
            if differ(best, before):
                store(reached, node * WIDTH, best)
                _wake_neighbours(sweep, node)
                changed = True
    return changed


@inline
def _bar_wide_robots(sweep: _Sweep, node: int, edge: Record) -> None:
    a, b = sweep.roadmap.nodes[node], sweep.roadmap.nodes[edge.target]
    for lane in range(len(sweep.robots)):
        fits = edge.clearance >= radius_on(sweep.bodies[sweep.robots[lane]], a, b)
        sweep.spare[lane] = 0 if fits else _FAR


@inline
def _write(sweep: _Sweep, tables: Tables, row: int) -> None:
    """Each row is scaled down as far as it takes to fit."""
    bits = load(sweep.reached, 0) & 0
    for node in range(len(sweep.stale)):
        bits = bits | load(sweep.reached, node * WIDTH)
    store(sweep.spare, 0, bits & (_FAR - 1))
    for lane in range(len(sweep.robots)):
        shift = 0
        while sweep.spare[lane] >> shift >= NO_WAY // 2 + 1:
            shift += 1
        sweep.spare[lane] = shift
        tables.units[row + lane] = sweep.roadmap.field.spacing / UNITS_PER_CELL * (1 << shift)
    for first in range(0, len(sweep.stale), 256):  # in pieces that stay in the cache
        for lane in range(len(sweep.robots)):
            table, shift = tables.distances[row + lane], sweep.spare[lane]
            for node in range(np.uint64(first), np.uint64(min(first + 256, len(table)))):
                distance = sweep.reached[np.uint64(node * WIDTH + lane)]
                table[node] = NO_WAY if distance == _FAR else distance >> shift
