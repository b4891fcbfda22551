"""Where a robot on a fixed path can be one sample later, and how it can come to rest.

A place on a path is counted in waypoints of the chain: 7.5 is halfway along step 7. With samples
at equal intervals, the acceleration limit says that each sample lies within a circle round the
point that the robot would coast to.
"""

import math
from typing import NamedTuple

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import inline
from tfdp_ros.world.geometry import Points, Record, dot, norm, record_type

DRIVER = record_type(
    stride="f8",  # the longest move in one interval
    change="f8",  # the most by which a move may differ from the one before
    end="f8",  # its last place
    ahead="f8",  # how far its promised samples can be from where it is
    departure="i8",  # the sample from which it is free to move
    resting="i8",  # the sample from which it rests, unless it is given more
    nominal="i8",  # the waypoint that the retimed plan has reached
)


class Run(NamedTuple):
    """Samples of a motion."""

    places: Floats
    points: Points


@inline
def point_on(path: Points, place: float) -> complex:
    """A chain repeats each goal, so the waypoint after any place exists."""
    step = int(place)
    return complex(path[step] + (path[step + 1] - path[step]) * (place - step))


@inline
def _inside(a: complex, b: complex, center: complex, radius: float) -> tuple[float, float]:
    """The shares of the line through `a` and `b` between which it is within a circle."""
    run, offset = b - a, center - a
    rate, along, depth = dot(run, run), dot(run, offset), radius * radius - dot(offset, offset)
    if rate == 0.0:
        return (-math.inf, math.inf) if depth >= 0.0 else (math.inf, -math.inf)
    across = (run.real * offset.imag - run.imag * offset.real) ** 2
    if across > radius * radius * rate:
        return math.inf, -math.inf
    half = math.sqrt(radius * radius * rate - across)
    return (along - half) / rate, (along + half) / rate


@inline
def leaves_circle(
    path: Points, place: float, limit: float, center: complex, radius: float
) -> float:
    """The last place, up to `limit`, before the path leaves a circle that `place` is in."""
    step = int(place)
    while step < limit:
        share = _inside(path[step], path[step + 1], center, radius)[1]
        if share < 1.0:
            return max(place, min(step + share, limit))
        step += 1
    return max(place, limit)


@inline
def brake(path: Points, driver: Record, before: complex, run: Run) -> int:
    """Brake as hard as possible from the first sample of `run`, which follows the point `before`.

    Returns the sample at which the robot rests, or -1 if it would leave the path or overshoot.
    """
    for sample in range(len(run.places) - 1):
        place, point = run.places[sample], run.points[sample]
        if norm(point - before) <= driver.change:
            return sample
        coasting, step = point + (point - before), int(place)
        while True:
            if step >= driver.end:
                return -1
            enters, leaves = _inside(path[step], path[step + 1], coasting, driver.change)
            enters = max(enters, place - step, 0.0)
            if enters <= min(leaves, 1.0):
                break
            step += 1
            if norm(path[step] - point) > driver.stride:
                return -1
        run.places[sample + 1] = min(step + enters, driver.end)
        run.points[sample + 1], before = point_on(path, run.places[sample + 1]), point
        if norm(run.points[sample + 1] - point) > driver.stride:
            return -1
    return -1
