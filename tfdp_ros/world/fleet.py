"""A problem in the solver's terms."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model import Problem, Robot, Trouble
from tfdp_ros.runtime.jit import builder
from tfdp_ros.world.bodies import BODY, fit_margins
from tfdp_ros.world.geometry import Indices, Points, Records, record_type
from tfdp_ros.world.tracks import Tracks, join_tracks, standing_tracks
from tfdp_ros.world.walls import Frame, as_points
from tfdp_ros.world.world import World, world_of

TOLERANCE = 1e-6  # metres of overlap that still count as touching
SLACK = 0.4  # the share of its tolerance that the solver takes off each radius

# In the world's frame, exactly as it was given. What was not given is infinite.
TASK = record_type(
    start="c16",
    goal="c16",
    start_heading="f8",
    goal_heading="f8",
    radius="f8",
    speed="f8",
    accel="f8",
)


@dataclass(frozen=True, eq=False)
class Fleet:
    problem: Problem
    world: World
    tasks: Records  # of TASK
    prefixes: Tracks  # in the world's frame; for most robots, just the start
    committed: Tracks  # the same in the local frame
    bodies: Records  # of BODY
    slim_bodies: Records  # less a part of `tolerance`, so that touching survives rounding
    origins: Points  # [robots]: where each prefix ends
    movers: Indices  # the robots that are not parked
    tolerance: float  # the overlap that the solver allows itself: less than the definition does

    @classmethod
    def of(cls, problem: Problem) -> "Fleet":
        robots, world = problem.robots, world_of(problem.workspace)
        tasks = np.array([value for robot in robots for value in _task(robot)]).view(TASK)
        prefixes = standing_tracks(tasks["start"])
        if any(robot.prefix for robot in robots):
            given = [robot.prefix for robot in robots]
            prefixes = join_tracks(
                [_STANDING if each is None else each.times for each in given],
                [
                    prefixes.points[index : index + 1]
                    if each is None
                    else as_points(each.positions)
                    for index, each in enumerate(given)
                ],
            )
        placed = _place(tasks, prefixes, world.frame, problem.margin)
        committed = Tracks(prefixes.first, prefixes.times, placed[0])
        fleet = cls(problem, world, tasks, prefixes, committed, *placed[1:])
        if problem.margin > 0:
            fit_margins(world.walls, fleet.bodies, fleet.slim_bodies)
        return fleet

    def committed_to(self, prefixes: Tracks, parked: NDArray[np.bool_]) -> "Fleet":
        """The same robots with other prefixes, given in the local frame, and others parked."""
        last, bodies, slim = prefixes.first[1:] - 1, self.bodies.copy(), self.slim_bodies.copy()
        bodies["committed"] = slim["committed"] = prefixes.times[last]
        bodies["parked"] = slim["parked"] = parked
        return replace(
            self,
            prefixes=prefixes._replace(points=self.world.frame.to_world(prefixes.points)),
            committed=prefixes,
            bodies=bodies,
            slim_bodies=slim,
            origins=prefixes.points[last],
            movers=np.flatnonzero(~parked),
        )

    def heading_for(self, goals: Points) -> "Fleet":
        """The same robots with other goals in the local frame, at which no margin tapers."""
        bodies, slim = self.bodies.copy(), self.slim_bodies.copy()
        bodies["goal"] = slim["goal"] = goals
        bodies["goal_margin"] = slim["goal_margin"] = bodies["margin"]
        return replace(self, bodies=bodies, slim_bodies=slim)

    def slowed(self, share: float) -> "Fleet":
        """The same with only a share of their top speeds for robots that have `max_accel`."""
        bodies, slim = self.bodies.copy(), self.slim_bodies.copy()
        slim["speed"] *= np.where(slim["accel"] < math.inf, share, 1.0)
        bodies["speed"] = slim["speed"]
        return replace(self, bodies=bodies, slim_bodies=slim)

    @property
    def has_prefixes(self) -> bool:
        return len(self.committed.times) > len(self.bodies)

    def name(self, robot: int) -> str:
        return self.problem.robots[robot].name

    def trouble(self, robot: int, point: complex, is_goal: bool = False) -> Trouble:
        """A robot's trouble at a local point."""
        at = complex(point) * self.world.frame.turn + self.world.frame.origin
        return Trouble(self.name(robot), (at.real, at.imag), is_goal)

    def place(self, point: complex) -> str:
        """A local point as it reads in a message."""
        x = point * self.world.frame.turn + self.world.frame.origin
        digits = 2 if self.bodies["radius"].min() >= 0.05 else 5
        return f"({x.real:.{digits}f}, {x.imag:.{digits}f})"


_STANDING = np.zeros(1)


def _task(robot: Robot) -> tuple[float, ...]:
    start, goal = robot.start, robot.goal or (math.inf, math.inf)
    return (
        start[0],
        start[1],
        goal[0],
        goal[1],
        start[2] if len(start) > 2 else math.inf,
        goal[2] if len(goal) > 2 else math.inf,
        robot.radius,
        robot.max_speed,
        robot.max_accel or math.inf,
    )


@builder
def _place(
    tasks: Records, prefixes: Tracks, frame: Frame, margin: float
) -> tuple[Points, Records, Records, Points, Indices, float]:
    """The prefixes' points in the local frame, and the fields of a `Fleet` from `bodies` on."""
    count, back = len(tasks), frame.turn.conjugate()
    points, origins = np.empty(len(prefixes.points), np.complex128), np.empty(count, np.complex128)
    bodies, slim, movers = np.empty(count, BODY), np.empty(count, BODY), np.empty(count, np.int64)
    for sample in range(len(points)):
        points[sample] = (prefixes.points[sample] - frame.origin) * back
    tolerance, moving = 0.8 * TOLERANCE, 0
    for robot in range(count):
        tolerance = min(tolerance, 1e-3 * tasks[robot].radius)
    for robot in range(count):
        task, body, last = tasks[robot], bodies[robot], prefixes.first[robot + 1] - 1
        body.start = (task.start - frame.origin) * back
        body.departure = origins[robot] = points[last]
        body.parked = task.goal.real == math.inf
        body.goal = points[last] if body.parked else (task.goal - frame.origin) * back
        body.radius, body.speed, body.accel = task.radius, task.speed, task.accel
        body.committed = prefixes.times[last]
        body.margin = body.departure_margin = body.goal_margin = margin
        slim[robot] = body
        slim[robot].radius -= SLACK * tolerance
        movers[moving] = robot
        moving += not body.parked
    return points, bodies, slim, origins, movers[:moving], tolerance
