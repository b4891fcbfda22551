"""RViz's three tools: add a robot, pick one, and give the picked one a goal."""

import itertools
import math
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PointStamped, PoseStamped, PoseWithCovarianceStamped
from rclpy.node import Node

from tfdp_ros.model import InvalidInput, checks
from tfdp_ros.ros import qos
from tfdp_ros.ros.fleet import Limits, Pose, Task
from tfdp_ros.ros.frames import Frames
from tfdp_ros.ros.from_messages import bare_pose, read_pose
from tfdp_ros.ros.inbox import Inbox
from tfdp_ros.ros.markers import MarkerPublisher
from tfdp_ros.ros.reporter import Reporter
from tfdp_ros.ros.rviz_config import ADD_TOPIC, GOAL_TOPIC, PICK_TOPIC
from tfdp_ros.ros.worker import Failure, Worker


class RvizTools:
    """A click that cannot be served is answered where it was made."""

    def __init__(
        self,
        node: Node,
        worker: Worker,
        markers: MarkerPublisher,
        frames: Frames,
        reporter: Reporter,
    ) -> None:
        self._worker, self._markers, self._frames = worker, markers, frames
        self._no_map = reporter.no_map
        for kind, topic, tool in (
            (PoseWithCovarianceStamped, ADD_TOPIC, self._add),
            (PointStamped, PICK_TOPIC, self._pick),
            (PoseStamped, GOAL_TOPIC, self._send),
        ):
            Inbox(node, reporter, kind, f"~/{topic}", self._handler(tool)).listen(qos.NEWEST)

    def _handler(self, tool: Callable[[Pose], None]) -> Callable[[Any], None]:
        def handle(message: Any) -> None:
            scene = self._worker.scene
            if scene.workspace is None:
                raise InvalidInput(self._no_map)
            if isinstance(message, PointStamped):
                pose = checks.numbers("the click", (message.point.x, message.point.y), 2)
            else:
                pose = read_pose("the click", bare_pose(message))
            pose = self._frames.pose("the click", "", pose, message.header.frame_id, scene.frame)
            try:
                tool(pose)
            except InvalidInput as error:
                self._worker.failure = Failure(str(error), (pose[:2],))
                raise

        return handle

    def _add(self, pose: Pose) -> None:
        if self._worker.link.is_connected:
            raise InvalidInput("robots cannot be added while an executor drives the fleet")
        fleet, queue = self._worker.fleet, self._worker.queue
        names = (f"robot_{number}" for number in itertools.count())
        name = next(each for each in names if not (fleet.knows(each) or queue.has_goal_for(each)))
        queue.add_goals([Task(name, pose, None, Limits())], 0.0)
        self._markers.picked = name

    def _pick(self, point: Pose) -> None:
        if not (places := self._markers.places()):
            raise InvalidInput("there is no robot to pick; add one with 2D Pose Estimate")
        self._markers.picked = min(places, key=lambda name: math.dist(places[name][:2], point))

    def _send(self, goal: Pose) -> None:
        name, worker = self._markers.picked, self._worker
        if not (worker.fleet.knows(name) or worker.queue.has_goal_for(name)):
            names = list(self._markers.places())
            if len(names) != 1:
                how = (
                    "pick a robot with Publish Point"
                    if names
                    else "add a robot with 2D Pose Estimate"
                )
                raise InvalidInput(f"{how} first")
            name = names[0]
        worker.queue.add_goals([Task(name, goal=goal)], 0.0)
