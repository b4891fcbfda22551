"""The certificate's arithmetic: the worst of each kind of fault, for each robot and each pair."""

import math
from typing import NamedTuple

import numpy as np

from tfdp_ros.model.checks import LARGEST, Floats
from tfdp_ros.model.plan import LONGEST_SPAN
from tfdp_ros.runtime.jit import builder, inline, kernel, routine
from tfdp_ros.world.bodies import is_tapered, least_radius_on
from tfdp_ros.world.buckets import cells_near, follow, rows_near
from tfdp_ros.world.fleet import TOLERANCE
from tfdp_ros.world.geometry import (
    Indices,
    Record,
    Records,
    closest_approach,
    dot,
    norm,
    record_type,
    segment_offset,
)
from tfdp_ros.world.tracks import Tracks, encounters, point_at, sample_at
from tfdp_ros.world.walls import Frame, Walls, wall_distance, wall_is_far

MALFORMED, START, GOAL, START_HEADING, GOAL_HEADING, PARKED, PREFIX = range(7)
SPEED, ACCEL, WALL, PAIR = range(7, 11)
FAULT = record_type(kind="i8", robot="i8", other="i8", amount="f8", time="f8")


class Motion(NamedTuple):
    tracks: Tracks  # in the world's frame
    local: Tracks  # the same in the local frame; `measure_alone` fills in its points
    headings: Floats
    prefixes: Tracks
    tasks: Records
    bodies: Records


@builder
def measure_alone(
    first: int, stop: int, motion: Motion, frame: Frame, walls: Walls, tolerance: float
) -> Records:
    """The faults that each of these robots has by itself."""
    faults, count = np.empty((stop - first) * PAIR, FAULT), 0
    for robot in range(first, stop):
        worst = faults[count : count + PAIR]
        _measure_robot(motion, frame, walls, robot, tolerance, worst)
        for kind in range(PAIR):
            if worst[kind].amount > 0.0:
                faults[count] = worst[kind]
                count += 1
    return faults[:count]


@inline
def _note(worst: Record, amount: float, allowed: float, time: float) -> None:
    if amount > allowed and amount > worst.amount:
        worst.amount, worst.time = amount, time


@inline
def _is_ordinary(value: float) -> bool:
    """Tested on the bits, since the compiler is told to assume that there is no NaN."""
    bits = np.float64(value).view(np.int64)
    return bool(bits & 0x7FFFFFFFFFFFFFFF <= np.float64(10 * LARGEST).view(np.int64))


@routine
def _measure_robot(
    motion: Motion, frame: Frame, walls: Walls, robot: int, tolerance: float, worst: Records
) -> None:
    tracks, task, body = motion.tracks, motion.tasks[robot], motion.bodies[robot]
    first, last = tracks.first[robot], tracks.first[robot + 1] - 1
    for kind in range(PAIR):
        fault = worst[kind]
        fault.kind, fault.robot, fault.other, fault.amount = kind, robot, robot, 0.0
    for sample in range(first, last + 1):
        time, point = tracks.times[sample], tracks.points[sample]
        motion.local.points[sample] = (point - frame.origin) * frame.turn.conjugate()
        is_sound = time > tracks.times[sample - 1] if sample > first else time == 0.0
        for value in (time, point.real, point.imag, motion.headings[sample]):
            is_sound &= _is_ordinary(value)
        if not is_sound:
            worst[MALFORMED].amount = 1.0
            return
    _note(worst[START], norm(tracks.points[first] - task.start), TOLERANCE, 0.0)
    _note(worst[START_HEADING], _turn(motion.headings[first], task.start_heading), 1e-6, 0.0)
    if task.goal.real < math.inf:
        _note(worst[GOAL], norm(tracks.points[last] - task.goal), TOLERANCE, 0.0)
        _note(worst[GOAL_HEADING], _turn(motion.headings[last], task.goal_heading), 1e-6, 0.0)
    if task.goal.real == math.inf or body.committed > 0.0:
        until = body.committed if task.goal.real < math.inf else math.inf
        stray = _stray(tracks, motion.prefixes, robot, until)
        _note(worst[PREFIX if body.committed > 0.0 else PARKED], stray, TOLERANCE, 0.0)
    _measure_limits(tracks, body, first, last, worst)
    for sample in range(first, max(last, first + 1)):
        after = min(sample + 1, last)
        a, end = motion.local.points[sample], motion.local.points[after]
        is_committed = 0.0 < tracks.times[after] <= body.committed  # its margin is spent
        for left in range(_pieces(body, end - a), 0, -1):
            b = a + (end - a) * (1.0 / left)
            radius = body.radius if is_committed else least_radius_on(body, a, b)
            depth, a = _wall_depth(walls, body, a, b, radius), b
            _note(worst[WALL], depth, tolerance, tracks.times[sample])


@inline
def _pieces(body: Record, move: complex) -> int:
    """A margin that tapers is judged on pieces no longer than the radius."""
    return 1 + int(min(norm(move) / body.radius, 1e5)) if is_tapered(body) else 1


@inline
def _turn(heading: float, wanted: float) -> float:
    if wanted == math.inf:
        return 0.0
    return abs((heading - wanted + math.pi) % math.tau - math.pi)


@inline
def _stray(tracks: Tracks, promised: Tracks, robot: int, until: float) -> float:
    """The farthest that two motions of a robot are apart, which is at a sample of either."""
    farthest = 0.0
    for one, two in ((tracks, promised), (promised, tracks)):
        other, last = two.first[robot], two.first[robot + 1] - 1
        for sample in range(one.first[robot], one.first[robot + 1]):
            time = one.times[sample]
            while other < last and two.times[other + 1] <= time:
                other += 1
            if time <= until:
                apart = one.points[sample] - point_at(two, other, last, time)
                farthest = max(farthest, dot(apart, apart))
    return math.sqrt(farthest)


@inline
def _measure_limits(tracks: Tracks, body: Record, first: int, last: int, worst: Records) -> None:
    """The motion begins and ends at rest."""
    velocity, span = 0j, 0.0
    for sample in range(first, last + (last > first)):
        earlier, earlier_span, time = velocity, span, tracks.times[sample]
        velocity, span = 0j, 0.0
        if sample < last:
            span = tracks.times[sample + 1] - time
            velocity = (tracks.points[sample + 1] - tracks.points[sample]) * (1.0 / span)
            _note(worst[SPEED], norm(velocity), body.speed * (1.0 + 1e-6) + 1e-9 / span, time)
        if body.accel < math.inf:
            during = 0.5 * (min(span, LONGEST_SPAN) + min(earlier_span, LONGEST_SPAN))
            _note(worst[ACCEL], norm(velocity - earlier) / during, body.accel * 1.001, time)


@inline
def _needed(full: float, bare: float, at_start: float, just_now: float) -> float:
    """The distance to keep. An overlap that was there at the start only must not grow."""
    return min(full, max(at_start, just_now)) if at_start < bare else full


@inline
def _wall_depth(walls: Walls, body: Record, a: complex, b: complex, radius: float) -> float:
    depth = 0.0
    for row in rows_near(walls.buckets, a, b, radius):
        for cell in cells_near(walls.buckets, row, a, b, radius):
            link = walls.buckets.head[cell, 0]
            while link >= 0:
                index, link = follow(walls.buckets, link)
                wall = walls.segments[index]
                if wall_is_far(wall, a, b, radius):
                    continue
                distance = norm(segment_offset(a, b, wall.a, wall.b)) - wall.pad
                if distance < radius:
                    at_start, just_now = wall_distance(wall, body.start), wall_distance(wall, a)
                    depth = max(depth, _needed(radius, body.radius, at_start, just_now) - distance)
    return depth


@kernel
def slabs_for(tracks: Tracks, samples: int) -> tuple[float, int]:
    """The length and number of slabs that cover all motion, with about so many samples in each."""
    end, most = 1e-9, 0
    for robot in range(len(tracks.first) - 1):
        end = max(end, tracks.times[tracks.first[robot + 1] - 1])
        most = max(most, tracks.first[robot + 1] - tracks.first[robot])
    slabs = most // samples + 1
    return end * (1.0 + 1e-9) / slabs, slabs


@builder
def measure_pairs(
    first: int, stop: int, tracks: Tracks, bodies: Records, slab: float, tolerance: float
) -> Records:
    """The faults between robots in these slabs of time."""
    reaches = np.empty(len(bodies), np.float64)
    for robot in range(len(bodies)):
        reaches[robot] = bodies[robot].radius + bodies[robot].margin
    near = encounters(tracks, reaches, np.ones(len(bodies), np.bool_), slab, first, stop)
    faults, count = np.empty(len(near), FAULT), 0
    for row in range(len(near)):
        _measure_pair(tracks, bodies, near[row], slab, tolerance, faults[count])
        count += faults[count].amount > 0.0
    return faults[:count]


@inline
def _measure_pair(
    tracks: Tracks, bodies: Records, meeting: Indices, slab: float, tolerance: float, worst: Record
) -> None:
    """Between one sample of either robot and the next, their offset changes steadily."""
    worst.kind, worst.robot, worst.other, worst.amount = PAIR, meeting[1], meeting[0], 0.0
    one, two = bodies[meeting[0]], bodies[meeting[1]]
    time, end = meeting[2] * slab, (meeting[2] + 1) * slab
    own, own_last = sample_at(tracks, meeting[0], time)
    other, other_last = sample_at(tracks, meeting[1], time)
    bare, at_start = one.radius + two.radius, norm(one.start - two.start)
    a, c = point_at(tracks, own, own_last, time), point_at(tracks, other, other_last, time)
    while time < end:
        own_until = tracks.times[own + 1] if own < own_last else math.inf
        other_until = tracks.times[other + 1] if other < other_last else math.inf
        until = min(own_until, other_until, end)
        own_end = point_at(tracks, own, own_last, until)
        other_end = point_at(tracks, other, other_last, until)
        for left in range(max(_pieces(one, own_end - a), _pieces(two, other_end - c)), 0, -1):
            b, d = a + (own_end - a) * (1.0 / left), c + (other_end - c) * (1.0 / left)
            gap = closest_approach(a - c, b - d)
            if dot(gap, gap) < (bare + one.margin + two.margin) ** 2:
                full = bare
                if _is_planned(one, until) or _is_planned(two, until):
                    full = least_radius_on(one, a, b) + least_radius_on(two, c, d)
                _note(
                    worst, _needed(full, bare, at_start, norm(a - c)) - norm(gap), tolerance, time
                )
            a, c = b, d
        own, other = own + (own_until <= until), other + (other_until <= until)
        time, a, c = until, own_end, other_end


@inline
def _is_planned(body: Record, time: float) -> bool:
    """Margins are owed only where the planner had a say."""
    return bool(time > body.committed and not body.parked)
