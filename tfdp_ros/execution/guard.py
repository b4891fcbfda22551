"""Which robots must stand still whatever the passing order says, and why."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.execution.order import ALLOWANCE
from tfdp_ros.execution.route import Route
from tfdp_ros.execution.settings import LONGEST_BRAKING
from tfdp_ros.execution.tracker import Tracker
from tfdp_ros.model.checks import Floats

# Shares of the margin. Beyond STOP a robot is stopped. After a pause it may steer back from as far
# as RESUME, and has the whole allowance for that until it is within BACK.
BACK, STOP, RESUME = 0.5, 0.7, 0.85
# A robot that was stopped is at rest once it has stayed within _STILL metres for PAUSE seconds.
_STILL, PAUSE = 0.05, 0.8


class Hold(IntEnum):
    NONE = 0
    NO_ROUTE = 1
    STRAYED = 2
    SILENT = 3
    OBSTRUCTED = 4  # a robot that is off its own route stands on the released stretch
    HALTED = 5  # a plan is being made from where it stands


class Guard:
    """Arrays are [robots]."""

    def __init__(self, tracker: Tracker) -> None:
        robots, self._tracker = len(tracker.heard), tracker
        self.holds = np.full(robots, Hold.NO_ROUTE.value)
        self._stopped = np.full(robots, np.inf)  # when it was stopped, or first heard
        self._moved = np.full(robots, np.inf)  # when it has last moved since then,
        self._anchors = np.zeros(robots, np.complex128)  # and where to
        self.distances = np.zeros(robots)  # from its route
        self.halted = np.zeros(robots, np.bool_)
        self.is_lost = np.zeros(robots, np.bool_)  # too far from its route to steer back
        self.obstacles = np.full(robots, -1)  # the robot that stands in its way, or -1
        self.limits = np.full(robots, np.inf)  # the distance along its route up to that robot
        self._strayed, self._rejoining = np.zeros((2, robots), np.bool_)

    def forgive(self, robot: int) -> None:
        """The robot has a new route that begins where it stands."""
        self._strayed[robot] = self._rejoining[robot] = False

    def at_rest(self, now: float) -> NDArray[np.bool_]:
        """The robots that have been held for long enough to stand still."""
        is_still = (now - self._moved >= PAUSE) | (now - self._stopped >= LONGEST_BRAKING)
        return np.asarray((self.holds != Hold.NONE) & is_still)

    def review(
        self,
        routes: dict[int, Route],
        radii: Floats,
        margin: float,
        spans: tuple[Floats, Floats, Floats],
        now: float,
    ) -> None:
        """`spans` has each robot's progress, released end, and farthest next release."""
        tracker, (progress, released, farthest) = self._tracker, spans
        routed = np.zeros(len(progress), np.bool_)
        routed[list(routes)] = True
        shares = self.distances / margin
        resumes = self._strayed & self.at_rest(now) & (shares < RESUME)
        self._rejoining = (self._rejoining | resumes) & (shares >= BACK)
        self._strayed = self._strayed & ~resumes | (
            shares > np.where(self._rejoining, ALLOWANCE, STOP)
        )

        self.limits[:], self.obstacles[:] = np.inf, -1
        self.is_lost = self._strayed & (shares >= RESUME)
        astray = np.flatnonzero(tracker.known & (~routed | self.is_lost))
        for robot, route in routes.items() if len(astray) else ():
            marks, others = route.marks(progress[robot], farthest[robot]), astray[astray != robot]
            gaps = abs(route.at(marks)[:, None] - tracker.places[others]) - radii[others]
            near, whom = np.nonzero(gaps < radii[robot] + ALLOWANCE * margin)
            if len(near):
                self.limits[robot] = marks[max(near[0] - 1, 0)]
                self.obstacles[robot] = others[whom[0]]

        holds = np.where(self.halted, Hold.HALTED.value, Hold.NONE.value)
        holds[self.limits < released] = Hold.OBSTRUCTED
        holds[~tracker.heard] = Hold.SILENT
        holds[self._strayed] = Hold.STRAYED
        holds[~routed] = Hold.NO_ROUTE
        is_new = (self.holds == Hold.NONE) | tracker.known & np.isinf(self._stopped)
        has_moved = is_new | (abs(tracker.places - self._anchors) > _STILL)
        self._anchors[has_moved] = tracker.places[has_moved]
        self._stopped[is_new] = self._moved[has_moved] = now
        self.holds = holds
