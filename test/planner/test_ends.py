"""Starts, goals and headings, and the answer when there is no plan."""

import math
import re
import time
from dataclasses import replace

import numpy as np
import pytest
from oracle import Scene, faults
from scenes import AMPLE_TIME, HALL, bundled, floor, path_of, robot, solved, turned

from tfdp_ros.certify import find_faults
from tfdp_ros.model import Box, Circle, InvalidInput, Options, Problem, Status, Workspace
from tfdp_ros.planner import plan, warm_up

PILLARED = replace(HALL, obstacles=(Box((5, 5), (2, 2)), Circle((2, 8), 1)))


def refusal(problem, status, **settings):
    """The message of a refusal that does not wait for the time limit."""
    warm_up()
    began, result = time.monotonic(), plan(problem, **{"time_limit": AMPLE_TIME} | settings)
    assert (result.status, result.trajectories) == (status, ()), result.message
    assert time.monotonic() - began < AMPLE_TIME / 2
    return result.message


def escaped(problem):
    """A plan whose only faults by the oracle, which grants no tolerance, are there at the start."""
    result = plan(problem, time_limit=AMPLE_TIME)
    assert result.solved, result.message
    assert find_faults(problem, result.trajectories) == []
    standing = replace(problem, robots=[replace(each, goal=None) for each in problem.robots])
    at_start = [
        replace(t, times=t.times[:1], positions=t.positions[:1], headings=t.headings[:1])
        for t in result.trajectories
    ]
    assert faults(problem, result) == faults(standing, replace(result, trajectories=at_start))
    assert "start_tolerance" in result.message
    return result


@pytest.mark.parametrize(("end", "status"), [("start", "start_blocked"), ("goal", "goal_blocked")])
@pytest.mark.parametrize(
    ("place", "reason"),
    [
        ((3.9, 5), "(3.90, 5.00) is 0.15 m too close to an obstacle for its radius of 0.25 m"),
        ((5, 5), "(5.00, 5.00) is inside an obstacle or outside the workspace"),
        ((-3, 5), "(-3.00, 5.00) is inside an obstacle or outside the workspace"),
        ((2, 8), "(2.00, 8.00) is "),
    ],
)
def test_a_blocked_end_is_named(end, status, place, reason):
    problem = Problem(PILLARED, [replace(robot("r7", (1, 1), (9, 9)), **{end: place})])
    assert refusal(problem, status).startswith(f"{end} of r7 at {reason}")


def test_goals_that_overlap_are_refused_with_both_names():
    pair = robot("a", (1, 1), (5, 5), 0.22), robot("b", (9, 9), (5.3, 5), 0.22)
    assert refusal(Problem(HALL, pair), Status.GOAL_BLOCKED) == (
        "goal of a at (5.00, 5.00) is 0.14 m too close to the goal of b at (5.30, 5.00) "
        "for their radii of 0.22 m and 0.22 m"
    )
    parked = robot("b", (5.3, 5), None)
    assert "start of b" in refusal(Problem(HALL, [pair[0], parked]), Status.GOAL_BLOCKED)


@pytest.mark.parametrize("max_accel", [None, 0.5])
@pytest.mark.parametrize("margin", [0, 0.1])
@pytest.mark.parametrize("start", [(0.2, 1), (0.2, 0.2)], ids=["wall", "corner"])
def test_a_start_just_in_a_wall_leaves_it_and_never_loses_clearance(start, margin, max_accel):
    workspace = floor("....", "....", parts=20)
    mover = robot("a", start, (3, 1.5), 0.22, max_accel=max_accel)
    result = escaped(Problem(workspace, [mover], margin))
    path = path_of(result.trajectories[0])
    assert np.diff(np.minimum(Scene(workspace).clearance(path, path), 0.22)).min() > -1e-6
    assert "start of a at (0.20," in result.message
    strict = Problem(workspace, [mover], start_tolerance=0.01)
    assert "is 0.02 m too close" in refusal(strict, Status.START_BLOCKED)


@pytest.mark.parametrize("max_accel", [None, 0.5])
def test_starts_that_overlap_a_little_are_separated(max_accel):
    row = [
        robot(f"r{index}", (4 + 0.4 * index, 5), (8 - 2 * index, 5), 0.22, max_accel=max_accel)
        for index in range(4)
    ]
    result = escaped(Problem(HALL, row))
    paths = np.array([path_of(each, until=result.makespan) for each in result.trajectories])
    gaps = np.linalg.norm(np.diff(paths, axis=0), axis=-1)
    assert np.diff(np.minimum(gaps, 0.44)).min() > -1e-6
    message = refusal(Problem(HALL, row[:2], start_tolerance=0), Status.START_BLOCKED)
    assert re.search("start of r0 .* 0.04 m too close to the start of r1", message)
    assert solved(Problem(HALL, row[::2])).message == ""


def test_a_robot_that_overlaps_and_has_nowhere_to_go_stays():
    robots = robot("a", (0.2, 5), None), robot("b", (5, 0.2), (5, 0.2)), robot("c", (1, 1), (1, 9))
    assert [each.length for each in escaped(Problem(HALL, robots)).trajectories[:2]] == [0, 0]


def test_a_robot_leaves_a_parked_neighbour_that_it_overlaps():
    result = escaped(Problem(HALL, [robot("a", (5, 5), (9, 5)), robot("b", (5.45, 5), None)]))
    assert result.trajectories[1].length == 0


@pytest.mark.parametrize("margin", [0, 0.1])
def test_ends_may_touch_walls_and_each_other(margin):
    places = [(0.25, 0.25), (0.75, 0.25), (0.25, 0.75), (0.75, 0.75)]
    robots = [robot(f"r{i}", (x, y), (10 - x, 10 - y)) for i, (x, y) in enumerate(places)]
    assert solved(Problem(HALL, robots, margin)).message == ""


def test_a_parked_robot_stays_and_is_driven_round():
    mover, parked = solved(
        Problem(HALL, [robot("a", (1, 5), (9, 5)), robot("b", (5, 5, 1), None, 1.0)])
    ).trajectories
    assert (parked.length, parked.headings[-1]) == (0, 1)
    assert 8.3 < mover.length < 10


@pytest.mark.parametrize("settings", [{}, {"refine": True}])
@pytest.mark.parametrize("goal", [None, (5, 5), (5, 5, 2), (5 + 1e-9, 5), (5.001, 5, 2)])
@pytest.mark.parametrize("max_accel", [None, 1])
def test_a_fleet_with_next_to_nothing_to_do_is_solved(goal, max_accel, settings):
    problem = Problem(HALL, [robot("a", (5, 5, 1), goal, max_accel=max_accel)])
    result = solved(problem, **settings, time_limit=0.1 if settings else AMPLE_TIME)
    assert result.trajectories[0].length < 0.01


def test_ends_are_exact_and_between_them_a_robot_faces_along_its_path():
    problem = turned(Problem(floor(*["." * 8] * 3), [robot("a", (1, 1, 3), (7, 1, 1.57))]), 0.4)
    (track,), (task,) = solved(problem).trajectories, problem.robots
    assert (*track.positions[0], track.headings[0]) == task.start
    assert (*track.positions[-1], track.headings[-1]) == task.goal
    assert track.headings[1:-1] == pytest.approx(0.4, abs=0.1)


def test_a_robot_that_waits_keeps_its_heading():
    waits = 0
    for track in solved(bundled("bottleneck"), denoise_steps=0).trajectories:
        is_waiting = ~np.diff(track.positions, axis=0).any(axis=1)[1:]
        assert not np.diff(track.headings)[:-1][is_waiting].any()
        waits += is_waiting.sum()
    assert waits > 0


@pytest.mark.parametrize("door", ["#", "."], ids=["sealed", "too narrow"])
@pytest.mark.parametrize("angle", [0, 0.7])
def test_a_goal_out_of_reach_is_unreachable_at_once(door, angle):
    rooms = floor("...#...", f"...{door}...", "...#...", parts=5)
    robots = robot("free", (0.3, 0.3), (0.3, 2.7)), robot("r2", (2, 1.5), (5.5, 1.5), 0.501)
    message = refusal(turned(Problem(rooms, robots), angle), Status.UNREACHABLE)
    assert re.search("no gap .* for r2 .* radius of 0.501 m", message)
    assert "free" not in message


def test_a_swap_in_a_closed_lane_times_out_and_says_who_and_where():
    swap = robot("a1", (0.5, 0.3), (4.5, 0.3), 0.22), robot("b1", (4.5, 0.3), (0.5, 0.3), 0.22)
    message = refusal(Problem(Workspace((0, 0, 5, 0.6)), swap), Status.TIMEOUT, time_limit=0.5)
    assert re.search(r"(a1.* b1|b1.* a1) near \(\d\.\d\d, 0\.\d\d\)", message)


def test_what_only_a_parked_robot_or_the_margin_shuts_is_not_called_unreachable():
    rooms, mover = floor("..#..", ".....", "..#.."), robot("mover", (0.8, 0.8), (4.2, 0.8), 0.1)
    plugged = Problem(rooms, [mover, robot("plug", (2.5, 1.5), None, 0.45)])
    for problem in (plugged, Problem(rooms, [mover], margin=0.45)):
        assert "mover" in refusal(problem, Status.TIMEOUT, time_limit=0.3)


@pytest.mark.parametrize("polls", [0, 1, 3])
def test_a_cancel_ends_the_solve_at_any_point(polls):
    answers = iter([False] * polls)
    message = refusal(bundled("room"), Status.CANCELLED, cancelled=lambda: next(answers, True))
    assert "cancelled" in message


def test_a_cancel_ends_a_hopeless_search():
    swap = robot("a", (0.5, 0.3), (4.5, 0.3)), robot("b", (4.5, 0.3), (0.5, 0.3))
    warm_up()
    soon, problem = time.monotonic() + 0.2, Problem(Workspace((0, 0, 5, 0.6)), swap)
    assert refusal(problem, Status.CANCELLED, cancelled=lambda: time.monotonic() > soon)


def test_a_limit_that_is_too_short_is_a_timeout():
    assert refusal(bundled("large"), Status.TIMEOUT, time_limit=1e-3)


def test_stages_are_reported_in_order():
    told = []
    warm_up()
    solved(bundled("basic"), progress=lambda *report: told.append(report))
    stages, shares = zip(*told, strict=True)
    assert (stages[0], stages[-1]) == ("searching", "certifying")
    assert 0 <= shares[0] < shares[-1] <= 1


def test_settings_override_options_and_are_checked():
    assert plan(bundled("basic"), Options(denoise_steps=0), denoise_steps=4).engine == "numba"
    with pytest.raises(InvalidInput, match="time_limit"):
        plan(bundled("basic"), time_limit=math.inf)
