"""A stretch of time that is denoised by itself, between waypoints that are held still.

Windows share nothing that moves, so they run on any threads in any order with the same result.
Their borders shift from round to round.
"""

import math
from typing import NamedTuple

import numpy as np

from tfdp_ros.diffusion.chain import Chain, arrival_of
from tfdp_ros.diffusion.engine import (
    BENDS,
    GIVE,
    GROWTH,
    LEASH,
    LIMIT,
    PAD,
    SIZE,
    STRIDE_X,
    STRIDE_Y,
    Batch,
    Singles,
)
from tfdp_ros.runtime.hashing import scramble
from tfdp_ros.runtime.jit import inline, routine
from tfdp_ros.world.bodies import growth_near, is_tapered
from tfdp_ros.world.geometry import Indices, norm

SLAB = 8  # ticks; windows begin and end on multiples of this
_SHORTEST = 4  # slabs
_ROUNDING = 1e-6  # of a move in float32


class Window(NamedTuple):
    begin: int  # ticks
    end: int
    leash: float  # radii by which a waypoint may move


def borders(chain: Chain, size: int, shift: float) -> list[int]:
    """Ticks that cut a chain into windows of about `size` waypoints, moved on by `shift` of one."""
    slabs = chain.duration // SLAB + 1
    if len(chain.points) < size or slabs < 2 * _SHORTEST:
        return [0, slabs * SLAB]
    moving = np.bincount(np.diff(chain.first)[chain.has_free_steps] // SLAB, minlength=slabs)
    found, since, load = [0], shift * _SHORTEST, shift * size
    for slab, robots in enumerate(np.cumsum(moving[::-1])[::-1][: slabs - 1].tolist(), start=1):
        since, load = since + 1, load + SLAB * robots
        if since >= _SHORTEST and load >= size:
            found.append(slab * SLAB)
            since = load = 0
    return [*found, slabs * SLAB]


@inline
def waypoints_in(chain: Chain, robot: int, window: Window) -> range:
    """Those that may move, and the fixed ones that their scores read."""
    first = chain.first[robot] + window.begin
    first = max(first, chain.departure[robot] - 1)
    last = min(arrival_of(chain, robot), chain.first[robot] + window.end + 1)
    return range(first, last + 1 if last > max(first, chain.departure[robot]) + 1 else first)


@routine
def lay_out(chain: Chain, window: Window, offsets: Indices) -> int:
    """Set what to add to each robot's waypoints for their index in a batch. Returns their count."""
    count = 0
    for robot in range(len(offsets)):
        waypoints = waypoints_in(chain, robot, window)
        offsets[robot] = PAD + count - waypoints.start
        count += len(waypoints)
    return count


@routine
def describe(chain: Chain, window: Window, offsets: Indices, batch: Batch) -> None:
    """Fill in the waypoints of a batch that is all zeros."""
    rows = batch.waypoints
    for robot in range(len(offsets)):
        body, waypoints = chain.bodies[robot], waypoints_in(chain, robot, window)
        first, key, leash = chain.first[robot], scramble(robot), window.leash * body.radius
        # A slow robot's waypoints lie close together, so less tension holds them in line.
        limit = body.speed * chain.tick
        size = min(limit, body.radius)
        give = (size / body.radius) ** 2
        size = min(size, 3.0 * body.accel * chain.tick**2)  # or it would brake for its own noise
        fixed_to = max(chain.departure[robot], first + window.begin + (window.begin > 0))
        fixed_from = min(arrival_of(chain, robot), first + window.end)
        for waypoint in waypoints:
            index, point = np.uint64(waypoint + offsets[robot]), chain.points[waypoint]
            is_last = waypoint == waypoints.stop - 1
            stride = 0j if is_last else chain.points[waypoint + 1] - point
            rows[STRIDE_X, index], rows[STRIDE_Y, index] = stride.real, stride.imag
            rows[LEASH, index] = leash if fixed_to < waypoint < fixed_from else 0.0
            rows[BENDS, index] = waypoint > waypoints.start and not is_last
            rows[SIZE, index], rows[GIVE, index], rows[LIMIT, index] = size, give, limit
            growth = growth_near(body, point, norm(stride) + leash) if is_tapered(body) else 0.0
            rows[GROWTH, index] = growth + _ROUNDING
            batch.keys[index] = scramble(key + waypoint - first)


@routine
def apply_moves(chain: Chain, window: Window, offsets: Indices, moves: Singles) -> float:
    """Move the waypoints of the chain. Returns the longest move, in radii."""
    longest = 0.0
    for robot in range(len(offsets)):
        for waypoint in waypoints_in(chain, robot, window):
            x, y = moves[0, waypoint + offsets[robot]], moves[1, waypoint + offsets[robot]]
            if x != 0.0 or y != 0.0:  # another thread may be reading a fixed one
                chain.points[waypoint] += complex(x, y)
                longest = max(longest, (x * x + y * y) / chain.bodies[robot].radius ** 2)
    return math.sqrt(longest)
