"""Robots that overlap a wall or each other where they start or end."""

from typing import NamedTuple

import numpy as np

from tfdp_ros.world.bodies import standing_gaps
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.walls import in_solid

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
    world, points = fleet.world, np.ascontiguousarray(fleet.bodies[end])
    gaps = standing_gaps(world, points, fleet.slim_bodies["radius"], 0.0)
    inside = in_solid(world.workspace, world.walls, points)
    found = [
        Overlap(robot, SOLID, np.inf) if inside[robot] else Overlap(robot, WALL, -gaps.to_wall[robot])
        for robot in np.flatnonzero(inside | (gaps.to_wall < 0)).tolist()
    ]
    for pair in np.flatnonzero(gaps.between < 0).tolist():
        found.append(Overlap(*gaps.pairs[pair].tolist(), depth=-gaps.between[pair]))
    return found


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
