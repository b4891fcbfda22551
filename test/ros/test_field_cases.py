"""Starts and goals as they are on a real floor, through the real node."""

import math

import numpy as np
import oracle
import pytest
from live_planner import CODES, ROOM, ends, faults, robot

from tfdp_ros.model import Box, Workspace
from tfdp_ros.ros.from_messages import read_trajectories


def small(name, start, goal):
    return robot(name, start, goal, radius=0.22)


def furnish(planner, *boxes):
    workspace = Workspace(ROOM.bounds, obstacles=boxes)
    planner.send_workspace(workspace)
    return workspace


def test_a_robot_against_a_wall_leaves_it_without_coming_nearer(planner):
    answer = planner.call(small("a", (0.2, 5), (5, 9)))
    assert (answer.status, "start of a" in answer.message) == (CODES.SOLVED, True)
    xs = np.array(answer.plan.trajectories[0].x)
    assert (np.diff(np.minimum(xs, 0.22)) >= -1e-6).all()

    answer = planner.call(small("a", (0.1, 5), (5, 9)))
    assert answer.status == CODES.START_BLOCKED
    assert "start of a at (0.10, 5.00) is 0.12 m too close" in answer.message


def test_starts_that_overlap_are_separated_or_refused_by_name_and_spoil_nothing(planner):
    answer = planner.call(small("a", (5, 5), (9, 5)), small("b", (5.4, 5), (1, 5)))
    assert answer.status == CODES.SOLVED, answer.message
    times = np.linspace(0, 20, 20_000)
    one, two = (each.positions_at(times) for each in read_trajectories(answer.plan)[:2])
    assert (np.diff(np.minimum(np.hypot(*(one - two).T), 0.44)) >= -1e-6).all()

    answer = planner.call(small("a", (5, 5), (9, 5)), small("b", (5.3, 5), (1, 5)))
    assert answer.status == CODES.START_BLOCKED
    assert "start of a" in answer.message
    assert "start of b" in answer.message
    pair = small("a", (5, 5), (9, 5)), small("b", (6, 5), (1, 5))
    assert faults(ROOM, planner.solve(*pair, forget_others=True), *pair) == []


def test_a_robot_faces_along_its_path_and_ends_exactly_on_its_goal(planner):
    track = planner.solve(small("a", (1, 5, 0), (9, 5, math.pi / 2))).trajectories[0]
    assert (track.x[-1], track.y[-1], track.yaw[-1]) == (9, 5, pytest.approx(math.pi / 2))
    on_the_way = np.array(track.yaw)[np.array(track.x) < 9]
    assert np.abs(on_the_way).max() < 0.1


def test_goals_too_close_are_refused_naming_the_pair(planner):
    answer = planner.call(small("a", (1, 1), (5, 5)), small("b", (1, 2), (5.3, 5)))
    assert answer.status == CODES.GOAL_BLOCKED
    assert "goal of a" in answer.message
    assert "goal of b" in answer.message


def test_a_dead_end_aisle_is_filled_from_its_end(planner):
    aisle = furnish(planner, Box((8, 4.2), (4, 1)), Box((8, 5.8), (4, 1)))
    # The robot that is nearest to the mouth has the goal that would shut the others out.
    robots = [small(f"r{k}", (5 - k, 5), (8.4 + 0.6 * k, 5)) for k in range(3)]
    assert faults(aisle, planner.solve(*robots, forget_others=True), *robots) == []


def test_a_robot_with_a_pose_and_no_goal_stays_in_the_way(planner):
    planner.send_poses({"c/start": (5, 5)})
    planner.spin(0.2)
    plan = planner.solve(small("a", (1, 5), (9, 5)))
    assert ends(plan)["c"] == ((5, 5), (5, 5))
    track = read_trajectories(plan)[0].positions
    assert oracle.gap_to_discs(track[:-1], track[1:], np.array([[5, 5, 0.22]])).min() > 0.22 - 1e-6


def test_a_sealed_room_is_unreachable_but_a_hopeless_swap_is_only_not_found(planner):
    furnish(planner, Box((5, 1.1), (10, 1)))
    answer = planner.call(small("a", (1, 5), (9, 0.3)), time_limit=600.0)
    assert (answer.status, "a" in answer.message.split()) == (CODES.UNREACHABLE, True)
    swap = small("a", (1, 0.3), (9, 0.3)), small("b", (9, 0.3), (1, 0.3))
    assert planner.call(*swap, time_limit=0.3).status == CODES.TIMEOUT
