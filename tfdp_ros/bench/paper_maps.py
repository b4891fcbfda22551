"""The paper's small maps, regenerated from their descriptions: 5 cm robots in a 2 m square.

The paper gives no geometry for Bottleneck and Standoff, so their wall and door are our own.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike

from tfdp_ros.bench import placement
from tfdp_ros.bench.placement import GoalRule, Mask, Shape, block, trip_between
from tfdp_ros.model import Box, Circle, Problem, Workspace
from tfdp_ros.model.checks import Floats

BOUNDS = (-1.0, -1.0, 1.0, 1.0)
RADIUS = 0.05
MAX_SPEED = 0.25  # the paper's one radius a step, at five steps a second
DOOR_WIDTH = 0.14  # one robot passes, two do not
_FLOOR_SCALE = 7.0


def basic(seed: int = 0, robots: int = 18) -> Problem:
    """Five circles and five squares, well apart."""
    rng = RandomState(seed)
    shapes = _circles_and_squares(rng, 5, share_small=0.4)
    obstacles = placement.scatter(rng, shapes, BOUNDS, gap=2 * RADIUS, spacing=0.4)
    return _on_cells(rng, obstacles, robots, trip_between(0.9, 1.1))


def dense(seed: int = 0, robots: int = 18) -> Problem:
    """Ten circles and ten squares, with gaps down to one robot's width."""
    rng = RandomState(seed)
    shapes = _circles_and_squares(rng, 10, share_small=0.6)
    obstacles = placement.scatter(rng, shapes, BOUNDS, gap=2 * RADIUS)
    return _on_cells(rng, obstacles, robots, trip_between(0.75, 1.25))


def room(seed: int = 0, robots: int = 18) -> Problem:
    """An off-centre cross makes four rooms with doors at the edge. Each robot goes next door."""
    rng = RandomState(seed)
    low = rng.choice([-0.4, -0.3, 0.0, 0.1], 2)
    high = low + rng.choice([0.3, 0.4], 2)
    west, east, south, north = 1 - rng.choice([0.2, 0.3], 4)
    bars = block(-west, low[1], east, high[1]), block(low[0], -south, high[0], north)
    crossing = (low + high) / 2 + 0.01  # off the cell centres, so that each is in one room

    def next_room(start: Floats, spots: Floats) -> Mask:
        return np.asarray(((spots > crossing) != (start > crossing)).sum(axis=1) == 1)

    return _on_cells(rng, bars, robots, trip_between(0.8, 1.2), next_room)


def shelf(seed: int = 0, robots: int = 18) -> Problem:
    """Two parallel shelves make three aisles. Each robot goes to the next aisle."""
    rng = RandomState(seed)
    middles = (-0.4, 0.4)
    shelves = [Box((0.0, y), (rng.choice([1.2, 1.4]), 0.4)) for y in middles]

    def next_aisle(start: Floats, spots: Floats) -> Mask:
        aisles_apart = np.digitize(spots[:, 1], middles) - np.digitize(start[1], middles)
        return np.asarray(np.abs(aisles_apart) == 1)

    return _on_cells(rng, shelves, robots, trip_between(0.8, 1.2), next_aisle)


def bottleneck(seed: int = 0, robots: int = 12) -> Problem:
    """Every robot passes the one door in a wall, from left to right."""
    return _through_door(seed, robots, opposed=False)


def standoff(seed: int = 0, robots: int = 12) -> Problem:
    """Bottleneck with every second task reversed, so that traffic meets in the door."""
    return _through_door(seed, robots, opposed=True)


def room_floor(seed: int = 0, robots: int = 18) -> Problem:
    """Room, 14 m wide, for robots of Nav2's default size and speed."""
    return _on_floor(room(seed, robots))


def standoff_floor(seed: int = 0, robots: int = 12) -> Problem:
    """Standoff likewise. Its door takes one robot with a margin of 0.1 m at a time."""
    return _on_floor(standoff(seed, robots))


def wall_with_door(width: float) -> tuple[Box, Box]:
    return block(-0.06, -1, 0.06, -width / 2), block(-0.06, width / 2, 0.06, 1)


def _on_floor(small: Problem) -> Problem:
    def scaled(values: ArrayLike) -> Any:
        return (_FLOOR_SCALE * np.array(values)).round(6).tolist()

    boxes = [each for each in small.workspace.obstacles if isinstance(each, Box)]
    obstacles = tuple(Box(scaled(each.center), scaled(each.size)) for each in boxes)
    starts, goals = scaled([[r.start for r in small.robots], [r.destination for r in small.robots]])
    return Problem.from_arrays(Workspace(scaled(BOUNDS), None, obstacles), starts, goals, 0.22, 0.5)


def _circles_and_squares(rng: RandomState, each: int, share_small: float) -> list[Shape]:
    radii, half_sides = np.where(rng.uniform(size=(2, each)) < share_small, 0.05, 0.1)
    circles: list[Shape] = [Circle((0, 0), radius) for radius in radii]
    return circles + [Box((0, 0), (2 * half, 2 * half)) for half in half_sides]


def _on_cells(rng: RandomState, shapes: Sequence[Shape], robots: int, *rules: GoalRule) -> Problem:
    spots = placement.free_spots(BOUNDS, shapes, 2 * RADIUS, RADIUS)
    return _problem(shapes, *placement.draw_tasks(rng, spots, robots, *rules))


def _through_door(seed: int, robots: int, opposed: bool) -> Problem:
    walls = wall_with_door(DOOR_WIDTH)
    # Ends keep away from the wall, so that a robot that has arrived cannot shut the door.
    spots = placement.free_spots(BOUNDS, walls, pitch=0.2, radius=0.2)

    def left_to_right(start: Floats, goals: Floats) -> Mask:
        return np.asarray((start[0] < 0) & (goals[:, 0] > 0))

    starts, goals = placement.draw_tasks(RandomState(seed), spots, robots, left_to_right)
    if opposed:
        starts[1::2], goals[1::2] = goals[1::2].copy(), starts[1::2].copy()
    return _problem(walls, starts, goals)


def _problem(shapes: Sequence[Shape], starts: Floats, goals: Floats) -> Problem:
    workspace = Workspace(BOUNDS, obstacles=tuple(shapes))
    return Problem.from_arrays(workspace, starts, goals, RADIUS, MAX_SPEED)
