"""What every kind of picture shows, and in which colours."""

import colorsys
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model import Grid, Problem, Trajectory, Workspace
from tfdp_ros.model.checks import Floats

SOLID = "#4a4f57"
MOST_NAMES = 30  # more would hide the map


class Scene(NamedTuple):
    problem: Problem
    trajectories: Sequence[Trajectory]  # in the fleet's order; none without a solved plan
    caption: str


def robot_color(index: int) -> tuple[float, float, float]:
    """Red, green and blue from 0 to 1. Steps of the golden angle keep neighbours' hues apart."""
    hue = (0.58 + index * (3 - math.sqrt(5)) / 2) % 1
    return colorsys.hsv_to_rgb(hue, 0.8, (0.9, 0.7)[index % 2])


def extent(workspace: Workspace) -> Floats:
    """The lower left and upper right corners [2, 2] of what is shown."""
    if workspace.grid is None or workspace.bounds is not None:
        return np.array(workspace.bounds, dtype=np.float64).reshape(2, 2)
    corners = workspace.grid.corners
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def merged_cells(grid: Grid, most: int) -> NDArray[np.bool_]:
    """The cells, merged to at most so many along a side. Thin walls stay."""
    cells = grid.blocked
    for axis, count in enumerate(cells.shape):
        merged = np.arange(0, count, math.ceil(count / most))
        cells = np.logical_or.reduceat(cells, merged, axis=axis)
    return cells
