"""Margins, prefixes, acceleration limits and smoothness."""

from dataclasses import replace

import numpy as np
import pytest
from oracle import Scene, faults
from random_worlds import draw_problem
from scenes import HALL, arrival, bundled, floor, lattice_crowd, path_of, robot, solved, with_robots

from tfdp_ros.certify import find_faults
from tfdp_ros.model import Box, Options, Prefix, Problem, Status
from tfdp_ros.motion.trajectories import trajectories_of
from tfdp_ros.planner import plan, warm_up
from tfdp_ros.polish import polish
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.search.first_guess import first_guess
from tfdp_ros.world.fleet import Fleet

PILLARED = replace(HALL, obstacles=(Box((5, 5), (2, 2)),))
CROSSING = robot("a", (1, 5), (9, 5)), robot("b", (9, 5), (1, 5)), robot("c", (5, 1), (5, 9))


def prefix_of(track, until=np.inf):
    kept = track.times <= until
    return Prefix(track.times[kept], track.positions[kept])


@pytest.mark.parametrize("max_accel", [None, 1.0])
def test_a_margin_is_kept_as_if_every_robot_were_that_much_larger(max_accel):
    problem = with_robots(Problem(PILLARED, CROSSING, margin=0.2), max_accel=max_accel)
    assert faults(with_robots(problem, radius=0.45), solved(problem)) == []


def test_a_margin_tapers_at_tight_ends_and_is_whole_between_them():
    (track,) = solved(Problem(HALL, [robot("a", (1, 0.25), (9, 0.27))], margin=0.2)).trajectories
    path = path_of(track)
    middle = path[(path[:, 0] > 3) & (path[:, 0] < 7)]
    assert Scene(HALL).clearance(middle, middle).min() > 0.45 - 1e-6


@pytest.mark.parametrize("margin", [0, 0.1])
def test_a_plan_begins_with_exactly_the_prefix_and_others_give_way_to_it(margin):
    prefix = Prefix([0, 0.37, 1.9, 4.03, 6.5], [[1, 5], [1.3, 5.1], [2.7, 4.8], [4.8, 5], [4.8, 5]])
    problem = Problem(HALL, [replace(CROSSING[0], prefix=prefix), *CROSSING[1:]], margin)
    track = solved(problem).trajectories[0]
    assert track.times[:5].tolist() == prefix.times.tolist()
    assert track.positions[:5].tolist() == prefix.positions.tolist()


@pytest.mark.parametrize("name", ["room", "dense", "shelf", "bottleneck"])
@pytest.mark.parametrize("max_accel", [None, 2.0])
def test_one_robot_is_replanned_among_others_that_keep_their_trajectories(name, max_accel):
    problem = with_robots(bundled(name), max_accel=max_accel)
    before = solved(problem).trajectories
    robots = [
        replace(each, goal=None, prefix=prefix_of(track))
        for each, track in zip(problem.robots, before, strict=True)
    ]
    robots[3] = problem.robots[3]
    after = solved(replace(problem, robots=robots), time_limit=5).trajectories
    for index in set(range(len(robots))) - {3}:
        np.testing.assert_array_equal(after[index].positions, before[index].positions)
        np.testing.assert_array_equal(after[index].times, before[index].times)


@pytest.mark.parametrize("name", ["room", "dense", "shelf", "bottleneck"])
def test_a_fleet_on_the_move_is_replanned_from_the_first_part_of_its_own_plan(name):
    problem = bundled(name)
    before = solved(problem)
    cut = before.makespan / 4
    robots = [
        replace(each, prefix=Prefix(times, track.positions_at(times)))
        for each, track in zip(problem.robots, before.trajectories, strict=True)
        for times in [np.append(track.times[track.times < cut], cut)]
    ]
    assert solved(replace(problem, robots=robots), time_limit=5).makespan < 4 * before.makespan


def test_the_prefix_of_a_limited_robot_has_to_bring_it_to_rest():
    mover = robot("a", (1, 5), (4, 5), max_accel=1.0)
    (track,) = solved(Problem(HALL, [mover])).trajectories
    whole, cut = (replace(mover, goal=(8, 8), prefix=prefix_of(track, end)) for end in (np.inf, 2))
    assert solved(Problem(HALL, [whole])).makespan < 20
    result = plan(Problem(HALL, [cut]))
    assert result.status is Status.INVALID_REQUEST
    assert "m/s^2" in result.message


def test_a_prefix_that_ends_still_within_a_tolerated_overlap_is_continued():
    mover = robot("a", (0.2, 5), (9, 5), prefix=Prefix([0, 0.1], [[0.2, 5], [0.22, 5]]))
    result = plan(Problem(HALL, [mover]), time_limit=2)
    assert result.solved, result.message


@pytest.mark.parametrize(
    ("points", "seconds", "reason"),
    [
        ([[1, 5], [3, 5]], 1, "a reaches 2 m/s"),
        ([[1, 5], [8, 5]], 9, "too close to an obstacle"),
        ([[1, 5], [5, 5]], 9, "too close to an obstacle"),
        ([[1, 5], [-5, 5]], 9, "too close to an obstacle"),
        ([[1, 5], [1, 9]], 9, "a and p are"),
        ([[1, 5], [1, 6.9]], 9, "a and p are"),
    ],
    ids=["fast", "through a wall", "into a wall", "outside", "through a robot", "into a robot"],
)
def test_a_faulty_prefix_is_an_invalid_request(points, seconds, reason):
    committed = robot("a", (1, 5), (9, 9), prefix=Prefix([0, seconds], points))
    result = plan(Problem(PILLARED, [committed, robot("p", (1, 7), None)]), time_limit=2)
    assert (result.status, result.trajectories) == (Status.INVALID_REQUEST, ()), result.message
    assert reason in result.message


@pytest.mark.parametrize(
    ("length", "max_accel"), [(8, 0.05), (8, 0.5), (8, 50), (0.3, 0.5), (0.01, 0.5)]
)
def test_a_limited_robot_goes_from_rest_to_rest_without_crawling(length, max_accel):
    mover = robot("a", (1, 5), (1 + length, 5), max_accel=max_accel)
    (track,) = solved(Problem(HALL, [mover])).trajectories
    top = min(1.0, (length * max_accel) ** 0.5)
    quickest = length / top + top / max_accel
    assert 0.99 * quickest - 0.1 < arrival(track) < 1.5 * quickest + 0.5


@pytest.mark.parametrize("name", ["basic", "dense", "room", "shelf", "standoff", "warehouse"])
def test_fleets_in_which_some_robots_have_limits_are_solved(name):
    problem = bundled(name)
    robots = [
        replace(each, max_accel=[None, 0.3 * each.max_speed, 3 * each.max_speed][index % 3])
        for index, each in enumerate(problem.robots)
    ]
    assert solved(replace(problem, robots=robots)).makespan < 4 * solved(problem).makespan


@pytest.mark.parametrize("seed", [203, 209, 219, 234, 235, 256])
def test_limited_robots_keep_a_tapering_margin_from_each_other_at_the_first_try(seed):
    problem, rng = draw_problem(seed)[0], np.random.RandomState(seed)
    robots = [
        replace(each, max_accel=each.max_speed**2 / each.radius * 10 ** rng.uniform(-1.5, 0.5))
        for each in problem.robots
    ]
    warm_up()
    fleet, budget = Fleet.of(Problem(problem.workspace, robots, 0.3 * robots[0].radius)), Budget(30)
    draft = polish(fleet, first_guess(fleet, seed, 0, budget), Options(seed=seed), 0, budget)
    assert find_faults(fleet.problem, trajectories_of(fleet, draft.tracks, draft.headings)) == []


def test_a_limited_crowd_is_solved():
    assert solved(with_robots(lattice_crowd(), max_accel=1.0)).makespan < 300


def test_a_robot_without_a_limit_is_not_slowed_by_one_far_away():
    free, sluggish = robot("a", (1, 1), (9, 1)), robot("b", (1, 9), (9, 9), max_accel=0.05)
    assert arrival(solved(Problem(HALL, [free, sluggish])).trajectories[0]) < 8.4


def test_a_short_trip_is_not_stretched_to_the_length_of_a_long_one():
    trips = robot("a", (1, 1), (2, 1)), robot("b", (1, 9), (9, 9), max_speed=0.1)
    assert arrival(solved(Problem(HALL, trips)).trajectories[0]) < 1.5


def roughness(result, step):
    return sum(np.square(np.diff(path_of(each, step), 2, 0)).sum() for each in result.trajectories)


@pytest.mark.parametrize("name", ["dense", "room", "shelf"])
def test_without_denoising_a_plan_is_valid_but_rougher(name):
    problem = bundled(name)
    raw, step = (
        solved(problem, denoise_steps=0),
        problem.robots[0].radius / problem.robots[0].max_speed,
    )
    assert raw.engine == ""
    assert roughness(raw, step) > 1.2 * roughness(solved(problem), step)


@pytest.mark.parametrize("free", range(6))
def test_one_limited_robot_is_replanned_among_others_that_will_not_wait(free):
    problem = with_robots(bundled("basic"), max_accel=0.15)
    standing = solved(problem).trajectories
    robots = [
        each if index == free else replace(each, goal=None, prefix=Prefix(old.times, old.positions))
        for index, (each, old) in enumerate(zip(problem.robots, standing, strict=True))
    ]
    assert solved(replace(problem, robots=robots)).trajectories[free].length > 0.8


def test_a_parked_robot_that_plugs_the_only_door_is_named():
    robots = robot("a", (0.5, 0.5), (4.5, 0.5), 0.4), robot("plug", (2.5, 0.5), None, 0.4)
    result = plan(Problem(floor("....."), robots), time_limit=1e4)
    assert result.status is Status.TIMEOUT
    assert result.message.endswith("cannot give way: plug")
