"""Where a robot starts, and what it keeps from one request to the next."""

import math

import numpy as np
import pytest

from tfdp_ros.model import InvalidInput, Problem, Robot, Trajectory, Workspace
from tfdp_ros.ros.fleet import Fleet, Limits, StandingPlan, Task

WIDE = Limits(radius=0.4)


def standing_plan():
    """From ROS time 100, a drives from (1, 1) to (5, 1) in 4 s and turns through pi."""
    problem = Problem(Workspace((0, 0, 9, 9)), (Robot("a", (1, 1), (5, 1), 0.4, 1),))
    arrays = np.array([0.0, 4]), np.array([[1.0, 1], [5, 1]]), np.array([3.0, -3])
    return StandingPlan(problem, (Trajectory("a", *arrays),), 100.0)


@pytest.fixture
def fleet():
    fleet = Fleet()
    fleet.report_pose("a", (7, 7, 0))
    fleet.adopt(fleet.draft([Task("a", (1, 1, 3), (5, 1), WIDE)], False, 99), standing_plan())
    return fleet


@pytest.mark.parametrize(
    ("now", "start"), [(90, (1, 1, 3)), (102, (3, 1, math.pi)), (200, (5, 1, 2 * math.pi - 3))]
)
def test_the_standing_plan_overrules_an_older_pose(fleet, now, start):
    assert fleet.draft([], False, now).tasks == [Task("a", pytest.approx(start), (5, 1), WIDE)]


def test_a_pose_that_comes_during_a_solve_outlives_it(fleet):
    draft = fleet.draft([], False, 101)
    fleet.report_pose("a", (8, 8, 0))
    fleet.adopt(draft, standing_plan())
    assert fleet.draft([], False, 102).tasks[0].start == (8, 8, 0)


def test_a_bare_goal_keeps_the_limits_and_a_whole_task_replaces_them(fleet):
    assert fleet.draft([Task("a", goal=(2, 2))], False, 0).tasks[0].limits == WIDE
    assert fleet.draft([Task("a", limits=Limits())], False, 0).tasks[0].limits == Limits()


def test_withdrawing_stops_robots_where_they_are_and_keeps_their_goals(fleet):
    fleet.withdraw(101)
    (task,) = fleet.draft([], False, 500).tasks
    assert (fleet.stranded, task.start[:2], task.goal) == (True, (2, 1), (5, 1))


def test_a_streamed_pose_overrules_the_standing_plan_and_parks_a_newcomer(fleet):
    tasks = fleet.draft([], False, 102, {"a": (2, 2, 0), "b": (6, 6, 0)}).tasks
    assert [(each.start, each.goal) for each in tasks] == [((2, 2, 0), (5, 1)), ((6, 6, 0), None)]


def test_a_lost_robot_stops_planning_until_it_is_placed_or_forgotten(fleet):
    lost = {"b": "pose of b is old"}
    with pytest.raises(InvalidInput, match="pose of b is old"):
        fleet.draft([], False, 102, lost)
    assert len(fleet.draft([Task("b", start=(6, 6))], False, 102, lost).tasks) == 2
    fleet.adopt(fleet.draft([Task("a")], True, 102, lost), standing_plan())
    assert [each.name for each in fleet.draft([], False, 102, lost).tasks] == ["a"]
    assert len(fleet.draft([], False, 102, {"b": (6, 6, 0)}).tasks) == 2


def test_forget_others_with_no_tasks_still_means_the_tasks_that_the_node_has(fleet):
    assert [task.name for task in fleet.draft([], True, 0).tasks] == ["a"]
    with pytest.raises(InvalidInput, match="no tasks"):
        Fleet().draft([], False, 0)
