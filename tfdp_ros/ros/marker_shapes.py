"""The markers that show a scene, a plan and a failure."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import Point, Vector3
from numpy.typing import ArrayLike
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker

from tfdp_ros.model import Box, Circle
from tfdp_ros.plot import robot_color
from tfdp_ros.ros.fleet import Pose, StandingPlan
from tfdp_ros.ros.scene import Scene
from tfdp_ros.ros.to_messages import pose_message
from tfdp_ros.ros.worker import Failure

PATH_POINTS = 12_000  # for the whole fleet; each point is a Python object
MOST_LABELS = 50
SOLID = ColorRGBA(r=0.35, g=0.37, b=0.42, a=1.0)
ALARM = ColorRGBA(r=0.85, g=0.1, b=0.1, a=1.0)


class Disc(NamedTuple):
    """A robot as it is drawn."""

    name: str
    place: Pose
    radius: float
    color: ColorRGBA


def scene_markers(scene: Scene) -> Iterator[Marker]:
    """The bounds and the shapes. RViz draws the grid from its own topic."""
    if scene.bounds is not None:
        xmin, ymin, xmax, ymax = scene.bounds
        corners = [(xmin, ymin), (xmax, ymin), (xmax, ymax), (xmin, ymax), (xmin, ymin)]
        yield _line("bounds", 0, corners, max(xmax - xmin, ymax - ymin) / 300, SOLID)
    for index, shape in enumerate(scene.obstacles):
        if isinstance(shape, Circle):
            marker = _marker("obstacles", index, Marker.CYLINDER, 2 * shape.radius, SOLID)
            marker.pose = pose_message(*shape.center)
        elif isinstance(shape, Box):
            marker = _marker("obstacles", index, Marker.CUBE, shape.size[0], SOLID)
            marker.pose = pose_message(shape.center[0], shape.center[1], shape.yaw)
            marker.scale.y = shape.size[1]
        else:
            width = float(np.ptp(shape.points, axis=0).max()) / 50
            marker = _line("obstacles", index, [*shape.points, shape.points[0]], width, SOLID)
        marker.scale.z = 0.01
        yield marker


def path_markers(standing: StandingPlan, colors: dict[str, ColorRGBA]) -> Iterator[Marker]:
    """A line for each robot, and a dot on each goal."""
    most, goals = max(PATH_POINTS // len(standing.trajectories), 8), []
    for index, robot in enumerate(standing.problem.robots):
        points, color = standing.trajectories[index].positions, colors[robot.name]
        goals.append(Disc(robot.name, tuple(points[-1]), 0.4 * robot.radius, color))
        if len(points) > 1:
            shown = np.linspace(0, len(points) - 1, min(len(points), most)).round().astype(int)
            yield _line("paths", index, points[shown], robot.radius / 4, color)
    yield from _spheres("goals", goals)


def robot_markers(discs: list[Disc], picked: str, letter: float) -> Iterator[Marker]:
    """The robots at their true size, and a ring round the picked one. Few robots are labelled."""
    yield from _spheres("robots", discs)
    for index, disc in enumerate(discs):
        if len(discs) <= MOST_LABELS or disc.name == picked:
            (x, y), size = disc.place[:2], max(disc.radius, 0.75 * letter)
            yield _text(
                "names", index, disc.name, (x, y + 1.3 * disc.radius + size / 2), size, SOLID
            )
        if disc.name == picked:
            yield _ring("picked", 0, disc.place, 1.3 * disc.radius, SOLID)


def failure_markers(failure: Failure, size: float) -> Iterator[Marker]:
    """A ring at each place, and the message below the first. `size` is that of a letter."""
    for index, point in enumerate(failure.points[:MOST_LABELS]):
        yield _ring("failure", index + 1, point, size, ALARM)
    x, y = (*failure.points, (0.0, 0.0))[0]
    lines = textwrap.wrap(failure.message, 44, max_lines=6)
    yield _text("failure", 0, "\n".join(lines), (x, y - size * (1.5 + len(lines) / 2)), size, ALARM)


def _spheres(group: str, discs: Iterable[Disc]) -> Iterator[Marker]:
    """One list of spheres for each radius, which is far cheaper than a marker for each robot."""
    by_radius = defaultdict(list)
    for disc in discs:
        by_radius[disc.radius].append(disc)
    for index, (radius, alike) in enumerate(by_radius.items()):
        marker = _marker(group, index, Marker.SPHERE_LIST, 2 * radius, SOLID)
        marker.points = _points([each.place[:2] for each in alike])
        marker.colors = [each.color for each in alike]
        yield marker


def _text(group: str, index: int, text: str, place: Pose, size: float, color: ColorRGBA) -> Marker:
    marker = _marker(group, index, Marker.TEXT_VIEW_FACING, 0.0, color)
    marker.pose, marker.text = pose_message(*place), text
    marker.pose.position.z = marker.scale.z = float(size)
    return marker


def _ring(group: str, index: int, center: Pose, radius: float, color: ColorRGBA) -> Marker:
    angles = np.linspace(0, 2 * np.pi, 25)
    points = radius * np.column_stack([np.cos(angles), np.sin(angles)]) + center[:2]
    return _line(group, index, points, radius / 5, color)


def _line(group: str, index: int, points: ArrayLike, width: float, color: ColorRGBA) -> Marker:
    marker = _marker(group, index, Marker.LINE_STRIP, width, color)
    marker.points = _points(points)
    return marker


def _marker(group: str, index: int, kind: int, size: float, color: ColorRGBA) -> Marker:
    return Marker(ns=group, id=index, type=kind, scale=Vector3(x=size, y=size, z=size), color=color)


def _points(points: ArrayLike) -> list[Point]:
    return [Point(x=x, y=y) for x, y in np.asarray(points, np.float64).tolist()]


@lru_cache(maxsize=4096)
def color_of(index: int) -> ColorRGBA:
    red, green, blue = map(float, robot_color(index))
    return ColorRGBA(r=red, g=green, b=blue, a=1.0)
