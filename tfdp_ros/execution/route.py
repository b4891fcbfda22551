"""A robot's path, measured by the distance along it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tfdp_ros.model import Trajectory
from tfdp_ros.model.checks import Floats
from tfdp_ros.world.geometry import Points
from tfdp_ros.world.walls import as_points

SPACING = 0.05  # metres between the poses that a controller gets, at most
STEPS_PER_MARGIN = 2
_SHORTEST = 1e-9  # metres; a shorter step is a wait
_SHARP = np.radians(50)
_CORNER_SPAN = 1.5  # margins before and after a point, over which its turn is measured


@dataclass(frozen=True, eq=False)
class Route:
    """Short steps that lie exactly on a trajectory, without its waits."""

    points: Points  # [steps + 1]
    along: Floats  # [steps + 1]: metres, rising strictly, not always from 0
    times: Floats  # [steps, 2]: when the plan begins and ends each; 0 for those released before it
    heading: float  # at the end
    margin: float

    @classmethod
    def of(cls, trajectory: Trajectory, margin: float) -> "Route":
        corners, clock = as_points(trajectory.positions), trajectory.times
        lengths = abs(np.diff(corners))
        parts = np.ceil((lengths - _SHORTEST) * STEPS_PER_MARGIN / margin).clip(0).astype(np.int64)
        move = np.arange(len(parts)).repeat(parts)
        part = np.arange(len(move)) - (parts.cumsum() - parts)[move]
        shares = (part[:, None] + [0, 1]) / parts[move, None]
        points = np.append(corners[move] + np.diff(corners)[move] * shares[:, 0], corners[-1])
        along = np.append(0.0, (lengths[move] / parts[move]).cumsum())
        times = clock[move, None] * (1 - shares) + clock[move + 1, None] * shares
        return cls(points, along, times, float(trajectory.headings[-1]), margin)

    def after(self, earlier: "Route", begin: float, end: float) -> "Route":
        """This route, led into by a part of an earlier one, whose distances it carries on."""
        lead = earlier.marks(begin, end)[:-1]
        return Route(
            np.append(earlier.at(lead), self.points),
            np.append(lead, end + self.along),
            np.vstack([np.zeros((len(lead), 2)), self.times]),
            self.heading,
            self.margin,
        )

    def at(self, along: Floats | float) -> Points:
        return np.asarray(np.interp(along, self.along, self.points))

    def marks(self, begin: float, end: float) -> Floats:
        """The two distances, and those of all points between them."""
        first, last = self.along.searchsorted([begin + _SHORTEST, end - _SHORTEST])
        return np.concatenate([[begin], self.along[first:last], [end][: int(end > begin)]])

    def next_stop(self, beyond: float) -> float:
        """Where the robot next has to stop and turn, or else the end."""
        return float(self._stops[self._stops[:-1].searchsorted(beyond)])

    def turning_point(self, begin: float, end: float, slack: float) -> float:
        """Where a part first comes back towards its beginning, by more than `slack`, or its end.

        A controller would take the short cut to what lies beyond.
        """
        marks = self.marks(begin, end)
        points = self.at(marks)
        away = abs(points - points[0])
        back = np.flatnonzero(away < np.maximum.accumulate(away) - slack)
        return float(marks[away[: back[0]].argmax()]) if len(back) else end

    def home_straight(self, begin: float, end: float, near: float) -> float:
        """The distance from which all that is left of a part lies within `near` of its end.

        That is `near` before the end, or sooner where a waiting robot shuffles on the spot.
        """
        marks = self.marks(begin, end)
        points = self.at(marks)
        away = abs(points - points[-1])
        first = int(np.flatnonzero(away > near).max(initial=-1)) + 1
        return float(marks[first] - (near - away[first]))

    @cached_property
    def _stops(self) -> Floats:
        """The sharpest point of each bend that a controller would cut by too much."""
        span = _CORNER_SPAN * self.margin
        ahead, behind = (self.at(self.along + each) - self.points for each in (span, -span))
        turns = abs(np.angle(-ahead / np.where(behind == 0, 1, behind))) * (ahead * behind != 0)
        sharp, stops = np.flatnonzero(turns > _SHARP), [float(self.along[-1])]
        for along in self.along[sharp[(-turns[sharp]).argsort(kind="stable")]].tolist():
            if all(abs(along - each) > span for each in stops[1:]):
                stops.append(along)
        return np.sort(stops)


def even_marks(begin: float, end: float) -> Floats:
    """At least two distances, evenly spaced."""
    return np.linspace(begin, end, max(int(np.ceil((end - begin) / SPACING)), 1) + 1)
