"""The timed polylines of a whole fleet in flat arrays, and which of them come near each other."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import builder, inline, integer, routine
from tfdp_ros.world.buckets import (
    Buckets,
    cells_near,
    empty_buckets,
    follow,
    insert,
    overflowed,
    roll_back,
    rows_near,
)
from tfdp_ros.world.geometry import Indices, Points, Records, closest_approach, dot, record_type

# One robot in one slab of time: never more than `reach` from a point that moves steadily a to b.
_SWEEP = record_type(a="c16", b="c16", reach="f8", sample="i8", seen_by="i8")


class Tracks(NamedTuple):
    first: Indices  # [robots + 1]: where each robot's samples begin
    times: Floats
    points: Points


def join_tracks(times: Sequence[Floats], points: Sequence[Points]) -> Tracks:
    first = np.cumsum([0, *map(len, times)])
    return Tracks(first, np.concatenate(times), np.concatenate(points))


def track_of(tracks: Tracks, robot: int) -> tuple[Floats, Points]:
    samples = slice(*tracks.first[robot : robot + 2].tolist())
    return tracks.times[samples], tracks.points[samples]


def standing_tracks(points: Points) -> Tracks:
    """Robots that never move."""
    return Tracks(np.arange(len(points) + 1), np.zeros(len(points)), points.copy())


@inline
def point_at(tracks: Tracks, sample: int, last: int, time: float) -> complex:
    """Where a robot is at `time`, given its latest `sample` by then and its `last` one."""
    if sample == last:
        return complex(tracks.points[last])
    share = (time - tracks.times[sample]) / (tracks.times[sample + 1] - tracks.times[sample])
    return complex(
        tracks.points[sample] + (tracks.points[sample + 1] - tracks.points[sample]) * share
    )


@inline
def sample_at(tracks: Tracks, robot: int, time: float) -> tuple[int, int]:
    """A robot's latest sample by `time`, and its last one."""
    low, last = tracks.first[robot], tracks.first[robot + 1] - 1
    high = last
    while low < high:
        middle = (low + high + 1) >> 1
        low, high = (middle, high) if tracks.times[middle] <= time else (low, middle - 1)
    return low, last


@builder
def encounters(
    tracks: Tracks, reaches: Floats, watched: NDArray[np.bool_], slab: float, first: int, stop: int
) -> Indices:
    """Rows of (robot, robot, slab) for all that may come within their `reaches` summed.

    Time is cut into pieces of length `slab`, of which those from `first` to `stop` are searched.
    A pair is listed only if one of them is `watched`, and only once more if both rest for good.
    """
    count = len(reaches)
    sweeps, links, found = np.empty(count, _SWEEP), 16 * count, 4 * count * (stop - first)
    while True:
        low, high, side = _begin(tracks, reaches, first * slab, sweeps)
        buckets = empty_buckets(low, high, side, links, integer(1))
        rows = np.empty((found, 3), np.int64)
        found = _find_encounters(tracks, reaches, watched, slab, first, stop, buckets, sweeps, rows)
        if found <= len(rows) and not overflowed(buckets):
            return rows[:found]
        links, found = max(links, 2 * buckets.used[0]), max(found, len(rows))


@routine
def _begin(
    tracks: Tracks, reaches: Floats, time: float, sweeps: Records
) -> tuple[complex, complex, float]:
    """Place the robots. Returns the corners of the region and a cell size that suit them."""
    left, bottom, right, top, total = math.inf, math.inf, -math.inf, -math.inf, 0.0
    for robot in range(len(reaches)):
        sample, last = sample_at(tracks, robot, time)
        sweeps[robot].sample, sweeps[robot].b = sample, point_at(tracks, sample, last, time)
        total += reaches[robot]
        for point in (sweeps[robot].b, tracks.points[last]):
            left, right = min(left, point.real), max(right, point.real)
            bottom, top = min(bottom, point.imag), max(top, point.imag)
    sparse = math.sqrt((right - left) * (top - bottom) / (2 * len(reaches)))
    return complex(left, bottom), complex(right, top), max(6.0 * total / len(reaches), sparse)


@inline
def _find_encounters(
    tracks: Tracks,
    reaches: Floats,
    watched: NDArray[np.bool_],
    slab: float,
    first: int,
    stop: int,
    buckets: Buckets,
    sweeps: Records,
    rows: Indices,
) -> int:
    found = 0
    for index in range(first, stop):
        for turn in range(2 * len(reaches)):  # first the watched ones, and only they are filed
            is_early = turn < len(reaches)
            robot = turn if is_early else turn - len(reaches)
            if watched[robot] != is_early:
                continue
            _advance(tracks, robot, sweeps, index * slab, (index + 1) * slab)
            sweeps[robot].reach += reaches[robot]
            found = _meet_earlier(tracks, robot, index, index * slab, buckets, sweeps, rows, found)
            if is_early:
                insert(buckets, robot, sweeps[robot].a, sweeps[robot].b, sweeps[robot].reach, 0)
        if overflowed(buckets):
            break
        roll_back(buckets, integer(0))
    return found


@inline
def _advance(tracks: Tracks, robot: int, sweeps: Records, begin: float, end: float) -> None:
    sweep, last = sweeps[robot], tracks.first[robot + 1] - 1
    passed = sweep.sample
    while sweep.sample < last and tracks.times[sweep.sample + 1] <= end:
        sweep.sample += 1
    sweep.a, sweep.b = sweep.b, point_at(tracks, sweep.sample, last, end)
    sweep.reach, sweep.seen_by = 0.0, -1
    velocity = (sweep.b - sweep.a) * (1.0 / (end - begin))
    for sample in range(passed + 1, sweep.sample + 1):
        steady = sweep.a + velocity * (tracks.times[sample] - begin)
        stray = tracks.points[sample] - steady
        sweep.reach = max(sweep.reach, dot(stray, stray))
    sweep.reach = math.sqrt(sweep.reach)


@inline
def _meet_earlier(
    tracks: Tracks,
    robot: int,
    slab: int,
    begin: float,
    buckets: Buckets,
    sweeps: Records,
    rows: Indices,
    found: int,
) -> int:
    own = sweeps[robot]
    resting = tracks.times[tracks.first[robot + 1] - 1] < begin
    for row in rows_near(buckets, own.a, own.b, own.reach):
        for cell in cells_near(buckets, row, own.a, own.b, own.reach):
            link = buckets.head[cell, 0]
            while link >= 0:
                index, link = follow(buckets, link)
                other = sweeps[index]
                if other.seen_by == robot:
                    continue
                other.seen_by = robot
                if resting and tracks.times[tracks.first[index + 1] - 1] < begin:
                    continue
                gap = closest_approach(own.a - other.a, own.b - other.b)
                if dot(gap, gap) <= (own.reach + other.reach) ** 2:
                    if found < len(rows):
                        rows[found, 0], rows[found, 1], rows[found, 2] = robot, index, slab
                    found += 1
    return found
