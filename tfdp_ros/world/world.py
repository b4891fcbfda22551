"""All that is derived from a workspace, cached by its content."""

import math
from functools import lru_cache

from tfdp_ros.model import Workspace
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.memory import Memory
from tfdp_ros.world.field import build_field
from tfdp_ros.world.roadmap import Roadmap, build_roadmap
from tfdp_ros.world.walls import build_walls, local_frame

_FIRST_CELLS = 100_000  # the coarsest lattice has at most this many, whatever the robots' size
_MOST_CELLS = 2_000_000
_ROADMAPS_KEPT = 4
_TABLE_BYTES_KEPT = 256 << 20


class World:
    """The walls of a workspace in a local frame, and roadmaps on demand."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.frame = local_frame(workspace)
        self.walls, self.low, self.high = build_walls(workspace, self.frame)
        self._roadmaps: dict[tuple[float, float, float], Roadmap] = {}
        self.tables = Memory(_TABLE_BYTES_KEPT)  # distances to goals, which the search fills in

    def spacings(self, wanted: float, most_cells: int) -> list[float]:
        """Lattice spacings to try, from about the `wanted` one to ever finer."""
        size, grid = self.high - self.low, self.workspace.grid
        area, cells = size.real * size.imag, min(most_cells, _FIRST_CELLS)
        spacing = max(wanted, math.sqrt(area / cells), abs(size) / cells)
        if grid is not None and spacing < 1.5 * grid.resolution:  # keep nodes on the cells' centres
            aligned = grid.resolution / max(1, math.floor(grid.resolution / spacing))
            spacing = aligned if area / aligned**2 <= 1.5 * most_cells else spacing
        most = min(most_cells, _MOST_CELLS)
        finer = [spacing / factor for factor in (2, 4, 8)]
        return [spacing] + [each for each in finer if area / each**2 <= most]

    def roadmap(self, spacing: float, smallest: float, largest: float, budget: Budget) -> Roadmap:
        """The roadmap for robots with radii from `smallest` to `largest`."""
        key, kept = (spacing, smallest, largest), self._roadmaps
        if key in kept:
            return kept[key]
        reach = 2 * largest + 1.5 * spacing
        field = build_field(self.walls, self.low, self.high, spacing, reach, budget)
        built = build_roadmap(self.walls, field, self.workspace.grid, smallest, largest, budget)
        # Replaced whole, because another thread may be reading it.
        self._roadmaps = dict([*kept.items(), (key, built)][-_ROADMAPS_KEPT:])
        return built


@lru_cache(maxsize=2)
def world_of(workspace: Workspace) -> World:
    """The cached world of a workspace."""
    return World(workspace)
