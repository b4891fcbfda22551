"""The timed polylines of a whole fleet in flat arrays, and which of them come near each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import inline, kernel
from tfdp_ros.world.buckets import (
    Buckets,
    cells_near,
    roll_back,
    empty_buckets,
    enlarged,
    follow,
    insert,
    overflowed,
    rows_near,
)
from tfdp_ros.world.geometry import Indices, Points, Records, closest_approach, norm, record_type

# One robot in one slab of time: never more than `reach` from a point that moves steadily a to b.
_SWEEP = record_type(a="c16", b="c16", reach="f8", sample="i8", seen_by="i8")


class Tracks(NamedTuple):
    first: Indices  # [robots + 1]: where each robot's samples begin
    times: Floats
    points: Points


def join_tracks(times: Sequence[Floats], points: Sequence[Points]) -> Tracks:
    first = np.cumsum([0, *map(len, times)])
    return Tracks(first, np.concatenate(times), np.concatenate(points))


def standing_tracks(points: Points) -> Tracks:
    """Robots that never move."""
    return Tracks(np.arange(len(points) + 1), np.zeros(len(points)), np.ascontiguousarray(points))


@inline
def point_at(tracks: Tracks, sample: int, last: int, time: float) -> complex:
    """Where a robot is at `time`, given its latest `sample` by then and its `last` one."""
    if sample == last:
        return complex(tracks.points[last])
    share = (time - tracks.times[sample]) / (tracks.times[sample + 1] - tracks.times[sample])
    return complex(tracks.points[sample] + (tracks.points[sample + 1] - tracks.points[sample]) * share)


def encounters(
    tracks: Tracks, reaches: Floats, low: complex, high: complex, slab: float, slabs: int
) -> Indices:
    """Rows of (robot, earlier robot, slab) for all that may come within their `reaches` summed.

    Time is cut into `slabs` pieces of length `slab`. A pair at rest for good is listed only once
    more. `low` and `high` are the corners of the region, and affect only the speed.
    """
    count, size = len(reaches), high - low
    side = max(8.0 * float(reaches.sum()) / count, (size.real * size.imag / (4 * count)) ** 0.5)
    buckets = empty_buckets(low, high, side, 32 * count)
    rows = np.empty((4 * len(tracks.times) + 16, 3), np.int64)
    while True:
        found = _find_encounters(tracks, reaches, slab, slabs, buckets, np.empty(count, _SWEEP), rows)
        if overflowed(buckets):
            buckets = enlarged(buckets)
        elif found > len(rows):
            rows = np.empty((found, 3), np.int64)
        else:
            return rows[:found]


@kernel
def _find_encounters(
    tracks: Tracks,
    reaches: Floats,
    slab: float,
    slabs: int,
    buckets: Buckets,
    sweeps: Records,
    rows: Indices,
) -> int:
    found = 0
    for robot in range(len(reaches)):
        sweeps[robot].sample = tracks.first[robot]
        sweeps[robot].b = tracks.points[tracks.first[robot]]
    for index in range(slabs):
        for robot in range(len(reaches)):
            _advance(tracks, robot, sweeps, index * slab, (index + 1) * slab)
            sweeps[robot].reach += reaches[robot]
            found = _meet_earlier(tracks, robot, index, index * slab, buckets, sweeps, rows, found)
            insert(buckets, robot, sweeps[robot].a, sweeps[robot].b, sweeps[robot].reach, 0)
        if overflowed(buckets):
            break
        roll_back(buckets, 0)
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
        sweep.reach = max(sweep.reach, norm(tracks.points[sample] - steady))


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
                if norm(gap) <= own.reach + other.reach:
                    if found < len(rows):
                        rows[found, 0], rows[found, 1], rows[found, 2] = robot, index, slab
                    found += 1
    return found
