"""A problem in the solver's terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model import Problem
from tfdp_ros.model.checks import Floats
from tfdp_ros.world.bodies import build_bodies
from tfdp_ros.world.geometry import Points, Records
from tfdp_ros.world.tracks import Tracks, join_tracks, standing_tracks
from tfdp_ros.world.walls import as_points
from tfdp_ros.world.world import World, world_of

TOLERANCE = 1e-6  # metres of overlap that still count as touching


class Motion(NamedTuple):
    """One robot's timed polyline, in the local frame."""

    times: Floats
    points: Points


@dataclass(frozen=True)
class Fleet:
    problem: Problem
    world: World
    bodies: Records  # of BODY
    prefixes: dict[int, Motion]  # by robot, in seconds
    parked: NDArray[np.bool_]  # [robots]: never moves after its prefix

    @classmethod
    def of(cls, problem: Problem) -> "Fleet":
        world = world_of(problem.workspace)
        prefixes = {
            index: Motion(
                robot.prefix.times.copy(), world.frame.to_local(as_points(robot.prefix.positions))
            )
            for index, robot in enumerate(problem.robots)
            if robot.prefix is not None
        }
        parked = np.array([robot.goal is None for robot in problem.robots])
        return cls(problem, world, build_bodies(problem, world), prefixes, parked)

    @cached_property
    def tolerance(self) -> float:
        """The overlap that the solver allows itself: safely less than the definition does."""
        return min(0.8 * TOLERANCE, 1e-3 * float(self.bodies["radius"].min()))

    @property
    def slack(self) -> float:
        """What the stages take off each radius, so that touching survives rounding."""
        return 0.4 * self.tolerance

    @cached_property
    def slim_bodies(self) -> Records:
        slim = self.bodies.copy()
        slim["radius"] -= self.slack
        return slim

    @cached_property
    def committed(self) -> Tracks:
        """Every robot's prefix; for most, that is just the start."""
        starts = self.bodies["start"]
        if not self.prefixes:
            return standing_tracks(starts)
        still = [Motion(np.zeros(1), starts[robot : robot + 1]) for robot in range(len(starts))]
        motions = [self.prefixes.get(robot, motion) for robot, motion in enumerate(still)]
        return join_tracks(*zip(*motions, strict=True))

    def name(self, robot: int) -> str:
        return self.problem.robots[robot].name

    def place(self, point: complex) -> str:
        """A local point as it reads in a message."""
        x = point * self.world.frame.turn + self.world.frame.origin
        digits = 2 if self.bodies["radius"].min() >= 0.05 else 5
        return f"({x.real:.{digits}f}, {x.imag:.{digits}f})"
