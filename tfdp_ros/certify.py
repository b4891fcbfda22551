"""The certificate: exact, in continuous time and float64, on the very samples of a plan.

It uses the walls and the robots' sizes, and nothing of the field, the roadmap or the scores.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from tfdp_ros.model import InvalidInput, Problem, Robot, Trajectory, Unsupported, checks
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import inline, kernel, routine
from tfdp_ros.world.bodies import radius_on
from tfdp_ros.world.buckets import cells_near, follow, rows_near
from tfdp_ros.world.fleet import TOLERANCE, Fleet
from tfdp_ros.world.geometry import (
    Indices,
    Record,
    Records,
    closest_approach,
    norm,
    record_type,
    segment_offset,
)
from tfdp_ros.world.overlaps import describe, is_tolerated, overlaps_at
from tfdp_ros.world.tracks import Tracks, encounters, join_tracks, point_at
from tfdp_ros.world.walls import Walls, as_points, wall_distance, wall_is_far

_WORST = record_type(amount="f8", time="f8")  # the worst of one kind of fault, and when it is
_SAMPLES_PER_SLAB = 8


def refuse_unsupported(problem: Problem) -> None:
    """A limit that cannot be certified is refused, never ignored."""
    for robot in problem.robots:
        if robot.max_accel is not None:
            raise Unsupported(f"max_accel of {robot.name} is not available in this version")


def find_faults(problem: Problem, trajectories: Sequence[Trajectory]) -> list[str]:
    """A sentence for each way in which the trajectories fail to solve the problem."""
    refuse_unsupported(problem)
    counts = Counter(trajectory.name for trajectory in trajectories)
    counts.subtract(robot.name for robot in problem.robots)
    if strays := [(name, count) for name, count in counts.items() if count]:
        return [
            f"{name} has no trajectory" if count < 0 else f"there is a trajectory too many for {name}"
            for name, count in strays
        ]
    by_name = {trajectory.name: trajectory for trajectory in trajectories}
    ordered = [by_name[robot.name] for robot in problem.robots]
    try:
        for each in ordered:
            checks.timed_points(each.name, each.times, each.positions)
            if len(checks.array(f"headings of {each.name}", each.headings)) != len(each.times):
                return [f"{each.name} needs one heading for each sample"]
    except InvalidInput as error:
        return [str(error)]
    fleet = Fleet.of(problem)
    deep = [each for each in overlaps_at(fleet, "start") if not is_tolerated(fleet, each)]
    faults = [describe(fleet, "start", overlap) for overlap in deep]
    times = [np.asarray(each.times, np.float64) for each in ordered]
    tracks = join_tracks(times, [as_points(each.positions) for each in ordered])
    return faults + certify(fleet, ordered, tracks, TOLERANCE, Budget(math.inf))


def certify(
    fleet: Fleet, trajectories: Sequence[Trajectory], tracks: Tracks, tolerance: float, budget: Budget
) -> list[str]:
    """The faults of trajectories whose starts have been checked. `tracks` holds their samples."""
    if not (np.isfinite(tracks.times).all() and np.isfinite(tracks.points).all()):
        return ["the samples are not finite"]
    world, bodies, count = fleet.world, fleet.bodies, len(fleet.bodies)
    faults = [
        f"{robot.name} {fault}"
        for robot, trajectory in zip(fleet.problem.robots, trajectories, strict=True)
        for fault in _task_faults(robot, trajectory)
    ]
    local = tracks._replace(points=world.frame.to_local(tracks.points))
    speeds, depths = np.zeros(count, _WORST), np.zeros(count, _WORST)
    cost = 100 * len(tracks.times) / count
    budget.spread(_check_alone, count, cost, tracks, local, bodies, world.walls, speeds, depths)
    for robot in np.flatnonzero(speeds["amount"]).tolist():
        speed, time = speeds[robot]
        limit = f"its limit is {bodies[robot].speed:g} m/s"
        faults.append(f"{fleet.name(robot)} reaches {speed:.7g} m/s at t={time:.3f} s; {limit}")
    for robot in np.flatnonzero(depths["amount"] > tolerance).tolist():
        depth, time = depths[robot]
        near = f"{depth:.2g} m too close to an obstacle or the border"
        faults.append(f"{fleet.name(robot)} is {near} after t={time:.3f} s")
    return faults if speeds["amount"].max() == math.inf else faults + _pair_faults(fleet, local, tolerance, budget)


def _task_faults(robot: Robot, trajectory: Trajectory) -> list[str]:
    faults = []
    for end, pose, sample in (("start", robot.start, 0), ("goal", robot.goal, -1)):
        if pose is None:
            continue
        if (miss := math.dist(trajectory.positions[sample].tolist(), pose[:2])) > TOLERANCE:
            faults.append(f"misses its {end} by {miss:.2g} m")
        if len(pose) > 2 and abs(math.remainder(trajectory.headings[sample] - pose[2], math.tau)) > 1e-6:
            faults.append(f"misses its {end} heading")
    if robot.prefix is not None or robot.goal is None:
        prefix = robot.prefix
        times, positions = ([0.0], [robot.start[:2]]) if prefix is None else (prefix.times, prefix.positions)
        promised = Trajectory(robot.name, np.asarray(times), np.asarray(positions), np.zeros(0))
        until = math.inf if robot.goal is None else times[-1]
        instants = np.append(times, trajectory.times[trajectory.times <= until])
        if abs(trajectory.positions_at(instants) - promised.positions_at(instants)).max() > TOLERANCE:
            faults.append("is parked but moves" if prefix is None else "leaves its prefix")
    return faults


def _pair_faults(fleet: Fleet, tracks: Tracks, tolerance: float, budget: Budget) -> list[str]:
    bodies, world = fleet.bodies, fleet.world
    slabs = int(np.diff(tracks.first).max()) // _SAMPLES_PER_SLAB + 1
    slab = max(float(tracks.times.max()), 1e-9) * (1 + 1e-9) / slabs
    reaches = bodies["radius"] + bodies["margin"]
    near = encounters(tracks, reaches, world.low, world.high, slab, slabs)
    worst = np.zeros(len(near), _WORST)
    budget.spread(_check_pairs, len(near), 200, tracks, bodies, near, slab, worst)
    faults: dict[tuple[int, int], str] = {}
    for row in np.flatnonzero(worst["amount"] > tolerance).tolist():
        (two, one, _), (depth, time) = near[row].tolist(), worst[row]
        names = f"{fleet.name(one)} and {fleet.name(two)}"
        faults.setdefault((one, two), f"{names} are {depth:.2g} m too close after t={time:.3f} s")
    return list(faults.values())


@inline
def _note(worst: Record, amount: float, time: float) -> None:
    if amount > worst.amount:
        worst.amount, worst.time = amount, time


@inline
def _needed(full: float, bare: float, at_start: float, just_now: float) -> float:
    """The distance to keep. An overlap that was there at the start only must not grow."""
    return min(full, max(at_start, just_now)) if at_start < bare else full


@kernel
def _check_alone(
    first: int,
    stop: int,
    tracks: Tracks,
    local: Tracks,
    bodies: Records,
    walls: Walls,
    speeds: Records,
    depths: Records,
) -> None:
    for robot in range(first, stop):
        body, begin, last = bodies[robot], tracks.first[robot], tracks.first[robot + 1] - 1
        if tracks.times[begin] != 0.0:
            _note(speeds[robot], math.inf, 0.0)
        for sample in range(begin, max(last, begin + 1)):
            after, time = min(sample + 1, last), tracks.times[sample]
            span, length = tracks.times[after] - time, norm(tracks.points[after] - tracks.points[sample])
            if after > sample and span <= 0.0:
                _note(speeds[robot], math.inf, time)
            elif length > body.speed * span * (1.0 + 1e-6) + 1e-9:
                _note(speeds[robot], length / span, time)
            a, b = local.points[sample], local.points[after]
            committed = 0.0 < tracks.times[after] <= body.committed  # its margin is spent
            radius = body.radius if committed else radius_on(body, a, b)
            _note(depths[robot], _wall_depth(walls, body, a, b, radius), time)


@routine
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
def _check_pairs(
    first: int, stop: int, tracks: Tracks, bodies: Records, near: Indices, slab: float, worst: Records
) -> None:
    """Between one sample of either robot and the next, their offset changes steadily."""
    for row in range(first, stop):
        one, two = bodies[near[row, 0]], bodies[near[row, 1]]
        time, end = near[row, 2] * slab, (near[row, 2] + 1) * slab
        own, own_last = _sample_at(tracks, near[row, 0], time)
        other, other_last = _sample_at(tracks, near[row, 1], time)
        bare, at_start = one.radius + two.radius, norm(one.start - two.start)
        before = point_at(tracks, own, own_last, time) - point_at(tracks, other, other_last, time)
        while time < end:
            own_next, other_next = min(own + 1, own_last), min(other + 1, other_last)
            own_until = tracks.times[own_next] if own < own_last else math.inf
            other_until = tracks.times[other_next] if other < other_last else math.inf
            until = min(own_until, other_until, end)
            after = point_at(tracks, own, own_last, until) - point_at(tracks, other, other_last, until)
            full = bare
            if until > one.committed or until > two.committed:
                full = radius_on(one, tracks.points[own], tracks.points[own_next])
                full += radius_on(two, tracks.points[other], tracks.points[other_next])
            needed = _needed(full, bare, at_start, norm(before))
            _note(worst[row], needed - norm(closest_approach(before, after)), time)
            own, other = own + (own_until <= until), other + (other_until <= until)
            time, before = until, after


@inline
def _sample_at(tracks: Tracks, robot: int, time: float) -> tuple[int, int]:
    """A robot's latest sample by `time`, and its last one."""
    low, last = tracks.first[robot], tracks.first[robot + 1] - 1
    high = last
    while low < high:
        middle = (low + high + 1) >> 1
        low, high = (middle, high) if tracks.times[middle] <= time else (low, middle - 1)
    return low, last
