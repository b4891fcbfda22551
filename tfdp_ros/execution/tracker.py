"""Where each robot is on its route, from noisy poses."""

import math

import numpy as np

from tfdp_ros.execution.route import Route
from tfdp_ros.execution.stretches import Stretches
from tfdp_ros.model.checks import Floats
from tfdp_ros.world.geometry import Points


class Tracker:
    """Smooths the distance along the route and the offset from it, each by itself.

    Smoothing positions would move them to the inside of every bend.
    """

    def __init__(self, robots: int, smoothing: float) -> None:
        self.heard = np.zeros(robots, np.bool_)  # whether its last pose can be used
        self.known = np.zeros(robots, np.bool_)  # whether it has ever had one
        self.places = np.zeros(robots, np.complex128)  # smoothed, so right only at rest
        self.headings = np.zeros(robots)
        self.along = np.zeros(robots)  # lags behind a moving robot, which is the safe side
        self._offsets = np.zeros(robots, np.complex128)
        self._stretches = Stretches(robots)
        self._smoothing, self._time = smoothing, -math.inf

    def begin(self, robot: int, route: Route) -> None:
        """The robot stands at the beginning of a route."""
        self.along[robot], self._offsets[robot] = route.along[0], 0.0
        self._stretches.set(robot, route.points[:1], route.along[:1])

    def watch(self, robot: int, points: Points, along: Floats) -> None:
        """Look for the robot on this part alone, so that another cannot be taken for it."""
        self._stretches.set(robot, points, along)

    def observe(self, poses: Floats, now: float) -> None:
        """`poses` is [robots, 3], with NaN for a robot that is silent."""
        was_heard, self.heard = self.heard, np.isfinite(poses[:, 0])
        self.known |= self.heard
        elapsed, self._time = max(now - self._time, 0.0), now
        gain = -math.expm1(-elapsed / self._smoothing) if self._smoothing else 1.0
        gains = np.where(was_heard, gain, 1.0) * self.heard
        positions = np.where(self.heard, poses[:, 0] + 1j * poses[:, 1], self.places)
        along, offsets = self._stretches.project(positions)
        self.places += gains * (positions - self.places)
        self.along += gains * (along - self.along)
        self._offsets += gains * (offsets - self._offsets)
        self.headings = np.where(self.heard, poses[:, 2], self.headings)

    def distances(self, progress: Floats) -> Floats:
        """How far each robot is from the part of its route that it has not covered yet."""
        return np.asarray(np.hypot(abs(self._offsets), np.maximum(progress - self.along, 0.0)))
