"""What becomes of a pose in another frame, given the transform."""

import math

import numpy as np
import pytest
from transforms3d.euler import euler2mat

from tfdp_ros.model import InvalidInput
from tfdp_ros.ros.fleet import Task
from tfdp_ros.ros.frames import Frames, Transform

BOTH = "goal of a is in frame 'odom', but the planner works in frame 'map'"


def frames(roll=0.0, yaw=math.pi / 2, stamp=0.0):
    """At ROS time 100, with odom 5 m along the x axis of map."""
    transform = Transform(euler2mat(roll, 0, yaw), np.array([5.0, 0, 3]), stamp)
    return Frames(lambda *_: transform, lambda: 100.0, lambda: 2.0)


def test_both_ends_of_a_task_move_and_a_free_heading_stays_free():
    moved = frames().task(Task("a", (1, 0, 0.5), (2, 1)), "/odom", "map")
    assert moved == Task("a", pytest.approx((5, 1, 0.5 + math.pi / 2)), pytest.approx((4, 2)))
    assert frames().task(Task("a"), "odom", "map") == Task("a")


@pytest.mark.parametrize("frame", ["", "map", "/map"])
def test_an_empty_frame_is_the_planners_own(frame):
    assert frames().pose("goal of a", "a", (1, 2, 3), frame, "map") == (1, 2, 3)


def test_a_frame_whose_z_points_down_mirrors_the_pose():
    pose = frames(roll=math.pi, yaw=0).pose("goal of a", "a", (1, 2, 0.5), "odom", "map")
    assert pose == pytest.approx((6, -2, -0.5))


def test_a_tilted_frame_holds_no_goal_but_a_tilted_robot_has_a_pose():
    with pytest.raises(InvalidInput, match=f"{BOTH}, and that one is tilted"):
        frames(roll=1).pose("goal of a", "a", (1, 2), "odom", "map")
    assert frames(roll=1).origin("a", "base_link", "map") == pytest.approx((5, 0, math.pi / 2))


def test_a_transform_that_is_no_longer_sent_is_refused():
    assert frames(stamp=99).pose("goal of a", "a", (0, 0), "odom", "map") == (5, 0)
    with pytest.raises(InvalidInput, match=f"{BOTH}: the transform is 10.0 s old"):
        frames(stamp=90).pose("goal of a", "a", (0, 0), "odom", "map")


def test_an_endless_frame_name_is_refused():
    with pytest.raises(InvalidInput, match="longer than 255 characters"):
        frames().pose("goal of a", "a", (0, 0), "x" * 256, "map")
