"""The one module that uses tf2: a shared tree, and perhaps one in each robot's namespace."""

from functools import partial
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.time import Time
from transforms3d.quaternions import quat2mat

from tfdp_ros.model import InvalidInput
from tfdp_ros.ros import qos
from tfdp_ros.ros.frames import Transform
from tfdp_ros.ros.from_messages import read_seconds

try:
    import tf2_ros  # type: ignore[import-not-found]
    from tf2_msgs.msg import TFMessage  # type: ignore[import-not-found]
except ImportError:  # the ROS wheels have no tf2
    tf2_ros = None

HAVE_TF = tf2_ros is not None
NO_TF = "tf2_ros is not installed"


class _Tree:
    """Feeds its buffer itself, because not every `TransformListener` can change its topics."""

    def __init__(self, node: Node, topic: str) -> None:
        self.topic, self.buffer = topic, tf2_ros.Buffer()
        self.frames: set[str] = set()
        self._node, self._last_heard = node, 0
        self._subscriptions = [
            qos.subscribe(node, TFMessage, name, partial(self._on_message, store), profile)
            for name, store, profile in (
                (topic, self.buffer.set_transform, qos.TF),
                (f"{topic}_static", self.buffer.set_transform_static, qos.LATCHED_QUEUE),
            )
        ]

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _on_message(self, store: Any, message: Any) -> None:
        now = self._node.get_clock().now().nanoseconds
        if now < self._last_heard:  # a simulator was reset; the buffer would keep its future
            self.buffer.clear()
        self._last_heard = now
        for each in message.transforms:
            store(each, self.topic)
            self.frames.add(each.child_frame_id.removeprefix("/"))


class TfTrees:
    """The executor calls `listen`; any thread may look up."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._trees: dict[str, _Tree] = {}  # by robot, and the shared one by ""

    def listen(self, layout: str, robots: list[str]) -> None:
        """`layout` is the parameter `tf`. Trees that are still wanted keep their content."""
        topics = {} if layout == "none" or not HAVE_TF else {"": "/tf"}
        if topics and layout == "per_robot":
            topics |= {name: f"/{name}/tf" for name in robots}
        earlier = dict(self._trees)
        self._trees = {
            name: earlier.pop(name) if name in earlier else _Tree(self._node, topic)
            for name, topic in topics.items()
        }
        for tree in earlier.values():
            tree.close()

    def has_heard_of(self, robot: str, frame: str) -> bool:
        """Whether this robot's tree places the frame under any other."""
        tree = self._tree(robot)
        return tree is not None and frame in tree.frames

    def lookup(self, robot: str, target: str, source: str) -> Transform:
        """The newest transform in this robot's tree."""
        tree = self._tree(robot)
        if tree is None:
            raise InvalidInput("the parameter tf is none" if HAVE_TF else NO_TF)
        try:
            found = tree.buffer.lookup_transform(target, source, Time())
        except tf2_ros.TransformException as error:
            raise InvalidInput(f"{tree.topic} does not relate them ({error})") from None
        turn, shift = found.transform.rotation, found.transform.translation
        return Transform(
            quat2mat((turn.w, turn.x, turn.y, turn.z)),
            np.array([shift.x, shift.y, shift.z]),
            read_seconds(found.header.stamp),
        )

    def _tree(self, robot: str) -> _Tree | None:
        trees = self._trees
        return trees.get(robot) or trees.get("")
