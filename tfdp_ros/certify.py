"""The certificate: exact, in continuous time and float64, on the very samples of a plan.

It uses the walls and the robots' sizes, and nothing of the field, the roadmap or the scores.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from tfdp_ros.model import InvalidInput, Problem, Trajectory, checks
from tfdp_ros.model.checks import Floats
from tfdp_ros.motion import measures
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.world.fleet import TOLERANCE, Fleet
from tfdp_ros.world.overlaps import describe, is_tolerated, overlaps_at
from tfdp_ros.world.tracks import Tracks, join_tracks
from tfdp_ros.world.walls import as_points

_SAMPLES_PER_SLAB = 8
_SENTENCES = {
    measures.MALFORMED: "{name} needs finite samples whose times rise from 0",
    measures.START: "{name} misses its start by {amount:.2g} m",
    measures.GOAL: "{name} misses its goal by {amount:.2g} m",
    measures.START_HEADING: "{name} misses its start heading",
    measures.GOAL_HEADING: "{name} misses its goal heading",
    measures.PARKED: "{name} is parked but moves",
    measures.PREFIX: "{name} leaves its prefix",
    measures.SPEED: "{name} reaches {amount:.7g} m/s at t={time:.3f} s; "
    "its limit is {robot.max_speed:g} m/s",
    measures.ACCEL: "{name} reaches {amount:.5g} m/s^2 at t={time:.3f} s; "
    "its limit is {robot.max_accel:g} m/s^2",
    measures.WALL: "{name} is {amount:.2g} m too close to an obstacle or the border "
    "after t={time:.3f} s",
    measures.PAIR: "{name} and {other} are {amount:.2g} m too close after t={time:.3f} s",
}


def find_faults(problem: Problem, trajectories: Sequence[Trajectory]) -> list[str]:
    """A sentence for each way in which the trajectories fail to solve the problem."""
    counts = Counter(trajectory.name for trajectory in trajectories)
    counts.subtract(robot.name for robot in problem.robots)
    if strays := [(name, count) for name, count in counts.items() if count]:
        return [
            f"{name} has {'no trajectory' if count < 0 else 'a trajectory too many'}"
            for name, count in strays
        ]
    by_name = {trajectory.name: trajectory for trajectory in trajectories}
    times, points, headings = [], [], []
    try:
        for each in (by_name[robot.name] for robot in problem.robots):
            clock, positions = checks.timed_points(each.name, each.times, each.positions)
            times.append(clock)
            points.append(as_points(positions))
            headings.append(checks.array(f"headings of {each.name}", each.headings))
            if len(headings[-1]) != len(clock):
                return [f"{each.name} needs one heading for each sample"]
    except InvalidInput as error:
        return [str(error)]
    fleet, tracks = Fleet.of(problem), join_tracks(times, points)
    deep = [each for each in overlaps_at(fleet, "start") if not is_tolerated(fleet, each)]
    faults = [describe(fleet, "start", overlap) for overlap in deep]
    return faults + certify(fleet, tracks, np.concatenate(headings), TOLERANCE, Budget(math.inf))


def certify(
    fleet: Fleet, tracks: Tracks, headings: Floats, tolerance: float, budget: Budget
) -> list[str]:
    """The faults of a motion, in the world's frame, whose starts have been checked."""
    local, rows = _alone(fleet, tracks, headings, tolerance, budget)
    if all(kind != measures.MALFORMED for kind, *_ in rows):
        rows += _pairs(fleet, local, tolerance, budget)
    return _sentences(fleet, rows)


def prefix_faults(fleet: Fleet, budget: Budget) -> list[str]:
    """What is wrong with the prefixes themselves, each taken as a motion from rest to rest."""
    headings, bodies = np.zeros(len(fleet.prefixes.times)), fleet.bodies
    local, rows = _alone(fleet, fleet.prefixes, headings, fleet.tolerance, budget)
    rows += _pairs(fleet, local, fleet.tolerance, budget)
    bound_until = np.where(bodies["parked"], math.inf, bodies["committed"])
    return _sentences(
        fleet,
        [
            (kind, one, two, amount, time)
            for kind, one, two, amount, time in rows
            if measures.SPEED <= kind < measures.PAIR
            or (kind == measures.PAIR and time < min(bound_until[one], bound_until[two]))
        ],
    )


_Row = tuple[int, int, int, float, float]  # the fields of measures.FAULT


def _alone(
    fleet: Fleet, tracks: Tracks, headings: Floats, tolerance: float, budget: Budget
) -> tuple[Tracks, list[_Row]]:
    local = Tracks(tracks.first, tracks.times, np.empty_like(tracks.points))
    world, count = fleet.world, len(fleet.bodies)
    motion = measures.Motion(tracks, local, headings, fleet.prefixes, fleet.tasks, fleet.bodies)
    cost, arguments = 60 * len(headings) / count, (motion, world.frame, world.walls, tolerance)
    found = budget.spread(measures.measure_alone, count, cost, *arguments)
    return local, [row for part in found for row in part.tolist()]


def _pairs(fleet: Fleet, local: Tracks, tolerance: float, budget: Budget) -> list[_Row]:
    """The first fault of each pair."""
    slab, slabs = measures.slabs_for(local, _SAMPLES_PER_SLAB)
    cost, arguments = 200 * len(fleet.bodies), (local, fleet.bodies, slab, tolerance)
    found = budget.spread(measures.measure_pairs, slabs, cost, *arguments)
    return list({row[1:3]: row for part in found[::-1] for row in part[::-1].tolist()}.values())


def _sentences(fleet: Fleet, rows: list[_Row]) -> list[str]:
    robots = fleet.problem.robots
    return [
        _SENTENCES[kind].format(
            name=robots[one].name, other=robots[two].name, robot=robots[one], amount=by, time=time
        )
        for kind, one, two, by, time in sorted(rows)
    ]
