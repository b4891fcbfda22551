"""Robots that stream their pose, as `PoseStamped`, odometry or TF.

Only the newest message is kept, and it is not read until a plan needs it.
"""

from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node

from tfdp_ros.model import InvalidInput
from tfdp_ros.ros import qos
from tfdp_ros.ros.fleet import Pose, Sightings
from tfdp_ros.ros.frames import Frames
from tfdp_ros.ros.from_messages import bare_pose, read_pose, read_seconds
from tfdp_ros.ros.parameters import Parameters
from tfdp_ros.ros.scene import frame_name
from tfdp_ros.ros.tf_trees import TfTrees

STREAMS = {"pose": PoseStamped, "odom": Odometry}  # by the parameter `pose_source`


class LivePoses:
    """Follows the parameters on the executor; any thread may call `sightings`."""

    def __init__(self, node: Node, parameters: Parameters) -> None:
        self._node, self._parameters = node, parameters
        self._trees = TfTrees(node)
        self.frames = Frames(self._trees.lookup, self._now, lambda: parameters["pose_timeout"])
        self._subscriptions: dict[tuple[str, str, type], Any] = {}  # by robot, topic and type
        self._newest: dict[str, tuple[Any, float]] = {}  # with the ROS time at which it came
        parameters.follow(("robots", "pose_source", "pose_topic", "tf"), self._listen)

    def sightings(self, target: str) -> Sightings:
        """For each robot that has been heard, its pose in `target` or why that is unusable."""
        found = {name: self.sighting(name, target) for name in self._parameters["robots"]}
        return {name: each for name, each in found.items() if each is not None}

    def sighting(self, name: str, target: str) -> Pose | str | None:
        """The same for one robot, and None if it has not been heard."""
        try:
            return self._pose(name, target)
        except InvalidInput as error:
            return str(error)

    def source_of(self, name: str) -> str:
        """Where a robot's pose is expected, in words."""
        if self._parameters["pose_source"] == "tf":
            return f"the frame {self._base_frame(name)} in TF"
        return str(self._node.resolve_topic_name(self._parameters.pose_topic(name)))

    def _pose(self, name: str, target: str) -> Pose | None:
        if self._parameters["pose_source"] == "tf":
            base = self._base_frame(name)
            heard = self._trees.has_heard_of(name, base)
            return self.frames.origin(name, base, target) if heard else None
        if (newest := self._newest.get(name)) is None:
            return None
        (message, came), what = newest, f"pose of {name}"
        self.frames.check_age(what, min(came, read_seconds(message.header.stamp) or came))
        pose = read_pose(what, bare_pose(message))
        return self.frames.pose(what, name, pose, message.header.frame_id, target)

    def _base_frame(self, name: str) -> str:
        usual = "base_link" if self._parameters["tf"] == "per_robot" else "{robot}/base_link"
        return frame_name(self._parameters["base_frame"] or usual).replace("{robot}", name)

    def _listen(self) -> None:
        parameters = self._parameters
        self._trees.listen(parameters["tf"], parameters["robots"])
        kind = STREAMS.get(parameters["pose_source"])
        wanted = {
            (name, parameters.pose_topic(name), kind) for name in parameters["robots"] if kind
        }
        for key in self._subscriptions.keys() - wanted:
            self._node.destroy_subscription(self._subscriptions.pop(key))
            self._newest.pop(key[0], None)
        for name, topic, kind in wanted - self._subscriptions.keys():
            self._subscriptions[name, topic, kind] = qos.subscribe(
                self._node, kind, topic, partial(self._keep, name), qos.STREAM
            )

    def _keep(self, name: str, message: Any) -> None:
        self._newest[name] = message, self._now()

    def _now(self) -> float:
        return read_seconds(self._node.get_clock().now().to_msg())
