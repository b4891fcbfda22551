"""Every robot's waypoints on the fleet's common clock, in one flat array."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import builder, inline
from tfdp_ros.world.bodies import radius_on
from tfdp_ros.world.geometry import Indices, Points, Records, norm
from tfdp_ros.world.tracks import Tracks, point_at


class Chain(NamedTuple):
    """Step `w` runs from waypoint `w` to `w + 1`.

    A robot's last waypoint repeats its goal, so that its last step stands for resting there.
    """

    tick: float  # seconds
    first: Indices  # [robots + 1]: each robot's first waypoint
    ticks: Floats  # [waypoints]: 0, 1, 2, ... for each robot
    points: Points  # [waypoints]
    departure: Indices  # [robots]: the waypoint from which it is no longer committed
    reaches: Floats  # [robots]: the radius of its committed steps, which none of its others exceeds
    bodies: Records
    duration: int  # the tick by which every free step has ended

    @property
    def tracks(self) -> Tracks:
        return Tracks(self.first, self.ticks, self.points)

    @property
    def has_free_steps(self) -> NDArray[np.bool_]:
        """By robot."""
        return self.first[1:] - self.departure > 2


def sample_chain(bodies: Records, tracks: Tracks, tick: float) -> Chain:
    """Tracks in ticks, as waypoints. After its prefix, a robot may turn only on a tick."""
    return Chain(tick, *_sampled(tracks, bodies, tick))


@builder
def _sampled(
    tracks: Tracks, bodies: Records, tick: float
) -> tuple[Indices, Floats, Points, Indices, Floats, Records, int]:
    count, duration = len(bodies), 0
    first, departure = np.zeros(count + 1, np.int64), np.empty(count, np.int64)
    for robot in range(count):
        trip = math.ceil(tracks.times[tracks.first[robot + 1] - 1])
        first[robot + 1] = first[robot] + trip + 2
        departure[robot] = first[robot] + math.ceil(bodies[robot].committed / tick)
        duration = max(duration, trip if departure[robot] < first[robot] + trip else 0)
    ticks, points = np.empty(first[-1], np.float64), np.empty(first[-1], np.complex128)
    reaches = np.empty(count, np.float64)
    _sample(tracks, Chain(tick, first, ticks, points, departure, reaches, bodies, duration))
    return first, ticks, points, departure, reaches, bodies, duration


@inline
def _sample(tracks: Tracks, chain: Chain) -> None:
    """A prefix may turn between ticks. Its steps are made wider by as much as it strays."""
    for robot in range(len(chain.bodies)):
        sample, last, first = tracks.first[robot], tracks.first[robot + 1] - 1, chain.first[robot]
        bulge = 0.0
        for tick in range(chain.first[robot + 1] - first):
            passed = sample
            while sample < last and tracks.times[sample + 1] <= tick:
                sample += 1
            point = point_at(tracks, sample, last, float(tick))
            chain.ticks[first + tick], chain.points[first + tick] = tick, point
            for corner in range(passed + 1, sample + 1):
                step = point - chain.points[first + tick - 1]
                stray = tracks.points[corner] - point + step * (tick - tracks.times[corner])
                bulge = max(bulge, norm(stray))
        chain.reaches[robot] = chain.bodies[robot].radius + chain.bodies[robot].margin + bulge


@inline
def arrival_of(chain: Chain, robot: int) -> int:
    """The waypoint at which a robot reaches its goal for good."""
    return int(chain.first[robot + 1] - 2)


@inline
def step_at(chain: Chain, robot: int, tick: int) -> int:
    return int(min(chain.first[robot] + tick, arrival_of(chain, robot)))


@inline
def is_free(chain: Chain, robot: int, step: int) -> bool:
    """Whether the planner decides this step: it is neither committed nor the final rest."""
    return bool(chain.departure[robot] <= step < arrival_of(chain, robot))


@inline
def step_radius(chain: Chain, robot: int, step: int) -> float:
    if step < chain.departure[robot]:
        return float(chain.reaches[robot])
    return radius_on(chain.bodies[robot], chain.points[step], chain.points[step + 1])
