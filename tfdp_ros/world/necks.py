"""Extra roadmap nodes for the gaps that the lattice does not thread.

A neck is the shortest line across a gap. A disc that fits its middle can always cross it at a
right angle, so three nodes on that line find a door that has no room to spare.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model import Grid
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import inline, kernel, routine
from tfdp_ros.world.buckets import cells_near, follow, rows_near
from tfdp_ros.world.field import Field, cell_of
from tfdp_ros.world.geometry import Points, Records, norm, offset_from, record_type, segments_cross
from tfdp_ros.world.walls import GRID, Walls, is_clear, nearest_wall, wall_distance, wall_is_far

# `across` runs from the middle to one side. Of the necks in one place, the lowest `rank` is kept.
_NECK = record_type(middle="c16", across="c16", rank="f8")
_WALLS_PER_CALL = 20_000
_NO_GRID = Grid(np.zeros((1, 1), np.bool_), 1.0).blocked


class Survey(NamedTuple):
    walls: Walls
    field: Field
    lattice: Points  # [cells]: where the node of each cell is
    smallest: float  # radius
    largest: float


def neck_nodes(survey: Survey, grid: Grid | None, budget: Budget) -> Points:
    """The middle of each neck, and a point before and behind it."""
    cells, size = (_NO_GRID, 1.0) if grid is None else (grid.blocked, grid.resolution)
    slots = np.zeros(4 * len(survey.lattice), np.int32)  # a neck's number plus 1, by quarter cell
    necks, count = np.empty(len(slots), _NECK), 0
    for first in range(0, len(survey.walls.segments), _WALLS_PER_CALL):
        budget.check()
        count = _find_necks(survey, cells, size, first, slots, necks, count)
    nodes = np.empty(3 * count, np.complex128)
    return nodes[: _thread_necks(survey, necks[:count], nodes)] if count else nodes


@kernel
def _find_necks(
    survey: Survey,
    blocked: NDArray[np.bool_],
    resolution: float,
    first: int,
    slots: Records,
    necks: Records,
    count: int,
) -> int:
    field = survey.field
    most = field.columns + field.rows  # a longer wall lies mostly outside the workspace
    for index in range(first, min(first + _WALLS_PER_CALL, len(survey.walls.segments))):
        wall = survey.walls.segments[index]
        pieces = min(math.ceil(norm(wall.b - wall.a) / field.spacing), 8 * most)
        for piece in range(pieces + 1):
            point, outward = wall.a + (wall.b - wall.a) * (piece / max(pieces, 1)), 0j
            is_corner = piece in (0, pieces)
            if wall.shape == GRID:
                outward = _outward(blocked, point * (1.0 / resolution))
                # Each corner of a grid ends one wall along x and one along y.
                if outward == 0 or (is_corner and wall.a.real == wall.b.real):
                    continue
            # A corner wins a tie, so that a corridor has a neck right at its mouth.
            handicap = 1.0 if is_corner else 1.01
            count = _necks_from(survey, index, point, outward, handicap, slots, necks, count)
    return count


@inline
def _outward(blocked: NDArray[np.bool_], point: complex) -> complex:
    """Away from the blocked cells at a point on their outline, or 0 in a hollow corner."""
    outward, free = 0j, 0
    for way in (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j):
        column, row = (
            math.floor(point.real + 1e-3 * way.real),
            math.floor(point.imag + 1e-3 * way.imag),
        )
        if (
            0 <= row < blocked.shape[0]
            and 0 <= column < blocked.shape[1]
            and not blocked[row, column]
        ):
            outward, free = outward + way, free + 1
    return outward * (1.0 if free == 3 else 0.5) if free > 1 else 0j


@routine
def _necks_from(
    survey: Survey,
    own: int,
    point: complex,
    outward: complex,
    handicap: float,
    slots: Records,
    necks: Records,
    count: int,
) -> int:
    """Record the necks from `point` of the wall `own`, about `outward` unless that is 0."""
    walls, buckets, field = survey.walls, survey.walls.buckets, survey.field
    pad, blocker = walls.segments[own].pad, own
    reach = 2.0 * survey.largest + field.spacing + pad  # the lattice threads any wider gap
    a, b, around = point, point + outward * reach, 0.25 * reach if outward else reach
    if outward.real != 0.0 and outward.imag != 0.0:  # a corner looks out on a quadrant
        a = b = point + outward * (0.45 * reach)
        around = 0.55 * reach
    for row in rows_near(buckets, a, b, around):
        for cell in cells_near(buckets, row, a, b, around):
            link = buckets.head[cell, 0]
            while link >= 0:
                index, link = follow(buckets, link)
                wall = walls.segments[index]
                if wall_is_far(wall, a, b, around):
                    continue
                toward = -offset_from(point, wall.a, wall.b)
                span = norm(toward)
                half = 0.5 * (span - pad - wall.pad)
                if half < survey.smallest or span - wall.pad > reach:
                    continue
                middle = point + toward * ((pad + half) / span)
                needed = max(survey.smallest, 0.97 * half)
                if wall_distance(walls.segments[blocker], middle) < needed:
                    continue  # what blocked the last candidate usually blocks the next
                slot = _quarter_of(field, middle)
                if slots[slot] and necks[slots[slot] - 1].rank <= half * handicap:
                    continue
                intruder = nearest_wall(walls, middle, middle, needed, needed)[1]
                if intruder >= 0:
                    blocker = intruder
                    continue
                if not slots[slot]:
                    count = slots[slot] = count + 1
                neck = necks[slots[slot] - 1]
                neck.middle, neck.across = middle, toward * (half / span)
                neck.rank = half * handicap
    return count


@routine
def _quarter_of(field: Field, point: complex) -> int:
    column, row = cell_of(field, point)
    within = (point - field.low) * (1.0 / field.spacing) - complex(column, row)
    return 4 * (row * field.columns + column) + 2 * (within.imag > 0.49) + (within.real > 0.49)


@kernel
def _thread_necks(survey: Survey, necks: Records, nodes: Points) -> int:
    count = 0
    for index in range(len(necks)):
        middle, across = necks[index].middle, necks[index].across
        if not _lattice_crosses(survey, middle, across):
            along = across * 1j * min(1.0, 0.99 * survey.field.spacing / norm(across))
            for side in range(-1, 2):
                if is_clear(survey.walls, middle, middle + along * side, survey.smallest):
                    nodes[count] = middle + along * side
                    count += 1
    return count


@routine
def _lattice_crosses(survey: Survey, middle: complex, across: complex) -> bool:
    """Whether a lattice edge takes every robot that fits through this neck."""
    field, radius = survey.field, min(survey.largest, norm(across) * (1.0 - 1e-9))
    column, row = cell_of(field, middle)
    for y in range(max(row - 1, 0), min(row + 2, field.rows)):
        for x in range(max(column - 1, 0), min(column + 2, field.columns)):
            a = survey.lattice[y * field.columns + x]
            for right, up in ((1, 0), (1, 1), (0, 1), (-1, 1)):
                if 0 <= x + right < field.columns and y + up < field.rows:
                    b = survey.lattice[(y + up) * field.columns + x + right]
                    beyond = (b - a) * 1e-6  # a node right on the neck counts as crossing it
                    if segments_cross(
                        a - beyond, b + beyond, middle - across, middle + across
                    ) and is_clear(survey.walls, a, b, radius):
                        return True
    return False
