"""The four scores of TFDP, the noise and the Langevin step, written once for both engines.

Each function takes scalars or lanes under Numba, and tensors under PyTorch, so it may use
only arithmetic and the primitives at the top. A score here is the displacement that it asks for:
minus the gradient of its energy, which is the paper's score times sigma squared.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from tfdp_ros.runtime import lanes
from tfdp_ros.runtime.hashing import scramble
from tfdp_ros.runtime.jit import inline

Value = Any
_ZERO, _HALF, _ONE, _TINY = np.float32(0), np.float32(0.5), np.float32(1), np.float32(1e-30)
_BYTES_MEAN, _BYTES_SCALE = np.float32(510), np.float32(1 / math.sqrt(4 * (256**2 - 1) / 12))


class Level(NamedTuple):
    """The settings of one Langevin step. Lengths are in robot radii."""

    sigma: Value
    jitter: Value  # the noise over sigma: sqrt(2 * rate * temperature)
    kinetic: Value  # the weight of first differences
    bending: Value  # the weight of second differences
    speed: Value  # the weight of the speed limit
    rate: Value  # the paper's eta
    momentum: Value  # the share of its last move that a waypoint repeats


def positive(x: Value) -> Value:
    return x.clip(min=0)


def root(x: Value) -> Value:
    return x.sqrt()


def single(x: Value) -> Value:
    return x.float()


_INLINED = {"forceinline": True, "fastmath": {"nnan", "nsz"}}


@overload(positive, _INLINED, strict=False)
def _positive(x: Value) -> Any:
    greater = lanes.maximum if isinstance(x, lanes.Lanes) else max
    return lambda x: greater(x, _ZERO)


@overload(root, _INLINED, strict=False)
def _root(x: Value) -> Any:
    square_root = lanes.square_root if isinstance(x, lanes.Lanes) else math.sqrt
    return lambda x: square_root(x)  # noqa: PLW0108


@overload(single, _INLINED, strict=False)
def _single(x: Value) -> Any:
    convert = lanes.as_floats if isinstance(x, lanes.Lanes) else np.float32
    return lambda x: convert(x)  # noqa: PLW0108


@inline
def psi(depth: Value, sigma: Value) -> Value:
    """The paper's push out of a constraint, for a point `depth` into it (negative outside)."""
    inside = positive(depth)
    ramp = positive(depth - inside + sigma)
    return inside + ramp * ramp * _HALF / sigma


@inline
def obstacle_score(
    x: Value, y: Value, normal_x: Value, normal_y: Value, gap: Value, sigma: Value
) -> tuple[Value, Value]:
    """For a waypoint that has moved by (x, y) since it was `gap` clear of a wall's tangent."""
    push = psi(-(gap + normal_x * x + normal_y * y), sigma)
    return normal_x * push, normal_y * push


@inline
def separation_score(
    x: Value,
    y: Value,
    other_x: Value,
    other_y: Value,
    normal_x: Value,
    normal_y: Value,
    gap: Value,
    sigma: Value,
) -> tuple[Value, Value]:
    """Another robot is an obstacle that has moved too."""
    return obstacle_score(x - other_x, y - other_y, normal_x, normal_y, gap, sigma)


@inline
def smoothness_score(
    earlier: Value,
    before: Value,
    after: Value,
    later: Value,
    bends_before: Value,
    bends_after: Value,
    level: Level,
) -> Value:
    """Along one axis, from the two steps before a waypoint and the two after it.

    `bends_before` is 0 if the previous waypoint is an end, where no bend is counted, and else 1.
    """
    bend = after - before
    bending = bend + bend - bends_before * (before - earlier) - bends_after * (later - after)
    return level.kinetic * bend + level.bending * bending


@inline
def excess(x: Value, y: Value, limit: Value) -> Value:
    """The share of the vector (x, y) that lies beyond the length `limit`."""
    return positive(_ONE - limit / root(x * x + y * y + _TINY))


@inline
def speed_score(
    before_x: Value, before_y: Value, after_x: Value, after_y: Value, limit: Value, level: Level
) -> tuple[Value, Value]:
    """From the steps into and out of a waypoint, each of which may be `limit` long."""
    back = level.speed * excess(before_x, before_y, limit)
    forth = level.speed * excess(after_x, after_y, limit)
    return after_x * forth - before_x * back, after_y * forth - before_y * back


@inline
def _bell(word: Value) -> Value:
    """The sum of four random bytes, which is close to normal, at mean 0 and variance 1."""
    total = (word & 255) + ((word >> 8) & 255) + ((word >> 16) & 255) + (word >> 24)
    return (single(total) - _BYTES_MEAN) * _BYTES_SCALE


@inline
def noise(waypoint_key: Value, step_key: Value) -> tuple[Value, Value]:
    """Depends on nothing but the two keys, so no order of work can change it."""
    word = scramble(waypoint_key + step_key)
    return _bell(word), _bell(scramble(word + step_key))


@inline
def langevin(
    now: Value, last: Value, score: Value, shake: Value, size: Value, level: Level
) -> Value:
    """The next position along one axis, given the total score and a unit of noise."""
    drift = level.rate * score + level.momentum * (now - last)
    return now + drift + shake * level.jitter * level.sigma * size


@inline
def leashed(x: Value, y: Value, leash: Value) -> tuple[Value, Value]:
    """The move (x, y), cut to the length `leash`."""
    keep = _ONE - excess(x, y, leash)
    return x * keep, y * keep
