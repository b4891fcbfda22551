"""What the planner answers."""

from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tfdp_ros.model.checks import Floats

FORMAT_VERSION = 1
LONGEST_SPAN = 0.1  # seconds; a longer interval between samples gives no more time to accelerate


class Status(str, Enum):
    """How a request ended. The order gives the codes of the ROS interfaces."""

    SOLVED = "solved"
    INVALID_REQUEST = "invalid_request"
    NO_MAP = "no_map"
    START_BLOCKED = "start_blocked"
    GOAL_BLOCKED = "goal_blocked"
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    CANCELLED = "cancelled"

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True, eq=False)
class Trajectory:
    """A robot moves straight and steadily from sample to sample, and rests at the last forever."""

    name: str
    times: Floats  # [samples], rising strictly from 0
    positions: Floats  # [samples, 2]
    headings: Floats  # [samples]

    @property
    def length(self) -> float:
        """The distance driven."""
        return float(np.hypot(*np.diff(self.positions, axis=0).T).sum())

    def positions_at(self, times: ArrayLike) -> Floats:
        """Where the robot is at `times`, as [..., 2]."""
        at = np.asarray(times, dtype=np.float64)
        return np.stack([np.interp(at, self.times, axis) for axis in self.positions.T], axis=-1)


class Trouble(NamedTuple):
    """One place at which a plan has failed."""

    robot: str
    point: tuple[float, float]
    is_goal: bool = False  # the robot cannot have this goal, whatever the others do on their way


@dataclass(frozen=True, eq=False)
class Plan:
    """Trajectories in the order of the problem's robots, or none and the reason why."""

    status: Status
    message: str = ""
    trajectories: tuple[Trajectory, ...] = ()
    engine: str = ""  # what denoised it: numba, torch-cpu or torch-cuda; empty if nothing did
    troubles: tuple[Trouble, ...] = ()  # of a failure, as far as they are known; not saved

    @property
    def solved(self) -> bool:
        """Whether there is a certified trajectory for every robot."""
        return self.status is Status.SOLVED

    @property
    def makespan(self) -> float:
        """When the last robot arrives."""
        return max((float(each.times[-1]) for each in self.trajectories), default=0.0)

    def to_dict(self) -> dict[str, Any]:
        """The content of a plan file."""
        return {
            "format_version": FORMAT_VERSION,
            "status": self.status.value,
            "message": self.message,
            "engine": self.engine,
            "robots": [
                {
                    "name": each.name,
                    "times": each.times.tolist(),
                    "positions": each.positions.tolist(),
                    "headings": each.headings.tolist(),
                }
                for each in self.trajectories
            ],
        }
