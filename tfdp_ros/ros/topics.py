"""The node's subscriptions: maps, obstacles, poses, goals and tasks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from rclpy.qos import QoSProfile

import tfdp_ros.msg as msg
from tfdp_ros.model import InvalidInput, TfdpError
from tfdp_ros.ros import qos
from tfdp_ros.ros.fleet import Pose, Task
from tfdp_ros.ros.from_messages import read_grid, read_obstacles, read_pose, read_tasks
from tfdp_ros.ros.parameters import Parameters
from tfdp_ros.ros.reporter import Reporter
from tfdp_ros.ros.scene import Scene
from tfdp_ros.ros.worker import Worker

Handler = Callable[[Any], None]


class Topics:
    """Checks each message on the executor, and hands what is valid to the worker."""

    def __init__(
        self, node: Node, parameters: Parameters, worker: Worker, reporter: Reporter
    ) -> None:
        self._node, self._parameters = node, parameters
        self._worker, self._reporter = worker, reporter
        self._before_map: dict[str, Callable[[], None]] = {}  # the newest message of each topic
        self._goals_without_pose: dict[str, Task] = {}

        # A latched subscription hears no volatile publisher, and a volatile one no stored map.
        for profile in (qos.LATCHED, qos.NEWEST):
            self._subscribe(OccupancyGrid, "map", self._on_map, profile)
            self._subscribe(msg.ObstacleMap, "~/obstacles", self._on_obstacles, profile)
        self._subscribe(msg.TaskArray, "~/tasks", self._on_tasks, qos.QUEUED, needs_map=True)
        for name in parameters["robots"]:
            for end, handler in (("start", self._on_start), ("goal", self._on_goal)):
                topic = f"~/{name}/{end}"
                self._subscribe(PoseStamped, topic, partial(handler, name), qos.NEWEST, True)

    def _subscribe(
        self, kind: type, topic: str, handler: Handler, profile: QoSProfile, needs_map: bool = False
    ) -> None:
        def receive(message: Any) -> None:
            if needs_map and self._worker.scene.workspace is None:
                # Until there is a map, its frame is unknown, so the message cannot be judged.
                self._before_map.pop(topic, None)
                self._before_map[topic] = partial(receive, message)
                return
            try:
                handler(message)
            except TfdpError as error:
                kept = not needs_map and self._worker.scene.workspace is not None
                note = "; the previous map is still in use" if kept else ""
                self._reporter.refused(topic, f"{error}{note}")
            else:
                self._reporter.accepted(topic)

        qos.subscribe(self._node, kind, topic, receive, profile)

    def _on_map(self, message: OccupancyGrid) -> None:
        scene, parameters = self._worker.scene, self._parameters
        frame = scene.frame_of("the map", message.header.frame_id)
        grid = read_grid(message, parameters["occupied_threshold"], parameters["allow_unknown"])
        if grid == scene.grid:
            return
        if scene.grid is None:
            log, (height, width) = self._node.get_logger(), grid.blocked.shape
            log.info(f"map of {width} x {height} cells of {grid.resolution} m in frame {frame}")
            if abs(grid.origin[2]) > 1e-9:
                log.warning("the map's origin is turned: this node honours that, and Nav2 does not")
        self._set_scene(replace(scene, frame=frame, grid=grid))

    def _on_obstacles(self, message: msg.ObstacleMap) -> None:
        old = self._worker.scene
        frame = old.frame_of("the obstacle map", message.header.frame_id)
        new = Scene(frame, old.grid, tuple(message.bounds) or None, read_obstacles(message))
        if new.workspace is None and old.workspace is not None:
            raise InvalidInput("an obstacle map needs bounds while there is no occupancy grid")
        if new != old:
            self._set_scene(new)

    def _set_scene(self, scene: Scene) -> None:
        self._worker.set_scene(scene)
        if scene.workspace is not None:
            self._reporter.waiting("map", None)
            early, self._before_map = self._before_map, {}
            for receive in early.values():
                receive()

    def _on_tasks(self, message: msg.TaskArray) -> None:
        self._worker.scene.frame_of("the task array", message.header.frame_id)
        tasks = read_tasks(message.tasks, self._node.get_fully_qualified_name())
        self._plan(tasks, message.forget_others)

    def _on_start(self, name: str, message: PoseStamped) -> None:
        pose = self._read(f"start of {name}", message)
        fleet = self._worker.fleet
        goal = self._goals_without_pose.pop(name, None)
        overtaken = fleet.knows(name)  # by a whole task, which came after that goal
        fleet.report_pose(name, pose)
        if goal is not None:
            self._reporter.waiting(f"pose of {name}", None)
            if not overtaken:
                self._plan((goal,))

    def _on_goal(self, name: str, message: PoseStamped) -> None:
        goal = Task(name, goal=self._read(f"goal of {name}", message))
        if self._worker.fleet.knows(name) or self._worker.queue.has_goal_for(name):
            self._plan((goal,))
        else:
            self._goals_without_pose[name] = goal
            topic = self._node.resolve_topic_name(f"~/{name}/start")
            self._reporter.waiting(f"pose of {name}", f"the goal of {name} waits for {topic}")

    def _read(self, what: str, message: PoseStamped) -> Pose:
        self._worker.scene.frame_of(what, message.header.frame_id)
        return read_pose(what, message.pose)

    def _plan(self, tasks: tuple[Task, ...], forget_others: bool = False) -> None:
        self._worker.queue.add_goals(tasks, self._parameters["goal_window"], forget_others)
