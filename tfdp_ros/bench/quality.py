"""Figures by which plans are compared."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tfdp_ros.model import Problem, Trajectory


class Quality(NamedTuple):
    length: float  # summed over the robots
    arrivals: float  # summed
    roughness: float


def quality_of(problem: Problem, trajectories: Sequence[Trajectory]) -> Quality:
    """Roughness is the squared second differences of position over the squared first ones.

    Each robot is sampled once in the time that it needs to drive its radius, so it has no unit.
    """
    bends = strides = 0.0
    for robot, trajectory in zip(problem.robots, trajectories, strict=True):
        ticks = np.arange(0.0, trajectory.times[-1], robot.radius / robot.max_speed)
        steps = np.diff(trajectory.positions_at(ticks), axis=0) / robot.radius
        bends, strides = bends + (np.diff(steps, axis=0) ** 2).sum(), strides + (steps**2).sum()
    length = sum(trajectory.length for trajectory in trajectories)
    arrivals = sum(float(trajectory.times[-1]) for trajectory in trajectories)
    return Quality(length, arrivals, float(bends / max(strides, 1e-300)))
