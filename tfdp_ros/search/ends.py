"""Check the starts and goals, and move robots out of the small overlaps that a start may have."""

import math

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model import Status
from tfdp_ros.model.checks import Floats
from tfdp_ros.model.plan import LONGEST_SPAN
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import inline, kernel, routine
from tfdp_ros.search.refusal import NoPlan, listed
from tfdp_ros.world.bodies import radius_on
from tfdp_ros.world.buckets import cells_near, follow, rows_near
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import (
    Record,
    Records,
    norm,
    offset_from,
    record_type,
    segment_offset,
)
from tfdp_ros.world.overlaps import Overlap, describe, is_tolerated, overlaps_at
from tfdp_ros.world.tracks import Tracks, join_tracks, track_of
from tfdp_ros.world.walls import Walls, nearest_wall

_NEIGHBOUR = record_type(a="c16", b="c16", pad="f8")  # a robot's way during one wave of escapes
_DIRECTIONS = 32
_LONGEST_ESCAPE = 8.0  # radii


def free_ends(fleet: Fleet, budget: Budget) -> tuple[Fleet, str]:
    """A fleet whose prefixes end clear of everything, and a note on the overlaps that it had."""
    overlaps = overlaps_at(fleet, "start")
    if deep := [overlap for overlap in overlaps if not is_tolerated(fleet, overlap)]:
        raise _refusal(fleet, "start", deep)
    clashes = overlaps_at(fleet, "goal")
    if not overlaps and not clashes:
        return fleet, ""
    parked, stays = fleet.bodies["parked"].copy(), fleet.bodies["start"] == fleet.bodies["goal"]
    blocked = []
    for overlap in clashes:
        if stays[list(overlap.robots)].all():  # the start's overlap, and nowhere to go
            parked[list(overlap.robots)] = True
        else:
            blocked.append(overlap)
    if blocked:
        raise _refusal(fleet, "goal", blocked)
    note = listed([describe(fleet, "start", overlap) for overlap in overlaps])
    escaped = fleet.committed_to(_escapes(fleet, overlaps, parked, budget), parked)
    for robot in np.flatnonzero(fleet.bodies["committed"]).tolist():  # exactly as they came
        given = track_of(fleet.prefixes, robot)[1]
        track_of(escaped.prefixes, robot)[1][: len(given)] = given
    return escaped, f"{note}. This is within start_tolerance, and no overlap grows."


def _refusal(fleet: Fleet, end: str, overlaps: list[Overlap], remark: str = "") -> NoPlan:
    robots = dict.fromkeys(robot for each in overlaps for robot in each.robots)
    return NoPlan(
        Status(f"{end}_blocked"),
        [describe(fleet, end, each) + remark for each in overlaps],
        troubles=[fleet.trouble(each, fleet.bodies[end][each], end == "goal") for each in robots],
    )


def _escapes(
    fleet: Fleet, overlaps: list[Overlap], parked: NDArray[np.bool_], budget: Budget
) -> Tracks:
    """Robots leave in waves, each in one straight move, while those that they overlap wait."""
    bodies, committed = fleet.slim_bodies, fleet.bodies["committed"]
    prefixes = [track_of(fleet.committed, robot) for robot in range(len(bodies))]
    involved = sorted({robot for each in overlaps for robot in each.robots if not parked[robot]})
    waiting = [robot for robot in involved if not committed[robot]]
    has_stayed = (committed > 0) & (abs(fleet.origins - bodies["start"]) < bodies["radius"])
    later = [robot for robot in involved if has_stayed[robot]]  # once their prefixes are over
    ways = np.empty(len(bodies), _NEIGHBOUR)
    ways["b"], ways["pad"] = bodies["start"], bodies["radius"] + bodies["margin"]
    clock = 0.0
    while waiting or later:
        if not waiting:
            waiting, later, clock = later, [], max(clock, float(committed[later].max()))
            ways["b"] = [points[-1] for _, points in prefixes]
        ways["a"] = ways["b"]
        stuck, wave = [], 0.0
        for robot in waiting:
            budget.check()
            if not _find_escape(fleet.world.walls, bodies, robot, ways, _near(ways, robot)):
                stuck.append(robot)
            elif (way := ways[robot]).a != way.b:
                (before, passed), (times, shares) = (
                    prefixes[robot],
                    _dash(abs(way.b - way.a), bodies[robot]),
                )
                is_new = clock + times > before[-1]
                prefixes[robot] = (
                    np.append(before, clock + times[is_new]),
                    np.append(passed, way.a + (way.b - way.a) * shares[is_new]),
                )
                wave = max(wave, float(times[-1]))
        if len(stuck) == len(waiting):
            pinched = [overlap for overlap in overlaps if set(overlap.robots) & set(stuck)]
            raise _refusal(fleet, "start", pinched, ", with no way out")
        clock, waiting = clock + wave, stuck
    return join_tracks(*zip(*prefixes, strict=True))


def _dash(length: float, body: Record) -> tuple[Floats, Floats]:
    """The times of a straight move from rest to rest, and the share of the way done at each."""
    if body["accel"] == math.inf:
        return np.array([0.0, 1.001 * length / body["speed"]]), np.array([0.0, 1.0])
    span = 2.02 * max(length / body["speed"], math.sqrt(length / body["accel"]))
    clock = np.linspace(0.0, 1.0, min(2 * math.ceil(span / LONGEST_SPAN / 2), 100_000) + 1)
    return span * clock, np.where(clock < 0.5, 2 * clock**2, 1 - 2 * (1 - clock) ** 2)


def _near(ways: Records, robot: int) -> Records:
    reach = (2 * _LONGEST_ESCAPE + 2) * ways["pad"].max()
    near = np.flatnonzero(abs(ways["a"] - ways["a"][robot]) < reach)
    return near[near != robot]


@kernel
def _find_escape(walls: Walls, bodies: Records, robot: int, ways: Records, near: Records) -> bool:
    """Set the end of the robot's way to the nearest free point that it can reach, if any."""
    body, start = bodies[robot], ways[robot].a
    # The fan is square to the nearest wall, so that a robot can slide out of a narrow slot.
    facing, index = 1 + 0j, nearest_wall(walls, start, start, body.radius, -math.inf)[1]
    if index >= 0:
        facing = offset_from(start, walls.segments[index].a, walls.segments[index].b)
        facing *= 1.0 / norm(facing)
    distance = 0.0
    while distance <= _LONGEST_ESCAPE * body.radius:
        for turn in range(_DIRECTIONS):
            angle = 2.0 * math.pi * turn / _DIRECTIONS
            end = start + facing * complex(math.cos(angle), math.sin(angle)) * distance
            if _leaves_all(walls, bodies, body, start, end, ways, near):
                ways[robot].b = end
                return True
        distance = 1.3 * distance + 0.05 * body.radius
    return False


@routine
def _leaves_all(
    walls: Walls,
    bodies: Records,
    body: Record,
    start: complex,
    end: complex,
    ways: Records,
    near: Records,
) -> bool:
    radius = radius_on(body, start, end)
    for index in range(len(near)):
        way, other = ways[near[index]], bodies[near[index]]
        pad = radius_on(other, way.a, way.b)
        if not _leaves(start, end, way.a, way.b, radius + pad):
            return False
    for row in rows_near(walls.buckets, start, end, radius):
        for cell in cells_near(walls.buckets, row, start, end, radius):
            link = walls.buckets.head[cell, 0]
            while link >= 0:
                index, link = follow(walls.buckets, link)
                wall = walls.segments[index]
                if not _leaves(start, end, wall.a, wall.b, radius + wall.pad):
                    return False
    return True


@inline
def _leaves(start: complex, end: complex, a: complex, b: complex, reach: float) -> bool:
    """Whether a move ends beyond `reach` of a segment, and never gets nearer while within it."""
    before = norm(offset_from(start, a, b))
    return norm(offset_from(end, a, b)) >= reach and norm(segment_offset(start, end, a, b)) >= min(
        reach, before * (1.0 - 1e-9)
    )
