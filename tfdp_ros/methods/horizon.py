"""The paper's form of a plan: every robot has the same number of waypoints, on one clock."""

import math
from typing import NamedTuple

import numpy as np

from tfdp_ros.model import Status
from tfdp_ros.model.checks import Floats
from tfdp_ros.motion.trajectories import Timed, finish
from tfdp_ros.search.refusal import NoPlan
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Points
from tfdp_ros.world.tracks import Tracks

_MOST_WAYPOINTS = 5_000_000
_SPEED_IN_HAND = 1 + 1e-6  # for rounding


class Horizon(NamedTuple):
    points: Points  # [robots, waypoints], in the local frame
    tick: float  # seconds; the speed limits allow the steps that can be driven in this time


def tick_of(fleet: Fleet) -> float:
    """The time in which the nimblest robot drives its radius, as the paper's do in a step."""
    return float((fleet.bodies["radius"] / fleet.bodies["speed"]).min())


def waypoints_for(fleet: Fleet, seconds: float, least: int) -> int:
    """How many each robot needs for a horizon of this length."""
    count, robots = max(least, math.ceil(seconds / tick_of(fleet)) + 1), len(fleet.bodies)
    if count * robots > _MOST_WAYPOINTS:
        reason = f"one horizon for all needs {count * robots:,} waypoints"
        raise NoPlan(Status.INVALID_REQUEST, [f"{reason}; the limit is {_MOST_WAYPOINTS:,}"])
    return count


def least_spans(fleet: Fleet, points: Points) -> Floats:
    """For each step, the seconds in which every robot can drive it."""
    spans: Floats = (abs(np.diff(points)) / fleet.bodies["speed"][:, None]).max(0)
    return spans * _SPEED_IN_HAND


def samples_of(fleet: Fleet, points: Points, spans: Floats) -> tuple[Tracks, Floats]:
    """Waypoints and the seconds between them, as tracks in the world's frame and headings."""
    robots, count = points.shape
    first, times = np.arange(robots) * count, np.tile(np.append(0.0, spans.cumsum()), robots)
    last = np.where(fleet.bodies["parked"], first, first + count - 1)
    return finish(fleet, Timed(first, last, times, points.ravel()), tick_of(fleet))
