"""A coarse distance field. It places the roadmap and lets queries skip open space."""

import math
from typing import NamedTuple

import numpy as np

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import inline, kernel
from tfdp_ros.world.buckets import clamped_index
from tfdp_ros.world.geometry import norm
from tfdp_ros.world.walls import Walls, clearance


class Field(NamedTuple):
    low: complex  # the corner of cell 0
    spacing: float
    columns: int
    rows: int
    distances: Floats  # [cells]: from each centre to the nearest wall, up to a limit


def build_field(
    walls: Walls, low: complex, high: complex, spacing: float, reach: float, budget: Budget
) -> Field:
    """Distances up to `reach`, on square cells that cover the rectangle from `low` to `high`."""
    size = (high - low) / spacing
    columns, rows = (max(1, math.ceil(side - 1e-6)) for side in (size.real, size.imag))
    field = Field(low, spacing, columns, rows, np.empty(columns * rows))
    budget.spread(_measure, columns * rows, 150, field, walls, reach)
    return field


@kernel
def _measure(first: int, stop: int, field: Field, walls: Walls, reach: float) -> None:
    for cell in range(first, stop):
        center = cell_center(field, cell % field.columns, cell // field.columns)
        field.distances[cell] = clearance(walls, center, center, reach)


@inline
def cell_center(field: Field, column: int, row: int) -> complex:
    return field.low + complex(column + 0.5, row + 0.5) * field.spacing


@inline
def cell_of(field: Field, point: complex) -> tuple[int, int]:
    """The column and row of the cell nearest to `point`."""
    scaled = (point - field.low) * (1.0 / field.spacing)
    return clamped_index(scaled.real, field.columns), clamped_index(scaled.imag, field.rows)


@inline
def sure_clearance(field: Field, a: complex, b: complex) -> float:
    """A lower bound on the distance from a short segment to the nearest wall."""
    column, row = cell_of(field, (a + b) * 0.5)
    center = cell_center(field, column, row)
    farthest = max(norm(a - center), norm(b - center))
    return float(field.distances[row * field.columns + column] - farthest)
