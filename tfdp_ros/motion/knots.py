"""Sample a plan on one clock, and choose where each robot's polynomial pieces meet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tfdp_ros.model import Trajectory
from tfdp_ros.model.checks import Floats
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Points
from tfdp_ros.world.walls import as_points

# Knots and time scales are multiples of this. Every duration and every sum of them below 4,096 s
# is then exact in float32, also after it has been cut to nanoseconds.
GRAIN = 1 / 64
_SHORTEST_PIECE = 4 * GRAIN
_SHORTEST_FLIGHT = 1.0  # seconds
_WIDEST_TURN = 8.0  # radii; a plan with corners is slowed until a robot can turn within this
_REST = 0.015  # of the plan, about half a piece: a curve needs that long to get going
_MOST_POINTS = 4_000_000


@dataclass(frozen=True, eq=False)
class Course:
    """A plan as the fit follows it: slowed by `scale`, with a rest before and after."""

    fleet: Fleet
    trajectories: Sequence[Trajectory]  # in the fleet's order
    scale: float
    rest: float  # seconds
    duration: float  # seconds, rests included
    beat: float  # the seconds in which the nimblest robot covers its radius
    swerve: float  # about the seconds in which it can step aside by as much; never less

    @classmethod
    def of(cls, fleet: Fleet, trajectories: Sequence[Trajectory], accels: Floats) -> "Course":
        """`accels` has a limit for every robot, also for those that were planned with none."""
        radii, has_corners = fleet.bodies["radius"], np.isinf(fleet.bodies["accel"])
        speeds = np.array([_top_speed(each) for each in trajectories])
        haste = speeds / np.sqrt(_WIDEST_TURN * radii * accels)
        scale = whole_grains(haste[has_corners].max(initial=1.0))
        moving = scale * max(float(each.times[-1]) for each in trajectories)
        speeds /= scale
        beat = 1 / max((speeds / radii).max(), 8 / max(moving, _SHORTEST_FLIGHT))
        swerve = max(beat, 0.7 * math.sqrt((radii / accels).min()))
        rest = max(swerve, _REST * moving, 0.6 * (speeds / accels)[has_corners].max(initial=0.0))
        duration = whole_grains(max(moving + 2 * rest, 4 * swerve, _SHORTEST_FLIGHT))
        return cls(fleet, trajectories, scale, rest, duration, beat, swerve)

    def clock(self) -> Floats:
        """Even times, between which no robot moves more than half its radius if memory allows."""
        steps = min(
            math.ceil(2 * self.duration / self.beat), _MOST_POINTS // len(self.trajectories)
        )
        return np.linspace(0, self.duration, steps + 1)

    def points_at(self, times: Floats) -> Points:
        """In the local frame, as [robots, times]. `times` is one row, or one for each robot."""
        rows = np.broadcast_to(times, (len(self.trajectories), times.shape[-1]))
        points = [
            as_points(each.positions_at((row - self.rest) / self.scale))
            for each, row in zip(self.trajectories, rows, strict=True)
        ]
        return self.fleet.world.frame.to_local(np.array(points))


def whole_grains(value: float) -> float:
    return math.ceil(value / GRAIN) * GRAIN


def choose_knots(course: Course, most_pieces: int) -> Floats:
    """Times [robots, pieces + 1], which are closest together where a robot turns or brakes."""
    shortest = whole_grains(max(course.swerve, _SHORTEST_PIECE))
    pieces = int(np.clip(course.duration / (1.5 * shortest), 2, most_pieces))
    clock = course.clock()
    jolts = np.abs(np.diff(course.points_at(clock), 2)) / course.fleet.bodies["radius"][:, None]
    spread = max(2.0, len(clock) / (4 * pieces))
    density = gaussian_filter1d(jolts, spread) ** 0.25
    density += 0.1 * density.mean(axis=1, keepdims=True) + 1e-3
    shares = np.cumsum(density, axis=1) / density.sum(axis=1, keepdims=True)
    order = np.arange(pieces + 1)
    knots = np.array([np.interp(order / pieces, each, clock[1:-1]) for each in shares])
    knots[:, 0], knots[:, -1] = 0, course.duration
    spare = np.maximum.accumulate((knots / GRAIN).round() * GRAIN - order * shortest, axis=1)
    return np.asarray(spare.clip(0, course.duration - pieces * shortest) + order * shortest)


def _top_speed(trajectory: Trajectory) -> float:
    steps = np.abs(np.diff(as_points(trajectory.positions)))
    return float((steps / np.diff(trajectory.times)).max(initial=0.0))
