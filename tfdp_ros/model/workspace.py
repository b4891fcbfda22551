"""Where robots may be: bounds, an occupancy grid and solid shapes."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model import checks
from tfdp_ros.model.checks import Floats
from tfdp_ros.model.errors import InvalidInput

MAX_CELLS = 100_000_000
MAX_OBSTACLES = 100_000
MAX_POLYGON_POINTS = 1_000_000  # of all polygons together


@dataclass(frozen=True)
class Circle:
    """A solid disc."""

    center: tuple[float, ...]
    radius: float

    def __post_init__(self) -> None:
        checks.settle(
            self,
            center=checks.numbers("center of a circle", self.center, 2),
            radius=checks.positive("radius of a circle", self.radius),
        )


@dataclass(frozen=True)
class Box:
    """A solid rectangle with full side lengths `size`, turned by `yaw` about its centre."""

    center: tuple[float, ...]
    size: tuple[float, ...]
    yaw: float = 0.0

    def __post_init__(self) -> None:
        sides = checks.numbers("size of a box", self.size, 2)
        checks.settle(
            self,
            center=checks.numbers("center of a box", self.center, 2),
            size=tuple([checks.positive("size of a box", side) for side in sides]),
            yaw=checks.number("yaw of a box", self.yaw),
        )

    @property
    def points(self) -> tuple[tuple[float, ...], ...]:
        """The four corners, anticlockwise."""
        (x, y), (width, height) = self.center, self.size
        cos, sin = math.cos(self.yaw) / 2, math.sin(self.yaw) / 2
        signed = (-width, -height), (width, -height), (width, height), (-width, height)
        return tuple([(x + u * cos - v * sin, y + u * sin + v * cos) for u, v in signed])


@dataclass(frozen=True)
class Polygon:
    """A solid polygon, which may be concave. The last point joins the first."""

    points: tuple[tuple[float, ...], ...]

    def __post_init__(self) -> None:
        points = checks.array("points of a polygon", self.points, 2)
        if len(points) < 3:
            raise InvalidInput(f"a polygon needs at least 3 points, not {len(points)}")
        checks.settle(self, points=tuple(map(tuple, points.tolist())))


Obstacle = Circle | Box | Polygon


def check_grid_size(width: int, height: int) -> None:
    """Refuse an empty or oversized grid. Readers call this before they allocate one."""
    if width < 1 or height < 1:
        raise InvalidInput(f"a map needs at least one cell, not {width} x {height}")
    if width * height > MAX_CELLS:
        raise InvalidInput(f"a map may have {MAX_CELLS:,} cells, not {width} x {height}")


def check_obstacle_count(obstacles: int, polygon_points: int) -> None:
    """Refuse too many shapes. Readers call this before they build any."""
    if obstacles > MAX_OBSTACLES:
        raise InvalidInput(f"there may be {MAX_OBSTACLES:,} obstacles, not {obstacles:,}")
    if polygon_points > MAX_POLYGON_POINTS:
        raise InvalidInput(
            f"polygons may have {MAX_POLYGON_POINTS:,} points in all, not {polygon_points:,}"
        )


@dataclass(frozen=True, eq=False)
class Grid:
    """Solid square cells. Everything outside the grid is blocked. Grids compare by content."""

    blocked: NDArray[np.bool_]  # [row, column]; row 0 lies at the origin, and columns run along x
    resolution: float  # the side of a cell
    origin: tuple[float, ...] = (0.0, 0.0, 0.0)  # x, y and yaw of the outer corner of cell (0, 0)

    def __post_init__(self) -> None:
        cells = self.blocked
        if not isinstance(cells, np.ndarray) or cells.dtype != np.bool_ or cells.ndim != 2:
            raise InvalidInput("the cells of a map must be a 2-D array of booleans")
        check_grid_size(cells.shape[1], cells.shape[0])
        blocked = np.array(cells, order="C")
        blocked.flags.writeable = False
        checks.settle(
            self,
            blocked=blocked,
            resolution=checks.positive("resolution of the map", self.resolution),
            origin=checks.numbers("origin of the map", self.origin, 3),
        )

    @cached_property
    def _content(self) -> tuple[object, ...]:
        digest = hashlib.sha256(np.packbits(self.blocked).data).digest()
        return digest, self.blocked.shape, self.resolution, self.origin

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Grid) and self._content == other._content

    def __hash__(self) -> int:
        return hash(self._content)

    @property
    def corners(self) -> Floats:
        """The outline [4, 2], anticlockwise from the origin."""
        x, y, yaw = self.origin
        height, width = np.multiply(self.blocked.shape, self.resolution)
        turn = np.array([[math.cos(yaw), math.sin(yaw)], [-math.sin(yaw), math.cos(yaw)]])
        return np.array([[0, 0], [width, 0], [width, height], [0, height]]) @ turn + [x, y]


@dataclass(frozen=True)
class Workspace:
    """The static scene. It needs bounds, a grid or both. Workspaces compare by content."""

    bounds: tuple[float, ...] | None = None  # xmin, ymin, xmax, ymax
    grid: Grid | None = None
    obstacles: tuple[Obstacle, ...] = ()

    def __post_init__(self) -> None:
        if self.bounds is None and self.grid is None:
            raise InvalidInput("a workspace needs bounds or a map")
        if self.grid is not None and not isinstance(self.grid, Grid):
            raise InvalidInput(f"the map must be a Grid, not {type(self.grid).__name__}")
        if self.bounds is not None:
            xmin, ymin, xmax, ymax = bounds = checks.numbers("bounds", self.bounds, 4)
            if xmin >= xmax or ymin >= ymax:
                raise InvalidInput(f"bounds need xmin < xmax and ymin < ymax, not {list(bounds)}")
            checks.settle(self, bounds=bounds)
        checks.settle(self, obstacles=tuple(self.obstacles))
        polygon_points = 0
        for obstacle in self.obstacles:
            if isinstance(obstacle, Polygon):
                polygon_points += len(obstacle.points)
            elif not isinstance(obstacle, (Circle, Box)):
                kind = type(obstacle).__name__
                raise InvalidInput(f"an obstacle must be a Circle, Box or Polygon, not {kind}")
        check_obstacle_count(len(self.obstacles), polygon_points)
