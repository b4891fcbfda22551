"""Robots that overlap a wall or each other where they start or end."""

import math
from typing import NamedTuple

import numpy as np

from tfdp_ros.runtime.jit import builder, integer
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Records, norm, record_type
from tfdp_ros.world.tracks import Tracks, encounters
from tfdp_ros.world.walls import Walls, clearance, in_solid, solid_far_away

_OVERLAP = record_type(robot="i8", other="i8", depth="f8")
WALL, SOLID = -1, -2  # in place of a second robot: the disc cuts a wall; its centre is beyond one


class Overlap(NamedTuple):
    robot: int
    other: int  # a later robot, WALL or SOLID
    depth: float

    @property
    def robots(self) -> tuple[int, ...]:
        return (self.robot, self.other) if self.other >= 0 else (self.robot,)


def overlaps_at(fleet: Fleet, end: str) -> list[Overlap]:
    """All overlaps among the robots' `end`, which is "start" or "goal". Margins do not count."""
    found = _find_overlaps(fleet.world.walls, fleet.slim_bodies, end == "goal")
    return [Overlap(*row) for row in found.tolist()]


@builder
def _find_overlaps(walls: Walls, bodies: Records, at_goals: bool) -> Records:
    count = len(bodies)
    first, radii = np.empty(count + 1, np.int64), np.empty(count, np.float64)
    points, first[count] = np.empty(count, np.complex128), count
    for robot in range(count):
        body = bodies[robot]
        first[robot], radii[robot] = robot, body.radius
        points[robot] = body.goal if at_goals else body.start
    standing = Tracks(first, np.zeros(count, np.float64), points)
    pairs = encounters(standing, radii, np.ones(count, np.bool_), 1.0, integer(0), integer(1))
    found, solid, size = np.empty(count + len(pairs), _OVERLAP), solid_far_away(walls), 0
    for index in range(len(found)):
        row = found[size]
        if index >= count:
            one, two = pairs[index - count, 1], pairs[index - count, 0]
            row.robot, row.other = one, two
            row.depth = radii[one] + radii[two] - norm(points[one] - points[two])
        elif in_solid(walls, points[index], solid):
            row.robot, row.other, row.depth = index, SOLID, math.inf
        else:
            row.robot, row.other = index, WALL
            row.depth = radii[index] - clearance(walls, points[index], points[index], radii[index])
        size += row.depth > 0.0
    return found[:size]


def is_tolerated(fleet: Fleet, overlap: Overlap) -> bool:
    """Whether a start may overlap this much."""
    allowed = fleet.problem.start_tolerance
    if allowed is None:
        allowed = min(fleet.problem.robots[robot].radius for robot in overlap.robots) / 4
    return overlap.depth <= allowed + fleet.tolerance


def describe(fleet: Fleet, end: str, overlap: Overlap) -> str:
    """One sentence with the robots and the numbers at fault."""
    robots = fleet.problem.robots
    first, *second = (
        f"{'start' if robots[robot].goal is None else end} of {fleet.name(robot)} "
        f"at {fleet.place(fleet.bodies[end][robot])}"
        for robot in overlap.robots
    )
    if overlap.other == SOLID:
        return f"{first} is inside an obstacle or outside the workspace"
    radii = " m and ".join(f"{robots[robot].radius:g}" for robot in overlap.robots)
    near = f"the {second[0]} for their radii" if second else "an obstacle for its radius"
    return f"{first} is {overlap.depth:.2g} m too close to {near} of {radii} m"
