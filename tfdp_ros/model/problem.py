"""What is asked of the planner: robots with their ends and limits, in a workspace."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tfdp_ros.model import checks
from tfdp_ros.model.checks import Floats
from tfdp_ros.model.errors import InvalidInput
from tfdp_ros.model.workspace import Workspace

MAX_ROBOTS = 20_000


@dataclass(frozen=True, eq=False)
class Prefix:
    """Motion that a robot is already committed to. Every plan begins with exactly this."""

    times: Floats  # [samples], rising strictly from 0
    positions: Floats  # [samples, 2], beginning at the robot's start

    def __post_init__(self) -> None:
        times, positions = checks.timed_points("a prefix", self.times, self.positions)
        checks.settle(self, times=times, positions=positions)


@dataclass(frozen=True)
class Robot:
    """A disc with a task. A third number in `start` or `goal` is a heading."""

    name: str
    start: tuple[float, ...]
    goal: tuple[float, ...] | None  # None parks the robot: at its start, or where its prefix ends
    radius: float
    max_speed: float
    max_accel: float | None = None  # None is no limit
    prefix: Prefix | None = None

    def __post_init__(self) -> None:
        name = self.name
        if not isinstance(name, str) or not name or not name.isprintable():
            raise InvalidInput(f"the name of a robot must be printable text, not {name!r}")
        goal, accel = self.goal, self.max_accel
        checks.settle(
            self,
            start=checks.numbers(f"start of {name}", self.start, 2, 3),
            goal=None if goal is None else checks.numbers(f"goal of {name}", goal, 2, 3),
            radius=checks.positive(f"radius of {name}", self.radius),
            max_speed=checks.positive(f"max_speed of {name}", self.max_speed),
            max_accel=None if accel is None else checks.positive(f"max_accel of {name}", accel),
        )
        if self.prefix is not None:
            if not isinstance(self.prefix, Prefix):
                raise InvalidInput(f"the prefix of {name} must be a Prefix")
            if math.dist(self.prefix.positions[0], self.start[:2]) > 1e-9:
                raise InvalidInput(f"the prefix of {name} must begin at its start")

    @property
    def departure(self) -> tuple[float, ...]:
        """The point (x, y) from which the planner is free to move the robot."""
        return self.start[:2] if self.prefix is None else tuple(self.prefix.positions[-1].tolist())

    @property
    def destination(self) -> tuple[float, ...]:
        """The point (x, y) at which the robot rests in the end."""
        return self.departure if self.goal is None else self.goal[:2]


@dataclass(frozen=True)
class Problem:
    """A fleet in a workspace."""

    workspace: Workspace
    robots: tuple[Robot, ...]
    margin: float = 0.0  # added to every radius; it tapers near an end that has less room
    start_tolerance: float | None = None  # how far a start may overlap; None is a quarter radius

    def __post_init__(self) -> None:
        if not isinstance(self.workspace, Workspace):
            raise InvalidInput(f"expected a Workspace, not {type(self.workspace).__name__}")
        robots = tuple(self.robots)
        if not 0 < len(robots) <= MAX_ROBOTS:
            raise InvalidInput(f"a problem needs 1 to {MAX_ROBOTS:,} robots, not {len(robots):,}")
        if not all(isinstance(robot, Robot) for robot in robots):
            raise InvalidInput("every robot of a problem must be a Robot")
        names = [robot.name for robot in robots]
        if len(set(names)) < len(names):
            name, count = Counter(names).most_common(1)[0]
            raise InvalidInput(f"{count} robots are named {name}")
        checks.settle(self, robots=robots, margin=checks.at_least("margin", self.margin, 0))
        if self.start_tolerance is not None:
            tolerance = checks.at_least("start_tolerance", self.start_tolerance, 0)
            checks.settle(self, start_tolerance=tolerance)

    @classmethod
    def from_arrays(
        cls,
        workspace: Workspace,
        starts: ArrayLike,
        goals: ArrayLike,
        radius: ArrayLike,
        max_speed: ArrayLike,
        names: Sequence[str] | None = None,
        margin: float = 0.0,
    ) -> "Problem":
        """Ends are [robots, 2 or 3]; `radius` and `max_speed` are one number or one per robot."""
        first = checks.array("starts", starts, 2, 3).tolist()
        count = len(first)
        columns = {
            "names": [f"robot_{index}" for index in range(count)] if names is None else names,
            "starts": first,
            "goals": checks.array("goals", goals, 2, 3).tolist(),
            "radii": _per_robot("radius", radius, count),
            "speeds": _per_robot("max_speed", max_speed, count),
        }
        for what, column in columns.items():
            if len(column) != count:
                raise InvalidInput(f"there are {count} starts but {len(column)} {what}")
        rows = zip(*columns.values(), strict=True)
        return cls(workspace, tuple(Robot(*row) for row in rows), margin)


def _per_robot(what: str, values: ArrayLike, count: int) -> list[float]:
    return checks.array(what, [values] * count if np.isscalar(values) else values).tolist()
