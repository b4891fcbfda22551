"""The robots that the node knows: their goals, their poses and the standing plan."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tfdp_ros.model import InvalidInput, Problem, Trajectory
from tfdp_ros.model.problem import MAX_ROBOTS

Pose = tuple[float, ...]  # x, y and perhaps a heading
Sightings = dict[str, Pose | str]  # by robot: its streamed pose, or why that cannot be used


def check_fleet_size(count: int) -> None:
    """Refuse too many robots, before any work is done for each."""
    if count > MAX_ROBOTS:
        raise InvalidInput(f"there may be {MAX_ROBOTS:,} robots, not {count:,}")


class Limits(NamedTuple):
    """0 takes the node's parameter of that name."""

    radius: float = 0.0
    max_speed: float = 0.0
    max_accel: float = 0.0


@dataclass(frozen=True)
class Task:
    """What one robot is asked to do."""

    name: str
    start: Pose | None = None  # None is wherever the robot is
    goal: Pose | None = None  # None parks it
    limits: Limits | None = None  # None keeps those of its last task


@dataclass(frozen=True)
class StandingPlan:
    """The published plan."""

    problem: Problem  # with the workspace that it was last certified against
    trajectories: tuple[Trajectory, ...]
    start_time: float  # t = 0, in seconds of ROS time
    waiting: tuple[str, ...] = ()  # robots that keep a goal which they cannot have now

    @cached_property
    def by_name(self) -> dict[str, Trajectory]:
        """Each robot's trajectory."""
        return {each.name: each for each in self.trajectories}

    def pose(self, name: str, now: float) -> Pose:
        """Where the plan puts a robot at a ROS time."""
        trajectory, elapsed = self.by_name[name], now - self.start_time
        heading = np.interp(elapsed, trajectory.times, np.unwrap(trajectory.headings))
        return (*trajectory.positions_at(elapsed).tolist(), float(heading))


class Draft(NamedTuple):
    """The fleet as it will be if a request succeeds."""

    tasks: list[Task]  # one for every robot, each with a start and limits
    poses: dict[str, Pose]  # the reported poses that the request has taken into account
    lost: set[str]  # the robots whose streamed pose cannot be used
    named: set[str]  # the robots that the request names


class Fleet:
    """Any thread may report a pose or read; only the worker calls the rest."""

    def __init__(self) -> None:
        self.standing: StandingPlan | None = None
        self._tasks: dict[str, Task] = {}  # of the last request that succeeded
        self._poses: dict[str, Pose] = {}  # only those that are newer than the standing plan
        self._named: set[str] = set()  # the robots of `_tasks` that some request has named
        self._given_up: set[str] = set()  # lost robots that a request has dropped
        self._lock = threading.Lock()

    def report_pose(self, name: str, pose: Pose) -> None:
        """The robot is here now, whatever the standing plan says."""
        with self._lock:
            self._poses[name] = pose

    def knows(self, name: str) -> bool:
        """Whether the node can tell where this robot is."""
        with self._lock:
            return name in self._poses or name in self._tasks

    def was_named(self, name: str) -> bool:
        """Whether this robot has a task that a request gave it, and is not merely in the way."""
        return name in self._named

    @property
    def reported(self) -> dict[str, Pose]:
        """The poses that are newer than the standing plan."""
        with self._lock:
            return dict(self._poses)

    @property
    def names(self) -> set[str]:
        """The robots of the last request that succeeded."""
        return set(self._tasks)

    @property
    def stranded(self) -> bool:
        """Whether robots have goals that no plan serves, such as after a withdrawal."""
        return bool(self._tasks if self.standing is None else self.standing.waiting)

    def draft(
        self,
        tasks: Iterable[Task],
        forget_others: bool,
        now: float,
        sightings: Sightings | None = None,
    ) -> Draft:
        """The named robots in their order, then the others. Changes nothing."""
        poses = self.reported
        places: Sightings = {**poses, **(sightings or {})}
        lost = {name for name, place in places.items() if isinstance(place, str)}
        wanted = {task.name: task for task in tasks}
        named = set(wanted)
        if not (forget_others and wanted):
            gone = lost & self._given_up
            for name in (*self._tasks, *places):
                if name not in wanted and name not in gone:
                    wanted[name] = replace(self._last_task(name), start=None)
        if not wanted:
            raise InvalidInput("the request has no tasks, and the node has none to add")
        check_fleet_size(len(wanted))
        completed = [self._completed(task, places, now) for task in wanted.values()]
        return Draft(completed, poses, lost, named)

    def adopt(self, draft: Draft, standing: StandingPlan) -> None:
        """Replace the fleet and the standing plan whole."""
        with self._lock:
            self.standing = standing
            self._tasks = {task.name: task for task in draft.tasks}
            self._named = (self._named | draft.named) & self._tasks.keys()
            self._given_up = draft.lost - self._tasks.keys()
            # A pose that came during the solve is news to this plan, so it stays.
            self._poses = {
                name: pose
                for name, pose in self._poses.items()
                if pose is not draft.poses.get(name)
            }

    def withdraw(self, now: float) -> None:
        """Drop the standing plan. Its robots keep their goals, and stop where it has them now."""
        with self._lock:
            standing, self.standing = self.standing, None
            if standing is not None:
                stops = {name: standing.pose(name, now) for name in standing.by_name}
                self._poses = stops | self._poses

    def _last_task(self, name: str) -> Task:
        return self._tasks.get(name) or Task(name, limits=Limits())

    def _completed(self, task: Task, places: Sightings, now: float) -> Task:
        name = task.name
        start = task.start or places.get(name)
        if isinstance(start, str):  # it may be anywhere, so no plan can go round it
            raise InvalidInput(start)
        if start is None:
            if self.standing is None or name not in self.standing.by_name:
                raise InvalidInput(f"{name} is to start from its current pose, but none has come")
            start = self.standing.pose(name, now)
        return Task(name, start, task.goal, task.limits or self._last_task(name).limits)
