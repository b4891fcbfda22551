"""Maps at the scale of real floors: a cluttered hall, and a warehouse as an occupancy grid."""

import numpy as np
from numpy.random import RandomState

from tfdp_ros.bench import placement
from tfdp_ros.bench.placement import Shape, block, trip_between
from tfdp_ros.model import Box, Circle, Grid, Problem, Workspace

_HALL = (0.0, 0.0, 100.0, 100.0)
_WAREHOUSE = (0.0, 0.0, 30.0, 20.0)
_RESOLUTION = 0.05
_WALL = 0.2
_RACK_BANKS = (8.5, 19.0)  # where each begins along x; the loading bay comes before them
_VEHICLES = np.array([[0.2, 1.2], [0.3, 1.0], [0.4, 0.7]])  # radius and speed: small is fast


def large(seed: int = 0, robots: int = 300) -> Problem:
    """A hall of 100 x 100 m with 50 circles and 50 boxes, for robots of 0.5 m radius."""
    rng, radius = RandomState(seed), 0.5
    shapes: list[Shape] = [Circle((0, 0), size) for size in rng.uniform(0.8, 2.8, 50).round(1)]
    shapes += [Box((0, 0), tuple(size)) for size in rng.uniform(1.5, 6.0, (50, 2)).round(1)]
    obstacles = placement.scatter(rng, shapes, _HALL, gap=3 * radius)
    spots = placement.free_spots(_HALL, obstacles, pitch=2.0, radius=1.5 * radius)
    starts, goals = placement.draw_tasks(rng, spots, robots, trip_between(10.0))
    return Problem.from_arrays(Workspace(_HALL, obstacles=obstacles), starts, goals, radius, 1.0)


def yard(seed: int = 0, robots: int = 1_000) -> Problem:
    """A square that grows with the fleet: 3 robots of 0.5 m radius and an obstacle to 100 m²."""
    rng, radius, plot = RandomState(seed), 0.5, 10.0
    side = plot * max(2, round((robots / 3) ** 0.5))
    bounds = (0.0, 0.0, side, side)
    middles = placement.cell_centers(bounds, plot).reshape(-1, 2)
    centers, sizes = middles + rng.uniform(-2, 2, middles.shape), rng.uniform(1.5, 4, middles.shape)
    obstacles = tuple(
        Box(center, size) if index % 2 else Circle(center, size[0] / 2)
        for index, (center, size) in enumerate(zip(centers, sizes, strict=True))
    )
    spots = placement.free_spots(bounds, obstacles, pitch=2.0, radius=1.5 * radius)
    starts, goals = (rng.permutation(spots)[:robots] for _ in range(2))
    return Problem.from_arrays(Workspace(bounds, obstacles=obstacles), starts, goals, radius, 1.0)


def warehouse(seed: int = 0, robots: int = 20) -> Problem:
    """A floor of 30 x 20 m with racks, aisles and a loading bay, for three kinds of robot."""
    rng = RandomState(seed)
    shapes = [*_walls(), *_racks(rng), *_loading_bay(rng)]
    centers = placement.cell_centers(_WAREHOUSE, _RESOLUTION)
    blocked = placement.clearance(centers.reshape(-1, 2), shapes) <= placement.ROUNDING
    grid = Grid(blocked.reshape(centers.shape[:2]), _RESOLUTION)
    spots = placement.free_spots(_WAREHOUSE, shapes, 1.0, _VEHICLES[:, 0].max() + 2 * _RESOLUTION)
    starts, goals = placement.draw_tasks(rng, spots, robots, trip_between(8.0))
    radii, speeds = _VEHICLES[np.arange(robots) % len(_VEHICLES)].T
    return Problem.from_arrays(Workspace(grid=grid), starts, goals, radii, speeds)


def _walls() -> list[Shape]:
    _, _, width, height = _WAREHOUSE
    return [
        block(0, 0, width, _WALL),
        block(0, height - _WALL, width, height),
        block(0, 0, _WALL, height),
        block(width - _WALL, 0, width, height),
    ]


def _racks(rng: RandomState) -> list[Shape]:
    """Two banks of five racks. The aisles are at least 2 m wide, so any two robots can pass."""
    return [
        block(left, y - 0.5, left + rng.choice([7.0, 8.0]), y + 0.5)
        for left in _RACK_BANKS
        for y in (3.5, 6.5, 9.5, 13.5, 16.5)
    ]


def _loading_bay(rng: RandomState) -> tuple[Shape, ...]:
    pallets = [Box((0, 0), (1.2, 0.8))] * 3 + [Box((0, 0), (0.8, 1.2))] * 3
    drums = [Circle((0, 0), 0.3)] * 3
    bay = _WALL, _WALL, _RACK_BANKS[0], _WAREHOUSE[3] - _WALL
    return placement.scatter(rng, [*pallets, *drums], bay, gap=1.4)
