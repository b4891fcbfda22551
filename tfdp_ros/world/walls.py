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
from tfdp_ros.runtime.jit import inline, kernel, routine
from tfdp_ros.world.buckets import (
    Buckets,
    cells_near,
    clamped_index,
    empty_buckets,
    enlarged,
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
_BOUNDS, _GRID = 0, 1  # the two shapes that are solid on the outside


class Walls(NamedTuple):
    segments: Records  # of WALL
    buckets: Buckets


class Frame(NamedTuple):
    """A frame at the corner of the workspace and square to its grid, so numbers stay small."""

    origin: complex
    turn: complex  # the direction of the local x axis

    def to_local(self, points: Points) -> Points:
        return (points - self.origin) * self.turn.conjugate()

    def to_world(self, points: Points) -> Points:
        return points * self.turn + self.origin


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
    segments = _outlines(workspace, frame)
    limits = [] if workspace.bounds is None else [segments["a"][:4]]
    if workspace.grid is not None:
        outline = _grid_outline(workspace.grid)
        segments = np.concatenate([segments, outline], dtype=WALL)
        limits.append(np.concatenate([outline["a"], outline["b"]]) if len(outline) else np.zeros(1))
    low = complex(max(ends.real.min() for ends in limits), max(ends.imag.min() for ends in limits))
    high = complex(min(ends.real.max() for ends in limits), min(ends.imag.max() for ends in limits))
    size = complex(max((high - low).real, 1e-6), max((high - low).imag, 1e-6))
    side = math.sqrt(size.real * size.imag / (len(segments) + 1))
    walls = Walls(segments, empty_buckets(low, low + size, side, 16 * len(segments)))
    while not _file_walls(walls):
        walls = Walls(segments, enlarged(walls.buckets))
    return walls, low, low + size


def _outlines(workspace: Workspace, frame: Frame) -> Records:
    rows: list[tuple[complex, complex, float, int]] = []

    def add(shape: int, points: tuple[tuple[float, ...], ...], pad: float = 0.0) -> None:
        corners = [(complex(*point) - frame.origin) * frame.turn.conjugate() for point in points]
        rows.extend([(corners[k - 1], corners[k], pad, shape) for k in range(len(corners))])

    if workspace.bounds is not None:
        left, bottom, right, top = workspace.bounds
        add(_BOUNDS, ((left, bottom), (right, bottom), (right, top), (left, top)))
    for shape, obstacle in enumerate(workspace.obstacles, start=_GRID + 1):
        if isinstance(obstacle, Circle):
            add(shape, (obstacle.center,), obstacle.radius)
        else:
            add(shape, obstacle.points)
    return np.array(rows, WALL)


def _grid_outline(grid: Grid) -> Records:
    """The borders between free and blocked cells, joined into straight runs."""
    cells = np.pad(grid.blocked, 1, constant_values=True)
    borders = cells[1:] != cells[:-1]
    # A run ends where an odd number of the four cells round a corner are blocked.
    y, x = np.divmod(np.flatnonzero(borders[:, 1:] != borders[:, :-1]), cells.shape[1] - 1)
    corners = (x + 1j * y) * grid.resolution
    ends = np.concatenate([corners, corners[np.argsort(x, kind="stable")]])
    outline = np.zeros(len(corners), WALL)
    outline["a"], outline["b"], outline["shape"] = ends[0::2], ends[1::2], _GRID
    return outline


@kernel
def _file_walls(walls: Walls) -> bool:
    rounding = 1e-6 / walls.buckets.scale
    for index in range(len(walls.segments)):
        wall = walls.segments[index]
        insert(walls.buckets, index, wall.a, wall.b, wall.pad + rounding, 0)
    return not overflowed(walls.buckets)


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


def in_solid(workspace: Workspace, walls: Walls, points: Points) -> NDArray[np.bool_]:
    """Which points are outside the workspace, or inside a blocked cell, a box or a polygon."""
    solid = np.zeros(_GRID + 1 + len(workspace.obstacles), np.bool_)
    solid[_BOUNDS], solid[_GRID] = workspace.bounds is not None, workspace.grid is not None
    inside = np.empty(len(points), np.bool_)
    _cast_rays(walls, points, solid, int(solid[_BOUNDS]) + int(solid[_GRID]), inside)
    return inside


@kernel
def _cast_rays(
    walls: Walls, points: Points, solid: NDArray[np.bool_], far: int, inside: NDArray[np.bool_]
) -> None:
    """`solid` says which shapes are solid far away, and `far` counts them."""
    for index in range(len(points)):
        inside[index] = far + _toggle_crossed(walls, points[index], solid) > 0
        _toggle_crossed(walls, points[index], solid)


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
