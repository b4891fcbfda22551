"""Poses from `amcl_pose`, streams of poses and odometry, on the real node."""

import pytest
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from live_planner import CODES, ends, robot
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rclpy.qos import qos_profile_sensor_data

from tfdp_ros import msg
from tfdp_ros.ros import qos
from tfdp_ros.ros.from_messages import bare_pose
from tfdp_ros.ros.to_messages import pose_message


@pytest.fixture(autouse=True)
def _restore(planner):
    planner.configure(pose_timeout=60.0)
    yield
    planner.configure(pose_source="start", pose_topic="", pose_timeout=2.0)


def located(planner, kind, x, y, age=0.0, frame="map"):
    message = kind()
    message.header.frame_id = frame
    message.header.stamp = (planner.node.get_clock().now() - Duration(seconds=age)).to_msg()
    bare_pose(message).position = pose_message(x, y).position
    return message


def stream(planner, topic, message, heard):
    """Repeat a message, which may get lost, until it shows."""
    publisher = planner.publisher(type(message), topic, qos_profile_sensor_data)
    planner.wait(lambda: publisher.publish(message) or planner.spin(0.05) or heard())


def test_a_latched_amcl_pose_of_ten_minutes_ago_is_used(planner):
    publisher = qos.latched_publisher(planner.node, PoseWithCovarianceStamped, "/a/amcl_pose")
    publisher.publish(located(planner, PoseWithCovarianceStamped, 2, 3, age=600))
    before = planner.plans[-1]
    planner.send_poses({"a/goal": (8, 3)})
    planner.configure(pose_source="amcl_pose", pose_timeout=0.001)
    assert ends(planner.next_plan(before))["a"] == ((2, 3), (8, 3))
    planner.says("waiting for the pose of b from /b/amcl_pose (and 1 more)")
    planner.node.destroy_publisher(publisher)


@pytest.mark.parametrize(
    ("source", "kind", "template", "topic"),
    [("odom", Odometry, "", "/a/odom"), ("pose", PoseStamped, "/mocap/{robot}", "/mocap/a")],
)
def test_a_stream_places_a_robot_until_it_falls_silent(planner, source, kind, template, topic):
    planner.configure(pose_source=source, pose_topic=template)
    before = planner.plans[-1]
    planner.send_poses({"a/goal": (8, 3)})
    planner.says(f"the goal of a waits for {topic}")
    stream(planner, topic, located(planner, kind, 2, 3), lambda: planner.plans[-1] != before)
    assert ends(planner.plans[-1])["a"] == ((2, 3), (8, 3))
    planner.spin(0.2)
    assert ends(planner.solve())["a"] == ((2, 3), (8, 3))  # it has not driven

    planner.configure(pose_timeout=0.1)
    planner.says("s old, and pose_timeout is 0.1 s")
    answer = planner.call(robot("other", (1, 1), (9, 1)))
    assert (answer.status, answer.message[:12]) == (CODES.INVALID_REQUEST, "pose of a is")
    planner.solve(robot("other", (1, 1), (9, 1)), forget_others=True)
    assert ends(planner.solve()).keys() == {"other"}


def test_odometry_in_its_own_frame_is_never_taken_as_it_stands(planner):
    planner.configure(pose_source="odom")
    both = "pose of a is in frame 'odom', but the planner works in frame 'map'"
    message = located(planner, Odometry, 2, 3, frame="odom")
    stream(planner, "/a/odom", message, lambda: both in planner.state)
    task = msg.Task(name="a", from_current_pose=True, goal=pose_message(6, 6))
    for answer in (planner.call(task), planner.call(robot("other", (1, 1), (9, 1)))):
        assert (answer.status, both in answer.message) == (CODES.INVALID_REQUEST, True)
