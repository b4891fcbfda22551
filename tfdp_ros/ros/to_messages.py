"""Turn the package's own types into messages.

Every float field must get a Python float: rclpy sends an int or a float32 as garbage, silently.
"""

import math
from array import array
from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion
from nav_msgs.msg import MapMetaData, OccupancyGrid
from numpy.typing import ArrayLike
from std_msgs.msg import Header

import tfdp_ros.msg as msg
from tfdp_ros.formats.occupancy import Occupancy
from tfdp_ros.model import Box, Circle, Grid, Problem, Robot, Status, Trajectory, Workspace

STATUS_CODES = {status: code for code, status in enumerate(Status)}


def pose_message(x: float, y: float, yaw: float = 0.0) -> Pose:
    """A pose in the plane."""
    turn = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    return Pose(position=Point(x=float(x), y=float(y)), orientation=turn)


def grid_message(grid: Grid | Occupancy, frame: str) -> OccupancyGrid:
    """The map as a map server would send it."""
    cells = (Occupancy.of(grid) if isinstance(grid, Grid) else grid).cells
    height, width = cells.shape
    info = MapMetaData(
        resolution=grid.resolution, width=width, height=height, origin=pose_message(*grid.origin)
    )
    return OccupancyGrid(header=Header(frame_id=frame), info=info, data=array("b", cells.tobytes()))


def obstacle_message(workspace: Workspace, frame: str) -> msg.ObstacleMap:
    """All of a workspace but its grid."""
    message = msg.ObstacleMap(
        header=Header(frame_id=frame), bounds=_doubles(workspace.bounds or ())
    )
    for shape in workspace.obstacles:
        if isinstance(shape, Circle):
            x, y = shape.center
            message.circles.append(msg.Circle(x=x, y=y, radius=shape.radius))
        elif isinstance(shape, Box):
            (x, y), (width, height) = shape.center, shape.size
            message.boxes.append(msg.Box(x=x, y=y, size_x=width, size_y=height, yaw=shape.yaw))
        else:
            xs, ys = zip(*shape.points, strict=True)
            message.polygons.append(msg.Polygon(x=_doubles(xs), y=_doubles(ys)))
    return message


def task_message(robot: Robot) -> msg.Task:
    """A robot's task. A start with no heading faces along x."""
    goal = robot.goal or robot.start
    return msg.Task(
        name=robot.name,
        start=pose_message(*robot.start),
        goal=pose_message(*goal),
        radius=robot.radius,
        max_speed=robot.max_speed,
        max_accel=robot.max_accel or 0.0,
        parked=robot.goal is None,
        any_goal_heading=len(goal) == 2,
    )


def plan_message(
    problem: Problem, trajectories: Iterable[Trajectory], header: Header, number: int
) -> msg.FleetPlan:
    """Flat arrays, which cost a hundredth of what Paths would."""
    return msg.FleetPlan(
        header=header,
        id=number,
        margin=problem.margin,
        trajectories=[
            msg.Trajectory(
                name=each.name,
                times=_doubles(each.times),
                x=_doubles(each.positions[:, 0]),
                y=_doubles(each.positions[:, 1]),
                yaw=_doubles(each.headings),
                radius=robot.radius,
                max_speed=robot.max_speed,
            )
            for robot, each in zip(problem.robots, trajectories, strict=False)
        ],
    )


def _doubles(values: ArrayLike) -> "array[float]":
    return array("d", np.asarray(values, np.float64).tobytes())
