"""What the searches hand to the denoiser."""

from typing import NamedTuple

import numpy as np

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import builder
from tfdp_ros.world.field import Field
from tfdp_ros.world.geometry import Indices, Points
from tfdp_ros.world.tracks import Tracks


class Guess(NamedTuple):
    """A plan without contact in which every turn after a prefix falls on a tick."""

    tick: float  # seconds
    tracks: Tracks  # in ticks
    field: Field


def continued(before: Tracks, unit: float, after: Tracks, delay: float = 0.0) -> Tracks:
    """Each robot's samples in `before`, timed in `unit`, then its later ones in `after`.

    A wait at the very end is no part of a trip, and is left out.
    """
    return Tracks(*_continued(before, unit, after, delay))


@builder
def _continued(
    before: Tracks, unit: float, after: Tracks, delay: float
) -> tuple[Indices, Floats, Points]:
    most, size = len(before.times) + len(after.times), 0
    first = np.zeros(len(before.first), np.int64)
    times, points = np.empty(most, np.float64), np.empty(most, np.complex128)
    for robot in range(len(first) - 1):
        for sample in range(before.first[robot], before.first[robot + 1]):
            times[size], points[size] = before.times[sample] / unit, before.points[sample]
            size += 1
        moved = size
        for sample in range(after.first[robot], after.first[robot + 1]):
            if after.times[sample] + delay > times[size - 1]:
                times[size], points[size] = after.times[sample] + delay, after.points[sample]
                size += 1
                moved = size if points[size - 1] != points[size - 2] else moved
        size = first[robot + 1] = moved
    return first, times[:size], points[:size]
