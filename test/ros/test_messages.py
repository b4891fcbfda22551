"""Conversions, held against rclpy's own serialiser, and the choice of the DDS profile."""

import math
from array import array
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from live_planner import CODES, nanoseconds, path_trajectory
from nav_msgs.msg import Path as PathMessage
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.time import Time
from trajectory_msgs.msg import MultiDOFJointTrajectory

from tfdp_ros import action, msg
from tfdp_ros.formats import find_scenario, load_scenario
from tfdp_ros.model import Box, Circle, Grid, InvalidInput, Polygon, Trajectory, Workspace
from tfdp_ros.ros import transport
from tfdp_ros.ros.from_messages import check_robot_name, read_obstacles, read_occupancy, read_pose
from tfdp_ros.ros.path_bytes import serialize_path, serialize_trajectory, to_nanoseconds
from tfdp_ros.ros.to_messages import STATUS_CODES, grid_message, obstacle_message, pose_message


def over_the_wire(message):
    return deserialize_message(serialize_message(message), type(message))


@pytest.mark.parametrize("frame", ["", *("abcdefghi"[:size] for size in range(1, 10)), "kärtchen"])
@pytest.mark.parametrize("count", [1, 2, 50])
def test_path_bytes_are_what_rclpy_reads_for_every_alignment(frame, count):
    random = np.random.default_rng(count)
    sent = Trajectory(
        "r", np.arange(count) * 0.37, random.normal(size=(count, 2)), random.uniform(-3, 3, count)
    )
    published, start = 1_700_000_000_999_999_999, 1_700_000_002_900_000_000
    path = deserialize_message(serialize_path(sent, frame, published, start), PathMessage)
    read = path_trajectory("r", path, Time(nanoseconds=start).to_msg())
    assert nanoseconds(path.header.stamp) == published
    assert {each.header.frame_id for each in (path, *path.poses)} == {frame}
    assert np.array_equal(read.positions, sent.positions)
    assert read.times == pytest.approx(sent.times, abs=1e-9)
    assert read.headings == pytest.approx(sent.headings, abs=1e-12)


@pytest.mark.parametrize("size", range(1, 10))
def test_trajectory_bytes_are_what_rclpy_reads_for_every_alignment(size):
    name, places = "r" * size, np.array([[0.0, 1], [1, 1], [1, -3]])
    sent = Trajectory(name, np.array([0, 0.5, 2.5]), places, np.array([0, np.pi, 0]))
    read, empty = (
        deserialize_message(serialize_trajectory(name, each, "map", 7), MultiDOFJointTrajectory)
        for each in (sent, None)
    )
    assert (read.joint_names, read.header, empty.points) == ([name], empty.header, [])
    assert (read.header.frame_id, nanoseconds(read.header.stamp)) == ("map", 7)
    rows = [
        (to.translation.x, to.translation.y, to.rotation.z, at.linear.x, at.linear.y)
        for each in read.points
        for to, at in zip(each.transforms, each.velocities, strict=True)
    ]
    assert rows == [(0, 1, 0, 2, 0), (1, 1, 1, 0, -2), (1, -3, 0, 0, 0)]
    times = [(each.time_from_start.sec, each.time_from_start.nanosec) for each in read.points]
    assert times == [(0, 0), (0, 500_000_000), (2, 500_000_000)]


def test_an_empty_path_keeps_its_header():
    path = deserialize_message(serialize_path(None, "map", 5, 7), PathMessage)
    assert (path.header.frame_id, nanoseconds(path.header.stamp), path.poses) == ("map", 5, [])


@given(st.lists(st.floats(1e-11, 1e-3) | st.floats(1e-3, 10), max_size=40))
def test_stamps_never_hurry_a_robot_and_stay_within_nanoseconds(spans):
    times = np.cumsum([0.0, *spans])
    stamps = to_nanoseconds(times)
    assert stamps[0] == 0
    assert (np.diff(stamps) >= np.maximum(np.diff(times) * 1e9 * (1 - 2e-7) - 1e-3, 1)).all()
    assert np.abs(stamps - times * 1e9).max() <= len(times)


def test_stamps_do_not_drift_over_a_long_path():
    times = np.arange(20_000) / 30
    assert np.abs(to_nanoseconds(times) - times * 1e9).max() <= 0.51


def test_a_map_off_the_wire_equals_the_map_from_its_file():
    grid = load_scenario(find_scenario("warehouse")).workspace.grid
    assert read_occupancy(over_the_wire(grid_message(grid, "map"))).grid() == grid


@pytest.mark.parametrize(
    ("threshold", "allow_unknown", "blocked"),
    [
        (65, False, [1, 0, 0, 1, 1, 1]),
        (65, True, [0, 0, 0, 1, 1, 1]),
        (100, False, [1, 0, 0, 0, 0, 1]),
    ],
)
def test_which_cells_are_blocked(threshold, allow_unknown, blocked):
    message = grid_message(Grid(np.zeros((2, 3), bool), 0.03, (-3, 2, 1.57)), "map")
    message.data = array("b", [-1, 0, 64, 65, 99, 100])
    grid = read_occupancy(over_the_wire(message)).grid(threshold, allow_unknown)
    assert grid.blocked.tolist() == np.reshape(blocked, (2, 3)).tolist()
    assert (grid.resolution, grid.origin) == (0.03, pytest.approx((-3, 2, 1.57)))


def test_shapes_survive_the_wire_and_a_lopsided_polygon_is_refused():
    shapes = Circle((1, 2), 0.1), Box((3, 4), (2, 1), 0.3), Polygon(((0, 0), (1, 0), (0.1, 0.7)))
    message = over_the_wire(obstacle_message(Workspace((0, 0, 9, 8), None, shapes), "map"))
    assert (list(message.bounds), read_obstacles(message)) == ([0, 0, 9, 8], shapes)
    with pytest.raises(InvalidInput, match="3 x values but 1 y"):
        read_obstacles(msg.ObstacleMap(polygons=[msg.Polygon(x=[0.0, 1.0, 2.0], y=[0.0])]))


def test_a_quaternion_need_not_have_unit_length():
    pose = pose_message(1, 2)
    pose.orientation.z = pose.orientation.w = 3.0
    assert read_pose("goal", pose) == pytest.approx((1, 2, math.pi / 2))


@pytest.mark.parametrize(
    "name", ["", "7up", "a b", "a-b", "é", "~", "{node}", "a/", "a\0b", "x" * 250]
)
def test_names_that_ros_cannot_use_are_refused(name):
    with pytest.raises(InvalidInput, match="ROS cannot use the robot name"):
        check_robot_name(name, "/tfdp")


def test_the_status_codes_are_those_of_the_interfaces():
    for status, code in STATUS_CODES.items():
        assert getattr(CODES, status.name) == getattr(action.PlanFleet.Result, status.name) == code


@pytest.mark.parametrize(
    ("environment", "has_udp"),
    [
        ({}, True),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}, False),
        ({"ROS_LOCALHOST_ONLY": "1"}, False),
    ],
)
def test_the_dds_profile_brings_udp_only_where_ros_does_not(environment, has_udp, monkeypatch):
    monkeypatch.setattr(transport, "ROOM_NEEDED", 0)
    transport.widen_shared_memory(environment)
    profile = Path(environment[transport.profile_variable()]).read_text("utf-8")
    assert ("UDPv4" in profile) == has_udp


def test_the_dds_profile_gives_way_to_the_user_and_to_a_small_shared_memory(monkeypatch):
    environment = {"FASTRTPS_DEFAULT_PROFILES_FILE": "mine.xml"}
    transport.widen_shared_memory(environment)
    assert environment == {"FASTRTPS_DEFAULT_PROFILES_FILE": "mine.xml"}
    monkeypatch.setattr(transport, "ROOM_NEEDED", 2**62)
    transport.widen_shared_memory(environment := {})
    assert environment == {}
