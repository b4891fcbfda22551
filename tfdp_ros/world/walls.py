"""The exact geometry: every boundary of the workspace as a segment with a thickness.

A disc that starts outside all solids and keeps clear of every wall never enters one.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model import Circle, Grid, Workspace
from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import allocating, builder, inline, integer, routine
from tfdp_ros.world.buckets import (
    Buckets,
    cells_near,
    clamped_index,
    empty_buckets,
    follow,
    insert,
    overflowed,
    rows_near,
)
from tfdp_ros.world.geometry import (
    Points,
    Record,
    Records,
    crosses_ray,
    norm,
    offset_from,
    record_type,
    segment_offset,
)

# A circle is a wall of no length whose `pad` is its radius. `shape` numbers the closed outlines.
WALL = record_type(a="c16", b="c16", pad="f8", shape="i8")
_BOUNDS, GRID = 0, 1  # the two shapes that are solid on the outside


class Walls(NamedTuple):
    segments: Records  # of WALL
    buckets: Buckets
    has_bounds: bool
    has_grid: bool


class Frame(NamedTuple):
    """A frame at the corner of the workspace and square to its grid, so numbers stay small."""

    origin: complex
    turn: complex  # the direction of the local x axis

    def to_world(self, points: Points) -> Points:
        return points * self.turn + self.origin

    def to_local(self, points: Points) -> Points:
        return (points - self.origin) * self.turn.conjugate()


def as_points(positions: Floats) -> Points:
    """Rows of (x, y) as complex numbers."""
    return np.ascontiguousarray(positions, np.float64).view(np.complex128)[:, 0]


def local_frame(workspace: Workspace) -> Frame:
    if workspace.grid is not None:
        x, y, yaw = workspace.grid.origin
        return Frame(complex(x, y), cmath.rect(1.0, yaw))
    assert workspace.bounds is not None
    return Frame(complex(*workspace.bounds[:2]), 1 + 0j)


def build_walls(workspace: Workspace, frame: Frame) -> tuple[Walls, complex, complex]:
    """The walls, and the low and high corners of a rectangle that holds all free space."""
    segments, has_grid = _outlines(workspace, frame), workspace.grid is not None
    if workspace.grid is not None:
        segments = np.concatenate([segments, _grid_outline(workspace.grid)], dtype=WALL)
    low, high, buckets = _file_walls(segments, workspace.bounds is not None, has_grid)
    return Walls(segments, buckets, workspace.bounds is not None, has_grid), low, high


def _outlines(workspace: Workspace, frame: Frame) -> Records:
    outlines = [
        ((each.center,), each.radius) if isinstance(each, Circle) else (each.points, 0.0)
        for each in workspace.obstacles
    ]
    frame_points: tuple[tuple[float, ...], ...] = ()
    if workspace.bounds is not None:
        left, bottom, right, top = workspace.bounds
        frame_points = (left, bottom), (right, bottom), (right, top), (left, top)
    corners = [
        value
        for shape, (points, pad) in enumerate([(frame_points, 0.0), ((), 0.0), *outlines])
        for x, y in points
        for value in (x, y, pad, shape)
    ]
    return _join_corners(np.array(corners, np.float64), frame)


@builder
def _join_corners(corners: Floats, frame: Frame) -> Records:
    """`corners` has x, y, the pad and the shape of each in turn."""
    segments, first = np.empty(len(corners) // 4, WALL), 0
    for index in range(len(segments)):
        wall, corner = segments[index], corners[4 * index : 4 * index + 4]
        wall.b = (complex(corner[0], corner[1]) - frame.origin) * frame.turn.conjugate()
        wall.pad, wall.shape = corner[2], int(corner[3])
        first = first if wall.shape == segments[first].shape else index
        wall.a = segments[max(index - 1, first)].b
        segments[first].a = wall.b  # until a later corner closes the outline
    return segments


def _grid_outline(grid: Grid) -> Records:
    """The borders between free and blocked cells, joined into straight runs."""
    cells = np.pad(grid.blocked, 1, constant_values=True)
    borders = cells[1:] != cells[:-1]
    # A run ends where an odd number of the four cells round a corner are blocked.
    y, x = np.divmod(np.flatnonzero(borders[:, 1:] != borders[:, :-1]), cells.shape[1] - 1)
    corners = (x + 1j * y) * grid.resolution
    ends = np.concatenate([corners, corners[np.argsort(x, kind="stable")]])
    outline = np.zeros(len(corners), WALL)
    outline["a"], outline["b"], outline["shape"] = ends[0::2], ends[1::2], GRID
    return outline


@builder
def _file_walls(
    segments: Records, has_bounds: bool, has_grid: bool
) -> tuple[complex, complex, Buckets]:
    left, bottom, right, top = -math.inf, -math.inf, math.inf, math.inf
    for shape, is_given in ((_BOUNDS, has_bounds), (GRID, has_grid)):
        if is_given:
            low, high = _extent(segments, shape)
            left, bottom = max(left, low.real), max(bottom, low.imag)
            right, top = min(right, high.real), min(top, high.imag)
    low, size = complex(left, bottom), complex(max(right - left, 1e-6), max(top - bottom, 1e-6))
    even, total = math.sqrt(size.real * size.imag / (len(segments) + 1)), 0.0
    for index in range(len(segments)):
        total += norm(segments[index].b - segments[index].a) + 2.0 * segments[index].pad
    # Short walls crowd along a few lines, and so need smaller cells.
    side = min(max(3.0 * total / (len(segments) + 1), 0.25 * even), even)
    links = 16 * len(segments)
    while True:
        buckets = empty_buckets(low, low + size, side, links, integer(1))
        for index in range(len(segments)):
            wall = segments[index]
            insert(buckets, index, wall.a, wall.b, wall.pad + 1e-6 / buckets.scale, 0)
        if not overflowed(buckets):
            return low, low + size, buckets
        links = buckets.used[0]


@inline
def _extent(segments: Records, shape: int) -> tuple[complex, complex]:
    left, bottom, right, top = math.inf, math.inf, -math.inf, -math.inf
    for index in range(len(segments)):
        wall = segments[index]
        for end in (wall.a, wall.b):
            if wall.shape == shape:
                left, right = min(left, end.real), max(right, end.real)
                bottom, top = min(bottom, end.imag), max(top, end.imag)
    return (complex(left, bottom), complex(right, top)) if left <= right else (0j, 0j)


@inline
def wall_is_far(wall: Record, a: complex, b: complex, reach: float) -> bool:
    """A cheap test that is true only of walls beyond `reach` of the segment."""
    reach += wall.pad
    return bool(
        min(wall.a.real, wall.b.real) - max(a.real, b.real) > reach
        or min(a.real, b.real) - max(wall.a.real, wall.b.real) > reach
        or min(wall.a.imag, wall.b.imag) - max(a.imag, b.imag) > reach
        or min(a.imag, b.imag) - max(wall.a.imag, wall.b.imag) > reach
    )


@inline
def wall_distance(wall: Record, point: complex) -> float:
    return float(norm(offset_from(point, wall.a, wall.b)) - wall.pad)


@routine
def nearest_wall(
    walls: Walls, a: complex, b: complex, reach: float, enough: float
) -> tuple[float, int]:
    """The distance from a segment to the nearest wall, and that wall; (`reach`, -1) if beyond.

    The search stops at the first wall that is nearer than `enough`.
    """
    buckets, least, nearest = walls.buckets, reach, -1
    for row in rows_near(buckets, a, b, reach):
        for cell in cells_near(buckets, row, a, b, reach):
            link = buckets.head[cell, 0]
            while link >= 0:
                index, link = follow(buckets, link)
                wall = walls.segments[index]
                if index == nearest or wall_is_far(wall, a, b, least):
                    continue
                if a == b:
                    distance = wall_distance(wall, a)
                else:
                    distance = norm(segment_offset(a, b, wall.a, wall.b)) - wall.pad
                if distance < least:
                    least, nearest = distance, index
                    if least < enough:
                        return least, nearest
    return least, nearest


@inline
def clearance(walls: Walls, a: complex, b: complex, reach: float) -> float:
    """The distance from a segment to the nearest wall, or `reach` if that is less."""
    return nearest_wall(walls, a, b, reach, -math.inf)[0]


@inline
def is_clear(walls: Walls, a: complex, b: complex, radius: float) -> bool:
    """Whether a disc can sweep the segment without touching a wall."""
    return nearest_wall(walls, a, b, radius, radius)[1] < 0


@allocating
def solid_far_away(walls: Walls) -> NDArray[np.bool_]:
    """For each shape, whether it is solid on the outside. `in_solid` works in this."""
    solid = np.zeros(len(walls.segments) + GRID + 1, np.bool_)
    solid[_BOUNDS], solid[GRID] = walls.has_bounds, walls.has_grid
    return solid


@inline
def in_solid(walls: Walls, point: complex, solid: NDArray[np.bool_]) -> bool:
    """Whether a point is outside the workspace, or inside a blocked cell, a box or a polygon."""
    inside = int(walls.has_bounds) + int(walls.has_grid) + _toggle_crossed(walls, point, solid) > 0
    _toggle_crossed(walls, point, solid)
    return inside


@routine
def _toggle_crossed(walls: Walls, point: complex, solid: NDArray[np.bool_]) -> int:
    """Flip `solid` for each wall on the ray from `point`. Returns the change in its count."""
    buckets, change = walls.buckets, 0
    row = clamped_index((point - buckets.low).imag * buckets.scale, buckets.rows)
    for column in range(buckets.columns):
        link = buckets.head[row * buckets.columns + column, 0]
        while link >= 0:
            index, link = follow(buckets, link)
            wall = walls.segments[index]
            if crosses_ray(wall.a, wall.b, point):
                run = wall.b - wall.a
                x = (wall.a - buckets.low).real + run.real * (point - wall.a).imag / run.imag
                if clamped_index(x * buckets.scale, buckets.columns) == column:  # once per wall
                    solid[wall.shape] = not solid[wall.shape]
                    change += 1 if solid[wall.shape] else -1
    return change
