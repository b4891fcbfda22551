"""Draw the scene and the standing plan for RViz, with robots that move along their paths."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from geometry_msgs.msg import Point, Vector3
from numpy.typing import ArrayLike
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from tfdp_ros.model import Box, Circle, Robot, Trajectory
from tfdp_ros.plot import robot_color
from tfdp_ros.ros.fleet import StandingPlan
from tfdp_ros.ros.parameters import Parameters
from tfdp_ros.ros.qos import latched_publisher
from tfdp_ros.ros.scene import DEFAULT_FRAME, Scene
from tfdp_ros.ros.to_messages import pose_message
from tfdp_ros.ros.worker import Worker

PATH_POINTS = 12_000  # for the whole fleet; each point is a Python object
MOST_LABELS = 50
REDRAW_PERIOD = 3.0  # seconds; while robots move, a reset RViz gets the rest again this often
REPLAY_PAUSE = 2.0  # seconds
SOLID = ColorRGBA(r=0.35, g=0.37, b=0.42, a=1.0)


class MarkerPublisher:
    """Sends everything after a change, and only the robots in between. Idle with no subscriber."""

    def __init__(
        self, node: Node, parameters: Parameters, worker: Worker, now: Callable[[], float]
    ) -> None:
        self._publisher = latched_publisher(node, MarkerArray, "~/markers")
        self._parameters, self._worker, self._now = parameters, worker, now
        self._drawn: tuple[Scene, StandingPlan | None] | None = None
        self._background: list[Marker] = []
        self._colors: dict[str, ColorRGBA] = {}
        self._viewers, self._redrawn, self._was_moving = 0, 0.0, False

    def tick(self) -> None:
        """Publish one frame, if there is anything new to see."""
        earlier_viewers, self._viewers = self._viewers, self._publisher.get_subscription_count()
        if not self._viewers:
            return
        scene, standing, now = self._worker.scene, self._worker.fleet.standing, self._now()
        changed = self._update_background(scene, standing)
        elapsed, moving = self._playhead(standing, now)
        # The last frame is a whole one, because that is the one that stays latched.
        overdue = abs(now - self._redrawn) > REDRAW_PERIOD if moving else self._was_moving
        whole = changed or overdue or self._viewers > earlier_viewers
        self._was_moving = moving
        if not (whole or moving):
            return
        robots = [] if standing is None else list(robot_markers(standing, self._colors, elapsed))
        if whole:
            self._redrawn = now
        markers = [*(self._background if whole else ()), *robots]
        if changed or not moving:
            markers.insert(0, Marker(action=Marker.DELETEALL))
        for marker in markers:
            marker.header.frame_id = scene.frame or DEFAULT_FRAME
        self._publisher.publish(MarkerArray(markers=markers))

    def _update_background(self, scene: Scene, standing: StandingPlan | None) -> bool:
        if self._drawn is not None and self._drawn[0] is scene and self._drawn[1] is standing:
            return False
        self._drawn = scene, standing
        self._background = list(scene_markers(scene))
        if standing is not None:
            # By name, so that a robot keeps its colour whichever robots a request names first.
            self._colors = {name: _color(at) for at, name in enumerate(sorted(standing.by_name))}
            self._background += path_markers(standing, self._colors)
        return True

    def _playhead(self, standing: StandingPlan | None, now: float) -> tuple[float, bool]:
        """The time within the plan to show, and whether a later frame will differ."""
        if standing is None:
            return 0.0, False
        elapsed = max(now - standing.start_time, 0.0)
        makespan = max(float(each.times[-1]) for each in standing.trajectories)
        if self._parameters["marker_loop"]:
            return elapsed % (makespan + REPLAY_PAUSE), makespan > 0
        return elapsed, elapsed < makespan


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
    most = max(PATH_POINTS // len(standing.trajectories), 8)
    for index, (robot, trajectory) in enumerate(_pairs(standing)):
        count = len(trajectory.times)
        if count > 1:
            shown = np.linspace(0, count - 1, min(count, most)).round().astype(int)
            points = trajectory.positions[shown]
            yield _line("paths", index, points, robot.radius / 4, colors[robot.name])
    yield from _discs("goals", standing, colors, np.inf, size=0.4)


def robot_markers(
    standing: StandingPlan, colors: dict[str, ColorRGBA], elapsed: float
) -> Iterator[Marker]:
    """The robots at their true size, `elapsed` seconds into the plan. A small fleet is labelled."""
    yield from _discs("robots", standing, colors, elapsed, size=1.0)
    if len(standing.trajectories) <= MOST_LABELS:
        for index, (robot, trajectory) in enumerate(_pairs(standing)):
            label = _marker("names", index, Marker.TEXT_VIEW_FACING, 0.0, SOLID)
            x, y = trajectory.positions_at(elapsed)
            label.pose, label.text = pose_message(x, y + 1.6 * robot.radius), robot.name
            label.pose.position.z = label.scale.z = robot.radius
            yield label


def _discs(
    group: str, standing: StandingPlan, colors: dict[str, ColorRGBA], elapsed: float, size: float
) -> Iterator[Marker]:
    """One list of spheres for each radius, which is far cheaper than a marker for each robot."""
    by_radius = defaultdict(list)
    for robot, trajectory in _pairs(standing):
        by_radius[robot.radius].append(trajectory)
    for index, (radius, trajectories) in enumerate(by_radius.items()):
        marker = _marker(group, index, Marker.SPHERE_LIST, 2 * radius * size, SOLID)
        marker.points = _points([each.positions_at(elapsed) for each in trajectories])
        marker.colors = [colors[each.name] for each in trajectories]
        yield marker


def _pairs(standing: StandingPlan) -> Iterable[tuple[Robot, Trajectory]]:
    return zip(standing.problem.robots, standing.trajectories, strict=True)


def _line(group: str, index: int, points: ArrayLike, width: float, color: ColorRGBA) -> Marker:
    marker = _marker(group, index, Marker.LINE_STRIP, width, color)
    marker.points = _points(points)
    return marker


def _marker(group: str, index: int, kind: int, size: float, color: ColorRGBA) -> Marker:
    return Marker(ns=group, id=index, type=kind, scale=Vector3(x=size, y=size, z=size), color=color)


def _points(points: ArrayLike) -> list[Point]:
    return [Point(x=x, y=y) for x, y in np.asarray(points, np.float64).tolist()]


def _color(index: int) -> ColorRGBA:
    red, green, blue = map(float, robot_color(index))
    return ColorRGBA(r=red, g=green, b=blue, a=1.0)
