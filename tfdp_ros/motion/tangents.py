"""Straight lines that keep a sampled motion off the walls, and its robots off each other.

Only the polynomial fit uses this kernel, so it is compiled then, and is not rehearsed.
"""

import numpy as np

from tfdp_ros.runtime.jit import inline, kernel
from tfdp_ros.world.bodies import radius_on
from tfdp_ros.world.buckets import cells_near, follow, rows_near
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import (
    Indices,
    Points,
    Record,
    Records,
    closest_approach,
    dot,
    nearest_share,
    norm,
    offset_from,
    record_type,
)
from tfdp_ros.world.tracks import Tracks, encounters
from tfdp_ros.world.walls import Walls, wall_distance, wall_is_far

# At `sample`, which has a fraction, the position of `robot`, less that of `other` unless that is
# negative, must reach at least `least` along the unit vector `normal`.
TANGENT = record_type(robot="i8", other="i8", sample="f8", normal="c16", least="f8")
_REACH = 1.0  # radii of clearance beyond which nothing is in a robot's way
_TINY = 1e-300


def find_tangents(fleet: Fleet, points: Points) -> Records:
    """Where each step of `points` [robots, samples], in the local frame, is nearest to contact."""
    bodies, (count, samples) = fleet.bodies, points.shape
    clock = np.tile(np.arange(samples, dtype=np.float64), count)
    tracks = Tracks(np.arange(count + 1) * samples, clock, points.ravel())
    reaches = (1 + _REACH / 2) * bodies["radius"] + bodies["margin"]
    meetings = encounters(tracks, reaches, ~bodies["parked"], 1.0, 0, samples - 1)
    found = np.empty(len(meetings) + points.size, TANGENT)
    while (size := _list_tangents(points, bodies, fleet.world.walls, meetings, found)) > len(found):
        found = np.empty(size, TANGENT)
    return found[:size]


@kernel
def _list_tangents(
    points: Points, bodies: Records, walls: Walls, meetings: Indices, found: Records
) -> int:
    """Returns how many there are, even if `found` has room for fewer."""
    for row in range(len(meetings)):
        _between_robots(points, bodies, meetings[row], found[row])
    size = len(meetings)
    for robot in range(len(bodies)):
        if not bodies[robot].parked:
            for step in range(points.shape[1] - 1):
                size = _along_walls(points, bodies[robot], walls, robot, step, found, size)
    return size


@inline
def _between_robots(points: Points, bodies: Records, meeting: Indices, tangent: Record) -> None:
    one, two, step = meeting[0], meeting[1], meeting[2]
    a, b, c, d = points[one, step], points[one, step + 1], points[two, step], points[two, step + 1]
    gap = closest_approach(a - c, b - d)
    tangent.robot, tangent.other = one, two
    tangent.sample = step + nearest_share(0j, a - c, b - d)
    tangent.normal = gap * (1.0 / (norm(gap) + _TINY))
    tangent.least = radius_on(bodies[one], a, b) + radius_on(bodies[two], c, d)


@inline
def _along_walls(
    points: Points, body: Record, walls: Walls, robot: int, step: int, found: Records, size: int
) -> int:
    a, b = points[robot, step], points[robot, step + 1]
    radius = radius_on(body, a, b)
    reach = radius + _REACH * body.radius
    for row in rows_near(walls.buckets, a, b, reach):
        for cell in cells_near(walls.buckets, row, a, b, reach):
            link = walls.buckets.head[cell, 0]
            while link >= 0:
                index, link = follow(walls.buckets, link)
                wall = walls.segments[index]
                if wall_is_far(wall, a, b, reach):
                    continue
                share = _nearest_to(wall, a, b)
                point = a + (b - a) * share
                away = offset_from(point, wall.a, wall.b)
                if share < 1.0 and norm(away) - wall.pad < reach:  # the next step has its own start
                    if size < len(found):
                        tangent = found[size]
                        tangent.robot, tangent.other, tangent.sample = robot, -1, step + share
                        tangent.normal = away * (1.0 / (norm(away) + _TINY))
                        tangent.least = dot(tangent.normal, point - away) + wall.pad + radius
                    size += 1
    return size


@inline
def _nearest_to(wall: Record, a: complex, b: complex) -> float:
    """How far along a step it is nearest to a wall that it does not cross."""
    best, least = 0.0, wall_distance(wall, a)
    for share in (nearest_share(wall.a, a, b), nearest_share(wall.b, a, b), 1.0):
        distance = wall_distance(wall, a + (b - a) * share)
        if distance < least - 1e-9:
            best, least = share, distance
    return best
