"""Turn a timed motion into the trajectories that the user gets."""

import math
from typing import NamedTuple

import numpy as np

from tfdp_ros.model import Trajectory
from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import builder, inline
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Indices, Points, Record, Records, dot
from tfdp_ros.world.tracks import Tracks
from tfdp_ros.world.walls import Frame

_CREEP = 0.02  # of the top speed; a slower robot is waiting, and keeps its heading


class Timed(NamedTuple):
    """What each robot does after its prefix, in the local frame and in seconds."""

    first: Indices  # [robots]: the sample at which it leaves the end of its prefix
    last: Indices  # [robots]: the one at which it rests for good
    times: Floats
    points: Points


def finish(fleet: Fleet, timed: Timed, tick: float) -> tuple[Tracks, Floats]:
    """The samples in the world's frame, with ends and prefixes exactly as given, and headings."""
    made = _finish(timed, fleet.prefixes, fleet.tasks, fleet.world.frame, tick)
    return Tracks(*made[:3]), made[3]


def trajectories_of(fleet: Fleet, tracks: Tracks, headings: Floats) -> tuple[Trajectory, ...]:
    positions, first = tracks.points.view(np.float64).reshape(-1, 2), tracks.first.tolist()
    return tuple(
        [
            Trajectory(robot.name, tracks.times[a:b], positions[a:b], headings[a:b])
            for robot, a, b in zip(fleet.problem.robots, first, first[1:], strict=False)
        ]
    )


@builder
def _finish(
    timed: Timed, prefixes: Tracks, tasks: Records, frame: Frame, tick: float
) -> tuple[Indices, Floats, Points, Floats]:
    most = len(prefixes.times) + len(tasks)
    for robot in range(len(tasks)):
        most += timed.last[robot] - timed.first[robot] + 1
    times, headings = np.empty(most, np.float64), np.empty(most, np.float64)
    tracks = Tracks(np.zeros(len(tasks) + 1, np.int64), times, np.empty(most, np.complex128))
    for robot in range(len(tasks)):
        _add_samples(timed, prefixes, tasks[robot], robot, frame, tick, tracks)
        _face_forward(tracks, tasks[robot], robot, headings)
    size = tracks.first[len(tasks)]
    return tracks.first, times[:size], tracks.points[:size], headings[:size]


@inline
def _add_samples(
    timed: Timed, prefixes: Tracks, task: Record, robot: int, frame: Frame, tick: float, out: Tracks
) -> None:
    first = size = out.first[robot]
    for sample in range(prefixes.first[robot], prefixes.first[robot + 1]):
        out.times[size], out.points[size] = prefixes.times[sample], prefixes.points[sample]
        size += 1
    out.points[first] = task.start
    if timed.last[robot] > timed.first[robot]:
        promised = out.times[size - 1] + 1e-9 * tick
        for sample in range(timed.first[robot], timed.last[robot] + 1):
            if timed.times[sample] > promised:
                point = timed.points[sample] * frame.turn + frame.origin
                is_there = timed.points[sample] == timed.points[timed.last[robot]]
                out.times[size], out.points[size] = (
                    timed.times[sample],
                    task.goal if is_there else point,
                )
                size += 1
    if size == first + 1 and max(task.start_heading, task.goal_heading) < math.inf:
        out.times[size], out.points[size] = tick, task.start  # it only turns
        size += 1
    out.first[robot + 1] = size


@inline
def _face_forward(tracks: Tracks, task: Record, robot: int, headings: Floats) -> None:
    """Along the path, and as asked at the ends."""
    first, last = tracks.first[robot], tracks.first[robot + 1] - 1
    heading, known_from = task.start_heading, first
    for sample in range(first, last + 1):
        if sample < last:
            step = tracks.points[sample + 1] - tracks.points[sample]
            span = tracks.times[sample + 1] - tracks.times[sample]
            if dot(step, step) > (_CREEP * task.speed * span) ** 2:
                heading = math.atan2(step.imag, step.real)
        if heading < math.inf or sample == last:
            for earlier in range(known_from, sample + 1):
                headings[earlier] = heading if heading < math.inf else 0.0
            known_from = sample + 1
    for sample, given in ((first, task.start_heading), (last, task.goal_heading)):
        if given < math.inf:
            headings[sample] = given
