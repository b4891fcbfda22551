"""Every robot's waypoints on the fleet's common clock, in one flat array."""

from typing import NamedTuple

import numpy as np

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import inline, kernel
from tfdp_ros.search.schedule import Guess
from tfdp_ros.world.bodies import radius_on
from tfdp_ros.world.fleet import Fleet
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
    bulge: Floats  # [robots]: how far its prefix strays from the steps that stand for it
    bodies: Records

    @property
    def tracks(self) -> Tracks:
        return Tracks(self.first, self.ticks, self.points)


def sample_chain(fleet: Fleet, guess: Guess) -> Chain:
    """The first guess, exactly, as waypoints."""
    count, tracks = len(fleet.bodies), guess.tracks
    first = np.zeros(count + 1, np.int64)
    np.cumsum(np.ceil(tracks.times[tracks.first[1:] - 1]).astype(np.int64) + 2, out=first[1:])
    departure = first[:-1] + np.ceil(fleet.bodies["committed"] / guess.tick).astype(np.int64)
    ticks, points = np.empty(first[-1]), np.empty(first[-1], np.complex128)
    chain = Chain(guess.tick, first, ticks, points, departure, np.zeros(count), fleet.slim_bodies)
    _sample(tracks, chain)
    return chain


@kernel
def _sample(tracks: Tracks, chain: Chain) -> None:
    for robot in range(len(chain.bodies)):
        sample, last, first = tracks.first[robot], tracks.first[robot + 1] - 1, chain.first[robot]
        for tick in range(chain.first[robot + 1] - first):
            passed = sample
            while sample < last and tracks.times[sample + 1] <= tick:
                sample += 1
            point = point_at(tracks, sample, last, float(tick))
            chain.ticks[first + tick], chain.points[first + tick] = tick, point
            for corner in range(passed + 1, sample + 1):
                step = point - chain.points[first + tick - 1]
                stray = tracks.points[corner] - point + step * (tick - tracks.times[corner])
                chain.bulge[robot] = max(chain.bulge[robot], norm(stray))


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
    body = chain.bodies[robot]
    if step < chain.departure[robot]:
        return float(body.radius + body.margin + chain.bulge[robot])
    return radius_on(body, chain.points[step], chain.points[step + 1])
