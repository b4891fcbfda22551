"""The CPU engine: all scores, the noise and the move of a waypoint in one compiled pass."""

import numpy as np

from tfdp_ros.diffusion.engine import OBSTACLE_WEIGHT, PAD, SEPARATION_WEIGHT, Batch, Engine, Singles, Steps
from tfdp_ros.diffusion.scores import (
    Level,
    langevin,
    leashed,
    noise,
    obstacle_score,
    separation_score,
    smoothness_score,
    speed_score,
)
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import inline, kernel

_THREADED_FROM = 20_000  # waypoints; below, threads cost more per step than they save


def _run(batch: Batch, steps: Steps, moves: Singles, budget: Budget) -> Singles:
    count, total = len(batch.free) - 2 * PAD, len(steps.keys)
    if count < _THREADED_FROM:
        _advance(0, count, batch, steps, moves, 0, total)
    else:
        for step in range(total):
            budget.spread(_advance, count, 15, batch, steps, moves, step, step + 1)
    return moves[::-1] if total % 2 else moves


NUMBA = Engine("numba", _run)


@kernel
def _advance(
    first: int, stop: int, batch: Batch, steps: Steps, moves: Singles, begin: int, end: int
) -> None:
    """The halves of `moves` take turns: a waypoint overwrites only its own older position."""
    for step in range(begin, end):
        row = steps.levels[step]
        level = Level(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7])
        now, last = moves[step % 2], moves[1 - step % 2]
        for index in range(first + PAD, stop + PAD):
            if batch.free[index]:
                _move_waypoint(batch, level, steps.keys[step], now, last, index)


@inline
def _move_waypoint(batch: Batch, level: Level, key: int, now: Singles, last: Singles, index: int) -> None:
    along_x, along_y = _strides(batch, now, 0, index), _strides(batch, now, 1, index)
    bends_before, bends_after = batch.bends[index - 1], batch.bends[index + 1]
    x, y = speed_score(along_x[1], along_y[1], along_x[2], along_y[2], batch.limit[index], level)
    x += smoothness_score(along_x[0], along_x[1], along_x[2], along_x[3], bends_before, bends_after, level)
    y += smoothness_score(along_y[0], along_y[1], along_y[2], along_y[3], bends_before, bends_after, level)
    for end in range(2):
        push_x, push_y = _pushes(batch, level, now, index, end)
        x, y = x + push_x, y + push_y
    (shake_x, shake_y), radius = noise(batch.keys[index], key), batch.radius[index]
    x = langevin(now[0, index], last[0, index], x, shake_x, radius, level)
    y = langevin(now[1, index], last[1, index], y, shake_y, radius, level)
    last[0, index], last[1, index] = leashed(x, y, radius, level)


@inline
def _strides(batch: Batch, now: Singles, axis: int, index: int) -> tuple[float, float, float, float]:
    strides = batch.strides
    return (
        strides[axis, index - 2] + now[axis, index - 1] - now[axis, index - 2],
        strides[axis, index - 1] + now[axis, index] - now[axis, index - 1],
        strides[axis, index] + now[axis, index + 1] - now[axis, index],
        strides[axis, index + 1] + now[axis, index + 2] - now[axis, index + 1],
    )


@inline
def _pushes(batch: Batch, level: Level, now: Singles, index: int, end: int) -> tuple[float, float]:
    """From the contacts of the step that begins (`end` 0) or ends (1) at a waypoint."""
    walls, robots, step = batch.contacts.walls, batch.contacts.robots, index - PAD - end
    x, y = now[0, index], now[1, index]
    total_x = total_y = np.float32(0)
    for slot in range(walls.count[step]):
        wall = walls.contacts[slot, step]
        gap = wall.tail if end else wall.head
        push_x, push_y = obstacle_score(x, y, wall.x, wall.y, gap, level.sigma * wall.size)
        total_x, total_y = total_x + OBSTACLE_WEIGHT * push_x, total_y + OBSTACLE_WEIGHT * push_y
    for slot in range(robots.count[step]):
        robot = robots.contacts[slot, step]
        gap, other = robot.tail if end else robot.head, robot.other + PAD + end
        push_x, push_y = separation_score(
            x, y, now[0, other], now[1, other], robot.x, robot.y, gap, level.sigma * robot.size
        )
        total_x, total_y = total_x + SEPARATION_WEIGHT * push_x, total_y + SEPARATION_WEIGHT * push_y
    return total_x, total_y  # type: ignore[return-value]
