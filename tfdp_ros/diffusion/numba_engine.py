"""The CPU engine. A step is one pass over the contacts, then one over 16 waypoints at a time."""

from typing import Any

import numpy as np

from tfdp_ros.diffusion.engine import (
    BENDS,
    GIVE,
    LEASH,
    LIMIT,
    PAD,
    SIZE,
    STRIDE_X,
    STRIDE_Y,
    Batch,
    Engine,
    Singles,
    Steps,
)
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
from tfdp_ros.runtime.jit import inline, kernel
from tfdp_ros.runtime.lanes import WIDTH, load, store

_WINDOW = 3_000  # waypoints that stay in a core's own cache for a whole round


def _run(batch: Batch, steps: Steps, moves: Singles) -> Singles:
    _advance(batch, steps, moves, np.zeros(moves.shape[1:], np.float32))
    return moves[::-1] if len(steps.keys) % 2 else moves


NUMBA = Engine("numba", _run, _WINDOW)


@kernel
def _advance(batch: Batch, steps: Steps, moves: Singles, pushes: Singles) -> None:
    """The halves of `moves` take turns: a waypoint overwrites only its own older position."""
    for step in range(len(steps.keys)):
        row = steps.levels[step]
        level = Level(row[0], row[1], row[2], row[3], row[4], row[5], row[6])
        now, last = moves[step % 2], moves[1 - step % 2]
        _add_pushes(batch, level, now, pushes)
        for index in range(PAD, len(batch.keys) - PAD, WIDTH):
            _move_waypoints(batch, level, steps.keys[step], now, last, pushes, index)


@inline
def _add_pushes(batch: Batch, level: Level, now: Singles, pushes: Singles) -> None:
    """Indices are unsigned, which spares the test for one that counts from the end."""
    x, y, push_x, push_y = now[0], now[1], pushes[0], pushes[1]
    for number in range(len(batch.obstacles)):
        line = batch.obstacles[number]
        sigma, weight, normal_x, normal_y = level.sigma * line.size, line.weight, line.x, line.y
        for end in range(2):
            own, gap = np.uint32(line.index + end), line.tail if end else line.head
            along_x, along_y = obstacle_score(x[own], y[own], normal_x, normal_y, gap, sigma)
            push_x[own] += weight * along_x
            push_y[own] += weight * along_y
    for number in range(len(batch.pairs)):
        line = batch.pairs[number]
        sigma, weight, normal_x, normal_y = level.sigma * line.size, line.weight, line.x, line.y
        for end in range(2):
            own, other = np.uint32(line.index + end), np.uint32(line.other + end)
            gap = line.tail if end else line.head
            along_x, along_y = separation_score(
                x[own], y[own], x[other], y[other], normal_x, normal_y, gap, sigma
            )
            along_x, along_y = weight * along_x, weight * along_y
            push_x[own] += along_x
            push_y[own] += along_y
            push_x[other] -= along_x
            push_y[other] -= along_y


@inline
def _move_waypoints(
    batch: Batch, level: Level, key: int, now: Singles, last: Singles, pushes: Singles, index: int
) -> None:
    rows = batch.waypoints
    xs, ys = _strides(rows[STRIDE_X], now[0], index), _strides(rows[STRIDE_Y], now[1], index)
    bends_before, bends_after = load(rows[BENDS], index - 1), load(rows[BENDS], index + 1)
    x, y = speed_score(xs[1], ys[1], xs[2], ys[2], load(rows[LIMIT], index), level)
    x = x + smoothness_score(xs[0], xs[1], xs[2], xs[3], bends_before, bends_after, level)
    y = y + smoothness_score(ys[0], ys[1], ys[2], ys[3], bends_before, bends_after, level)
    give = load(rows[GIVE], index)
    x, y = x + give * load(pushes[0], index), y + give * load(pushes[1], index)
    (shake_x, shake_y), size = noise(load(batch.keys, index), key), load(rows[SIZE], index)
    x = langevin(load(now[0], index), load(last[0], index), x, shake_x, size, level)
    y = langevin(load(now[1], index), load(last[1], index), y, shake_y, size, level)
    x, y = leashed(x, y, load(rows[LEASH], index))
    store(last[0], index, x)
    store(last[1], index, y)
    store(pushes[0], index, 0.0)
    store(pushes[1], index, 0.0)


@inline
def _strides(strides: Singles, now: Singles, index: int) -> tuple[Any, Any, Any, Any]:
    """Along one axis, the two steps before each waypoint and the two after it."""
    return (
        load(strides, index - 2) + load(now, index - 1) - load(now, index - 2),
        load(strides, index - 1) + load(now, index) - load(now, index - 1),
        load(strides, index) + load(now, index + 1) - load(now, index),
        load(strides, index + 1) + load(now, index + 2) - load(now, index + 1),
    )
