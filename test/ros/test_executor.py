"""The executor node alone, with messages in orders that a network seldom produces."""

from unittest.mock import Mock

import pytest
import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.parameter import Parameter

from tfdp_ros import msg
from tfdp_ros.ros.executor import ExecutorNode
from tfdp_ros.ros.to_messages import pose_message

MOVE = msg.Trajectory(
    name="a",
    times=[0.0, 4.0],
    x=[1.0, 5.0],
    y=[1.0, 1.0],
    yaw=[0.0, 0.0],
    radius=0.2,
    max_speed=1.0,
)


@pytest.fixture
def executor():
    """It has seen `a` at rest, and has told the planner so."""
    settings = "robots:=[a]", "follow_path:=''", "pose_timeout:=1000"
    rclpy.init(args=["--ros-args", *(word for each in settings for word in ("-p", each))])
    node = ExecutorNode()
    node._live._keep("a", PoseStamped(pose=pose_message(1.0, 1.0)))
    hear(node)
    node._control()
    hear(node, request=7)
    while node._answer.request != 7:
        rclpy.spin_once(node, timeout_sec=0.05)
    yield node
    node.destroy_node()
    rclpy.shutdown()


def hear(executor, **state):
    executor._on_state(msg.PlannerState(frame_id="map", **state))


def test_a_heartbeat_that_a_plan_has_overtaken_changes_nothing(executor):
    executor._on_plan(msg.FleetPlan(id=1, trajectories=[MOVE], margin=0.1))
    hear(executor, request=7, halt=["a"])
    hear(executor, plan_id=1)
    executor._control()
    assert executor._hindrance() == ""
    assert executor._dispatcher.released[0] > 0


@pytest.mark.parametrize("has_resumed", [False, True])
def test_a_planner_that_has_restarted_is_answered(executor, has_resumed):
    executor._on_plan(msg.FleetPlan(id=1, trajectories=[MOVE], margin=0.1))
    if has_resumed:
        hear(executor, plan_id=1)
    hear(executor, request=8)
    assert executor._answer.request == 8


def test_a_plan_is_asked_for_when_a_blocked_robot_is_heard_again(executor):
    executor._planner = Mock()
    executor._on_plan(msg.FleetPlan(id=1, trajectories=[MOVE], margin=0.1))
    pose = executor._live._newest.pop("a")
    executor._control()
    hear(executor, plan_id=1, request=8, halt=["a"])
    hear(executor, plan_id=1, halt=["a"])  # the request has failed
    executor._review()
    executor._planner.call_async.assert_not_called()
    executor._live._newest["a"] = pose
    executor._control()
    executor._review()
    executor._planner.call_async.assert_called_once()


def test_time_does_not_run_backwards_when_a_simulator_is_reset(executor):
    before = executor._now()
    executor.set_parameters([Parameter("use_sim_time", value=True)])
    assert executor.get_clock().now().nanoseconds == 0
    assert executor._now() == before
