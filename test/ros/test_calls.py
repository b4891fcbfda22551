"""The service and the action of the real node."""

import math
from dataclasses import replace

import numpy as np
import oracle
import pytest
from action_msgs.msg import GoalStatus
from live_planner import (
    CODES,
    HOPELESS,
    LANE,
    ROOM,
    ends,
    faults,
    nanoseconds,
    path_trajectory,
    request,
    robot,
)
from nav_msgs.msg import Path

from tfdp_ros import action, msg
from tfdp_ros.model import Box, Circle, Plan, Polygon, Problem, Status, Workspace
from tfdp_ros.ros.from_messages import read_trajectories
from tfdp_ros.ros.to_messages import pose_message, task_message

A = robot("a", (1, 5), (9, 5))
B = robot("b", (1, 2), (9, 2))


def send_goal(planner, *tasks, feedback=None, **fields):
    goal = request(action.PlanFleet.Goal, *tasks, **fields)
    handle = planner.result(planner.action.send_goal_async(goal, feedback_callback=feedback))
    assert handle.accepted
    return handle


def test_the_answer_the_fleet_plan_and_the_paths_are_one_valid_plan(planner):
    shapes = Circle((5, 5), 1), Box((3, 8), (2, 1), 0.3), Polygon(((6, 1), (8, 1), (7, 3)))
    robots = (
        robot("one", (1, 5, 0.5), (9, 5, -2.0)),
        robot("two", (9, 5, 0), (1, 5), radius=0.4, max_speed=3.0),
        robot("still", (5, 3, 1.0), None),
    )
    problem = Problem(Workspace(ROOM.bounds, obstacles=shapes), robots)
    planner.send_workspace(problem.workspace)
    plan = planner.solve(*robots, forget_others=True)

    assert planner.plans[-1] == plan
    assert plan.header.frame_id == "map"
    assert oracle.faults(problem, Plan(Status.SOLVED, "", read_trajectories(plan))) == []
    # Nobody was subscribed when these were published.
    paths = {each.name: planner.path(each.name, plan) for each in robots}
    received = tuple(path_trajectory(*each, plan.header.stamp) for each in paths.items())
    assert oracle.faults(problem, Plan(Status.SOLVED, "", received)) == []
    assert {pose.header.frame_id for pose in paths["one"].poses} == {"map"}


def test_start_delay_moves_t0_and_the_poses_but_not_the_header_of_a_path(planner):
    paths = planner.inbox(Path, "/tfdp/late/path")
    assert planner.set_parameter("start_delay", 30).successful
    try:
        before = planner.node.get_clock().now().nanoseconds
        plan = planner.solve(robot("late", (1, 1), (2, 2)))
    finally:
        planner.set_parameter("start_delay", 0.0)
    path = planner.wait(lambda: paths and paths[-1])
    assert before <= nanoseconds(path.header.stamp) <= planner.node.get_clock().now().nanoseconds
    assert nanoseconds(plan.header.stamp) - nanoseconds(path.header.stamp) == 30 * 10**9
    assert path.poses[0].header.stamp == plan.header.stamp


def test_an_unnamed_robot_keeps_its_goal_and_starts_where_the_plan_has_it(planner):
    first = planner.solve(A)
    planner.spin(0.3)
    earliest = planner.node.get_clock().now().nanoseconds
    second = planner.solve(B)

    assert second.id > first.id
    assert ends(second).keys() == {"a", "b", "idle"}
    (x, _), goal = ends(second)["a"]
    times = [
        (each - nanoseconds(first.header.stamp)) / 1e9
        for each in (earliest, nanoseconds(second.header.stamp))
    ]
    low, high = read_trajectories(first)[0].positions_at(times)[:, 0]
    assert 1 < low <= x + 1e-6 <= high + 2e-6
    assert goal == (9, 5)
    assert ends(second)["idle"] == ((9.5, 9.5), (9.5, 9.5))


def test_an_empty_call_plans_the_tasks_that_the_node_has(planner):
    planner.solve(A, B)
    goals = {name: goal for name, (_, goal) in ends(planner.solve()).items()}
    assert goals == {"a": (9, 5), "b": (9, 2), "idle": (9.5, 9.5)}


def test_forget_others_gives_dropped_robots_an_empty_path(planner):
    assert planner.path("a", planner.solve(A, B)).poses
    plan = planner.solve(B, forget_others=True)
    assert ends(plan).keys() == {"b"}
    assert planner.path("a", plan).poses == []
    assert ends(planner.solve()).keys() == {"b"}


def test_a_failed_request_changes_nothing(planner):
    standing = planner.solve(A)
    answer = planner.call(robot("a", (1, 5), (9.95, 5)), robot("new", (2, 2), (3, 3)))
    assert answer.status == CODES.GOAL_BLOCKED
    assert "goal of a" in answer.message
    assert answer.plan.trajectories == []
    again = planner.solve()
    assert again.id == standing.id + 1
    assert ends(again).keys() == {"a", "idle"}
    assert ends(again)["a"][1] == (9, 5)


def changed(task, **fields):
    message = task_message(task)
    for name, value in fields.items():
        setattr(message, name, value)
    return message


def test_malformed_calls_are_refused_with_the_reason_and_the_node_goes_on(planner):
    no_rotation = pose_message(1, 1)
    no_rotation.orientation.w = 0.0
    cases = [
        ([changed(A, name="fork-lift 7")], {}, "'fork-lift 7'"),
        ([changed(A, name="")], {}, "robot name ''"),
        ([A, A], {}, "2 tasks are for the robot a"),
        ([changed(A, radius=-1.0)], {}, "radius of a"),
        ([changed(A, goal=pose_message(math.nan, 1))], {}, "goal of a must be finite"),
        ([changed(A, start=no_rotation)], {}, "orientation of start of a"),
        ([changed(A, name="ghost", from_current_pose=True)], {}, "ghost"),
        ([changed(A, max_accel=-1.0)], {}, "max_accel of a"),
        ([A], {"frame_id": "odom"}, "frame 'odom', but the planner works in frame 'map'"),
        ([A], {"time_limit": -1.0}, "time_limit"),
    ]
    for tasks, fields, reason in cases:
        answer = planner.call(*tasks, **fields)
        assert (answer.status, reason in answer.message) == (CODES.INVALID_REQUEST, True), answer
    assert "a" in ends(planner.solve(A, frame_id="/map"))


def test_zero_limits_take_the_parameters_of_the_robot_and_then_of_the_node(planner):
    tasks = [changed(each, radius=0.0, max_speed=0.0) for each in (A, B)]
    for trajectory, limit in zip(read_trajectories(planner.solve(*tasks)), (1, 2), strict=False):
        assert 0.75 * limit < trajectory.length / trajectory.times[-1] <= limit * (1 + 1e-6)
    # 0.3 m from the wall has room for the node's radius of 0.22 m, but not for b's 0.4 m.
    for task, status in zip(tasks, (CODES.SOLVED, CODES.GOAL_BLOCKED), strict=True):
        task.goal = pose_message(9.7, task.goal.position.y)
        assert planner.call(task).status == status


def test_max_accel_comes_from_the_task_the_robot_or_the_node_and_holds_in_the_path(planner):
    planner.configure(max_accel=0.1, **{"b.max_accel": 0.05})
    try:
        plan = planner.solve(A, B, replace(robot("c", (1, 8), (9, 8)), max_accel=0.025))
    finally:
        planner.configure(max_accel=0, **{"b.max_accel": 0})
    for name, limit in (("a", 0.1), ("b", 0.05), ("c", 0.025)):
        track = path_trajectory(name, planner.path(name, plan), plan.header.stamp)
        spans = np.diff(track.times)
        velocities = np.pad(np.diff(track.positions @ [1, 1j]) / spans, 1)
        counted = np.pad(np.minimum(spans, 0.1), 1)
        accelerations = 2 * np.abs(np.diff(velocities)) / (counted[1:] + counted[:-1])
        assert 0.6 * limit < accelerations.max() <= 1.001 * limit


@pytest.mark.parametrize("way", ["service", "action", "parameter"])
def test_refine_improves_the_plan_and_the_action_reports_it(planner, way):
    ring = 5 + 5j + 2 * np.exp(2j * np.pi * np.arange(12) / 12)
    points, reports = np.column_stack([ring.real, ring.imag]), []
    problem = Problem.from_arrays(ROOM, points, 10 - points, 0.4, 1.0)
    first = planner.solve(*problem.robots, forget_others=True)
    planner.configure(refine=way == "parameter")
    try:
        fields = {"time_limit": 1.0, "refine": way != "parameter"}
        if way == "action":
            handle = send_goal(planner, *problem.robots, feedback=reports.append, **fields)
            plan = planner.result(handle.get_result_async()).result.plan
        else:
            plan = planner.solve(*problem.robots, **fields)
    finally:
        planner.configure(refine=False)
    assert faults(problem.workspace, plan, *problem.robots) == []
    arrivals = [sum(each.times[-1] for each in one.trajectories) for one in (first, plan)]
    assert (plan.id, arrivals[1] < arrivals[0]) == (first.id + 1, True)
    if way == "action":
        shares = [each.feedback.fraction for each in reports if each.feedback.stage == "refining"]
        assert len(set(shares)) > 1
        assert shares == sorted(shares)


def test_from_current_pose_takes_the_pose_from_the_topic(planner):
    planner.send_poses({"c/start": (4, 4)})
    planner.spin(0.2)
    task = msg.Task(name="c", from_current_pose=True, goal=pose_message(6, 6))
    assert ends(planner.solve(task))["c"] == ((4, 4), (6, 6))


def test_a_burst_of_calls_is_answered_one_by_one(planner):
    goals = [(2 + index / 8, 7) for index in range(40)]
    calls = [planner.call_async(robot("a", (1, 1), goal)) for goal in goals]
    plans = [planner.result(call).plan for call in calls]
    assert [ends(plan)["a"][1] for plan in plans] == goals
    assert [plan.id for plan in plans] == list(range(plans[0].id, plans[0].id + 40))


def test_the_action_reports_progress_and_publishes(planner):
    reports = []
    handle = send_goal(planner, A, feedback=lambda news: reports.append(news.feedback))
    outcome = planner.result(handle.get_result_async())
    assert (outcome.status, outcome.result.status) == (GoalStatus.STATUS_SUCCEEDED, CODES.SOLVED)
    assert planner.path("a", outcome.result.plan).poses

    planner.send_workspace(LANE)
    handle = send_goal(
        planner, *HOPELESS, time_limit=0.5, feedback=lambda news: reports.append(news.feedback)
    )
    outcome = planner.result(handle.get_result_async())
    assert (outcome.status, outcome.result.status) == (GoalStatus.STATUS_ABORTED, CODES.TIMEOUT)
    assert reports
    assert all(each.stage and 0 <= each.fraction <= 1 for each in reports)


@pytest.mark.parametrize("victim", ["running", "waiting"])
def test_cancel_ends_one_goal_and_leaves_the_rest(planner, victim):
    standing = planner.plans[-1]
    planner.send_workspace(LANE)
    goals = {
        name: send_goal(planner, *HOPELESS, time_limit=600.0) for name in ("running", "waiting")
    }
    planner.wait(lambda: planner.state.startswith("planning"))
    behind = planner.call_async(A)

    for handle in (goals.pop(victim), *goals.values()):
        assert not behind.done()
        result = handle.get_result_async()
        assert planner.result(handle.cancel_goal_async()).goals_canceling
        outcome = planner.result(result)
        assert outcome.status == GoalStatus.STATUS_CANCELED
        assert outcome.result.status == CODES.CANCELLED
    assert planner.result(behind).plan.id == standing.id + 1
