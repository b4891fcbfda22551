"""Occupancy as ROS counts it, before a threshold makes it a `Grid`."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model import Grid, InvalidInput

UNKNOWN, OCCUPIED = -1, 100
BLOCKED_FROM = 65  # the usual threshold, in percent


@dataclass(frozen=True, eq=False)
class Occupancy:
    """Cells from 0 (free) to 100 (occupied), and negative where unknown. Laid out like a `Grid`."""

    cells: NDArray[np.int8]
    resolution: float
    origin: tuple[float, ...]

    @classmethod
    def of(cls, grid: Grid) -> "Occupancy":
        """Blocked cells are occupied, and the rest are free."""
        return cls(grid.blocked * np.int8(OCCUPIED), grid.resolution, grid.origin)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Occupancy)
            and (self.resolution, self.origin) == (other.resolution, other.origin)
            and np.array_equal(self.cells, other.cells)
        )

    __hash__ = None  # type: ignore[assignment]

    def grid(self, threshold: int = BLOCKED_FROM, allow_unknown: bool = False) -> Grid:
        """Cells are blocked from the threshold up."""
        # Read as unsigned, negative values lie above every threshold.
        cells = self.cells if allow_unknown else self.cells.view(np.uint8)
        return Grid(cells >= threshold, self.resolution, self.origin)

    def patched(self, column: int, row: int, values: NDArray[np.int8]) -> "Occupancy":
        """A copy with `values` [rows, columns] written from that cell on."""
        (height, width), (rows, columns) = self.cells.shape, values.shape
        if not (0 <= column <= width - columns and 0 <= row <= height - rows):
            raise InvalidInput(
                f"an update of {columns} x {rows} cells at ({column}, {row}) does not fit "
                f"the map of {width} x {height}"
            )
        cells = self.cells.copy()
        cells[row : row + rows, column : column + columns] = values
        return replace(self, cells=cells)
