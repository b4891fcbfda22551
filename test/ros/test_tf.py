"""The real node with a real tf2. The ROS wheels have none, so this needs a full ROS 2."""

import math

import pytest
from geometry_msgs.msg import TransformStamped
from live_planner import CODES, ROOM, ends, request, robot
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rosgraph_msgs.msg import Clock

from tfdp_ros import msg
from tfdp_ros.ros import qos
from tfdp_ros.ros.to_messages import pose_message

pytest.importorskip("tf2_ros", reason="tf2_ros comes only with a full ROS 2")
from tf2_msgs.msg import TFMessage

QUARTER = math.pi / 2


def send(planner, topic, *links, age=0.0, stamp=None):
    """Each link is (parent, child, x, y, yaw)."""
    message = TFMessage()
    stamp = stamp or (planner.node.get_clock().now() - Duration(seconds=age)).to_msg()
    for parent, child, *place in links:
        each, pose = TransformStamped(child_frame_id=child), pose_message(*place)
        each.header.frame_id, each.header.stamp = parent, stamp
        each.transform.translation.x, each.transform.translation.y = map(float, place[:2])
        each.transform.rotation = pose.orientation
        message.transforms.append(each)
    planner.publisher(TFMessage, topic, qos.LATCHED if topic.endswith("static") else 10)
    planner.send(topic, message)


def fleet(start_planner, *parameters):
    planner = start_planner("robots:=[r1, r2]", "pose_timeout:=60", *parameters)
    planner.send_workspace(ROOM)
    return planner


def starts(plan):
    return {
        each.name: pytest.approx((each.x[0], each.y[0], each.yaw[0])) for each in plan.trajectories
    }


def test_goals_requests_and_odometry_are_transformed(start_planner):
    planner = fleet(start_planner)
    send(planner, "/tf_static", ("map", "odom", 5, 0, QUARTER), ("mars", "crater", 0, 0, 0))
    plan = planner.solve(robot("r1", (1, 0, 0), (4, 1)), frame_id="odom")
    assert (starts(plan), plan.header.frame_id) == ({"r1": (5, 1, QUARTER)}, "map")
    assert ends(plan)["r1"][1] == pytest.approx((4, 4))

    planner.send_poses({"r1/goal": (2, -3, 0.5)}, frame="odom")
    plan = planner.next_plan(plan)
    assert ends(plan)["r1"][1] == pytest.approx((8, 2))
    assert plan.trajectories[0].yaw[-1] == pytest.approx(QUARTER + 0.5)

    tasks = request(msg.TaskArray, robot("r1", (1, 0), (9, 0)))
    tasks.header.frame_id = "odom"
    planner.send("/tfdp/tasks", tasks)
    assert ends(planner.next_plan(plan))["r1"][1] == pytest.approx((5, 9))

    for frame in ("crater", "nowhere", "//odom"):
        answer = planner.call(robot("r1", (1, 1), (2, 2)), frame_id=frame)
        assert answer.status == CODES.INVALID_REQUEST
        assert "works in frame 'map': /tf does not relate them" in answer.message

    planner.configure(pose_source="odom")
    odometry = Odometry()
    odometry.header.frame_id, odometry.pose.pose = "odom", pose_message(3, 3)
    planner.send("/r2/odom", odometry)
    assert starts(planner.solve())["r2"] == (2, 3, QUARTER)


def test_a_tree_in_each_namespace_gives_distinct_poses_for_the_same_frames(start_planner):
    planner = fleet(start_planner, "pose_source:=tf", "tf:=per_robot")
    planner.send_poses({"r1/goal": (8, 8)})
    planner.says("the goal of r1 waits for the frame base_link in TF")
    send(planner, "/r2/tf_static", ("map", "odom", 5, 5, QUARTER))
    send(planner, "/r2/tf", ("odom", "base_link", 1, 0, 0))
    send(planner, "/r1/tf", ("map", "odom", 1, 1, 0), ("odom", "base_link", 1, 0, 0))
    plan = planner.wait(lambda: planner.plans and planner.plans[-1])
    assert starts(plan) == {"r1": (2, 1, 0), "r2": (5, 6, QUARTER)}

    planner.send_poses({"r1/goal": (2, 0), "r2/goal": (2, 0)}, frame="odom")
    planner.wait(lambda: ends(planner.plans[-1])["r2"][1] == pytest.approx((5, 7)))
    assert ends(planner.plans[-1])["r1"][1] == pytest.approx((3, 1))


def test_prefixed_frames_in_one_tree_and_robots_that_it_cannot_place(start_planner):
    planner = fleet(start_planner, "pose_source:=tf")
    send(planner, "/tf", ("map", "r1/base_link", 2, 2, 0))
    assert starts(planner.solve()) == {"r1": (2, 2, 0)}
    planner.says("waiting for the pose of r2 from the frame r2/base_link in TF")

    send(planner, "/tf", ("r2/odom", "r2/base_link", 1, 0, 0), age=120)
    assert "pose of r2 is in frame 'r2/base_link', but" in planner.call().message
    send(planner, "/tf_static", ("map", "r2/odom", 6, 6, 0))
    assert "s old, and pose_timeout is 60 s" in planner.call().message
    send(planner, "/tf", ("r2/odom", "r2/base_link", 2, 0, 0))
    assert starts(planner.solve()) == {"r1": (2, 2, 0), "r2": (8, 6, 0)}
    assert "base_frame needs {robot}" in planner.set_parameter("base_frame", "base_link").reason


def test_a_simulator_that_is_reset_leaves_no_pose_from_its_future(start_planner):
    planner = fleet(start_planner, "pose_source:=tf", "use_sim_time:=true")
    for seconds, x in ((500, 7), (1, 2)):
        now = Clock()
        now.clock.sec = seconds
        planner.send("/clock", now)
        send(planner, "/tf", ("map", "r1/base_link", x, 2, 0), stamp=now.clock)
        assert starts(planner.solve()) == {"r1": (x, 2, 0)}
