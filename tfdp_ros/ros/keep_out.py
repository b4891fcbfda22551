"""Add a keep-out mask to a workspace exactly, whatever its resolution and origin."""

import cmath
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model import Box, Grid, InvalidInput, Workspace
from tfdp_ros.model.workspace import MAX_OBSTACLES


def keeping_out(workspace: Workspace, mask: Grid) -> Workspace:
    """The mask's blocked cells become solid. Unlike a map, it says nothing beyond its edges."""
    grid = workspace.grid
    if grid is not None and _layout(grid) == _layout(mask):
        return replace(workspace, grid=replace(grid, blocked=grid.blocked | mask.blocked))
    return replace(workspace, obstacles=workspace.obstacles + _boxes(mask))


def _layout(grid: Grid) -> tuple[object, ...]:
    return grid.blocked.shape, grid.resolution, grid.origin


@lru_cache(maxsize=1)  # the map may change far more often than the mask
def _boxes(mask: Grid) -> tuple[Box, ...]:
    rectangles = list(islice(_rectangles(mask.blocked), MAX_OBSTACLES + 1))
    if len(rectangles) > MAX_OBSTACLES:
        raise InvalidInput(
            f"the keep-out mask makes more than {MAX_OBSTACLES:,} boxes; "
            "give it the size, resolution and origin of the map"
        )
    (x, y, yaw), side = mask.origin, mask.resolution
    boxes = []
    for low, high in rectangles:
        centre, size = complex(x, y) + (low + high) / 2 * cmath.rect(side, yaw), (high - low) * side
        boxes.append(Box((centre.real, centre.imag), (size.real, size.imag), yaw))
    return tuple(boxes)


def _rectangles(blocked: NDArray[np.bool_]) -> Iterator[tuple[complex, complex]]:
    """Opposite corners, in cells. A run of cells grows upwards while the next row repeats it."""
    cells = np.pad(blocked, 1)
    growing: dict[tuple[int, int], int] = {}  # the first row of each run
    for row in np.flatnonzero((cells[1:] != cells[:-1]).any(axis=1)).tolist():
        edges = np.flatnonzero(np.diff(cells[row + 1])).tolist()
        runs = {run: growing.pop(run, row) for run in zip(edges[::2], edges[1::2], strict=True)}
        for (left, right), bottom in growing.items():
            yield complex(left, bottom), complex(right, row)
        growing = runs
