"""Check incoming messages and turn them into the package's own types."""

import math
import reprlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose as PoseMessage
from nav_msgs.msg import OccupancyGrid
from numpy.typing import NDArray
from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_full_topic_name import validate_full_topic_name
from transforms3d.euler import quat2euler

import tfdp_ros.msg as msg
from tfdp_ros.formats.occupancy import Occupancy
from tfdp_ros.model import Box, Circle, InvalidInput, Obstacle, Polygon, Trajectory, checks
from tfdp_ros.model.workspace import check_grid_size, check_obstacle_count
from tfdp_ros.ros.fleet import Limits, Pose, Task, check_fleet_size


def check_topic(what: str, topic: str) -> None:
    """Refuse a full topic name that ROS would not take. `what` is the part that the user gave."""
    try:
        # The C validator would stop reading at a NUL.
        validate_full_topic_name(topic.replace("\0", " "))
    except InvalidTopicNameException as error:
        reason = str(error).splitlines()[0].removeprefix("Invalid topic name: ").rstrip(":")
        raise InvalidInput(f"ROS cannot use {what} in a topic: {reason}") from None


def check_robot_name(name: str, node_name: str) -> None:
    """Refuse a name that cannot stand in the topics under the node's full name."""
    check_topic(f"the robot name {reprlib.repr(name)}", f"{node_name}/{name}/start")


def read_pose(what: str, pose: PoseMessage, with_heading: bool = True) -> Pose:
    """(x, y, yaw) in the plane, or (x, y) alone."""
    point = checks.numbers(what, (pose.position.x, pose.position.y), 2)
    if not with_heading:
        return point
    turn = pose.orientation
    quaternion = checks.numbers(f"orientation of {what}", (turn.w, turn.x, turn.y, turn.z), 4)
    if math.hypot(*quaternion) < 1e-6:
        raise InvalidInput(f"orientation of {what} is all zero, which is no rotation; set w to 1")
    return (*point, float(quat2euler(quaternion)[2]))


def bare_pose(message: Any) -> PoseMessage:
    """The pose in a `PoseStamped`, or in a message that gives it with a covariance."""
    return getattr(message.pose, "pose", message.pose)


def read_seconds(stamp: Any) -> float:
    """A stamp in seconds."""
    return float(stamp.sec + stamp.nanosec * 1e-9)


def read_cells(what: str, values: Any, width: int, height: int) -> NDArray[np.int8]:
    """The values of a grid message as [rows, columns], without a copy."""
    if len(values) != width * height:
        raise InvalidInput(f"{what} of {width} x {height} cells came with {len(values)} values")
    return np.frombuffer(values, np.int8).reshape(height, width)


def read_occupancy(message: OccupancyGrid, what: str = "map") -> Occupancy:
    """A well-formed map or mask."""
    info = message.info
    check_grid_size(info.width, info.height)
    # The field is a float32. Its shortest decimal is the number that the map's file had.
    resolution = float(str(np.float32(info.resolution)))
    return Occupancy(
        read_cells(f"a {what}", message.data, info.width, info.height),
        checks.positive(f"resolution of the {what}", resolution),
        read_pose(f"origin of the {what}", info.origin),
    )


def read_obstacles(message: msg.ObstacleMap) -> tuple[Obstacle, ...]:
    """The circles, then the boxes, then the polygons."""
    count = len(message.circles) + len(message.boxes) + len(message.polygons)
    check_obstacle_count(count, sum(len(each.x) for each in message.polygons))
    for each in message.polygons:
        if len(each.x) != len(each.y):
            raise InvalidInput(f"a polygon has {len(each.x)} x values but {len(each.y)} y values")
    return (
        *(Circle((each.x, each.y), each.radius) for each in message.circles),
        *(Box((each.x, each.y), (each.size_x, each.size_y), each.yaw) for each in message.boxes),
        *(Polygon(tuple(zip(each.x, each.y, strict=True))) for each in message.polygons),
    )


def read_tasks(messages: Sequence[msg.Task], node_name: str) -> tuple[Task, ...]:
    """Tasks for robots with distinct names that are fit for topics."""
    check_fleet_size(len(messages))
    for name, count in Counter(each.name for each in messages).items():
        check_robot_name(name, node_name)
        if count > 1:
            raise InvalidInput(f"{count} tasks are for the robot {name}")
    return tuple(map(_read_task, messages))


def _read_task(message: msg.Task) -> Task:
    name, start, goal = message.name, None, None
    if not message.from_current_pose:
        start = read_pose(f"start of {name}", message.start)
    if not message.parked:
        goal = read_pose(f"goal of {name}", message.goal, not message.any_goal_heading)
    limits = (
        checks.at_least(f"{key} of {name}", getattr(message, key), 0) for key in Limits._fields
    )
    return Task(name, start, goal, Limits(*limits))


def read_trajectories(message: msg.FleetPlan) -> tuple[Trajectory, ...]:
    """The trajectories of a published plan, for clients of the node."""
    return tuple(
        Trajectory(
            each.name, np.array(each.times), np.column_stack([each.x, each.y]), np.array(each.yaw)
        )
        for each in message.trajectories
    )
