"""An exact proof that a disc cannot get from one point to another.

Two walls with less than a diameter between them form a barrier. The points are cut off from each
other exactly when some ring of barriers goes round one of them and not the other, which is when
it crosses a ray from each an odd number of times in all. Union-find with parities finds such a
ring at any scale, with no lattice.
"""

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import inline, kernel, routine
from tfdp_ros.world.buckets import cells_near, follow, rows_near
from tfdp_ros.world.geometry import (
    Indices,
    Record,
    cross,
    crosses_ray,
    norm,
    offset_from,
    segment_offset,
    segments_cross,
)
from tfdp_ros.world.walls import Walls, wall_is_far

_WALLS_PER_CALL = 20_000


def is_cut_off(walls: Walls, start: complex, goal: complex, radius: float, budget: Budget) -> bool:
    """Whether no motion at all takes a disc of `radius` between two points at which it fits."""
    count = len(walls.segments)
    parent, odd = np.arange(count), np.zeros(count, np.bool_)
    for first in range(0, count, _WALLS_PER_CALL):
        budget.check()
        stop = min(first + _WALLS_PER_CALL, count)
        if _has_odd_ring(first, stop, walls, start, goal, 2.0 * radius, parent, odd):
            return True
    return False


@kernel
def _has_odd_ring(
    first: int,
    stop: int,
    walls: Walls,
    start: complex,
    goal: complex,
    width: float,
    parent: Indices,
    odd: NDArray[np.bool_],
) -> bool:
    buckets = walls.buckets
    for index in range(first, stop):
        wall = walls.segments[index]
        reach = width + wall.pad
        for row in rows_near(buckets, wall.a, wall.b, reach):
            for cell in cells_near(buckets, row, wall.a, wall.b, reach):
                link = buckets.head[cell, 0]
                while link >= 0:
                    other_index, link = follow(buckets, link)
                    other = walls.segments[other_index]
                    if other_index >= index or wall_is_far(other, wall.a, wall.b, reach):
                        continue
                    gap = segment_offset(wall.a, wall.b, other.a, other.b)
                    if norm(gap) - other.pad < reach and _closes_odd_ring(
                        parent, odd, index, other_index, _is_odd(wall, other, gap, start, goal)
                    ):
                        return True
    return False


@routine
def _is_odd(wall: Record, other: Record, gap: complex, start: complex, goal: complex) -> bool:
    """The parity of the way from the first end of `wall`, over the gap, to that of `other`."""
    leaves, misfit = wall.a, np.inf
    if segments_cross(wall.a, wall.b, other.a, other.b):
        run, other_run = wall.b - wall.a, other.b - other.a
        leaves += run * (cross(other.a - wall.a, other_run) / cross(run, other_run))
    else:  # the gap begins or ends at one of the four ends
        for point in (wall.a, wall.b, other.a + gap, other.b + gap):
            error = norm(offset_from(point, wall.a, wall.b))
            error += norm(offset_from(point - gap, other.a, other.b))
            if error < misfit:
                leaves, misfit = point, error
    is_odd = False
    for a, b in ((wall.a, leaves), (leaves, leaves - gap), (leaves - gap, other.a)):
        is_odd ^= crosses_ray(a, b, start) ^ crosses_ray(a, b, goal)
    return is_odd


@inline
def _closes_odd_ring(
    parent: Indices, odd: NDArray[np.bool_], one: int, two: int, is_odd: bool
) -> bool:
    """Join two walls by a barrier of the given parity."""
    one, odd_one = _root(parent, odd, one)
    two, odd_two = _root(parent, odd, two)
    is_odd ^= odd_one ^ odd_two
    if one == two:
        return is_odd
    parent[max(one, two)], odd[max(one, two)] = min(one, two), is_odd
    return False


@routine
def _root(parent: Indices, odd: NDArray[np.bool_], wall: int) -> tuple[int, bool]:
    is_odd = False
    while parent[wall] != wall:
        above = parent[wall]
        odd[wall] ^= odd[above]  # halve the path on the way
        parent[wall] = parent[above]
        is_odd ^= odd[wall]
        wall = parent[wall]
    return wall, is_odd
