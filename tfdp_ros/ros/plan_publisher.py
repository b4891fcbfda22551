"""Publish a plan as one `FleetPlan` and one `Path` for each robot."""

from collections.abc import Iterable, Sequence

from nav_msgs.msg import Path
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import Header

import tfdp_ros.msg as msg
from tfdp_ros.model import Trajectory
from tfdp_ros.ros.path_bytes import NANOSECONDS, serialize_path
from tfdp_ros.ros.qos import latched_publisher
from tfdp_ros.ros.to_messages import plan_message


class PlanPublisher:
    """Used by one thread at a time."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._plans = latched_publisher(node, msg.FleetPlan, "~/fleet_plan")
        self._paths: dict[str, Publisher] = {}
        self._planned: set[str] = set()  # the robots whose latched Path is not empty
        self._last_id = 0

    def now(self) -> float:
        """The ROS time in seconds."""
        return float(self._node.get_clock().now().nanoseconds / NANOSECONDS)

    def advertise(self, names: Iterable[str]) -> None:
        """Make sure that these robots have a Path topic."""
        for name in names:
            if name not in self._paths:
                self._paths[name] = latched_publisher(self._node, Path, f"~/{name}/path")

    def publish(
        self, trajectories: Sequence[Trajectory], frame: str, start_delay: float
    ) -> tuple[msg.FleetPlan, float]:
        """Replace the plan of advertised robots; no trajectories withdraws it. Also gives t = 0."""
        now = self._node.get_clock().now()
        start = now + Duration(seconds=start_delay)
        planned = {each.name: each for each in trajectories}
        # The dropped robots come first, since the new plan no longer leaves room for their paths.
        for name in (*(self._planned - planned.keys()), *planned):
            path = serialize_path(planned.get(name), frame, now.nanoseconds, start.nanoseconds)
            self._paths[name].publish(path)
        self._planned = set(planned)
        self._last_id += 1
        header = Header(stamp=start.to_msg(), frame_id=frame)
        message = plan_message(trajectories, header, self._last_id)
        self._plans.publish(message)
        return message, start.nanoseconds / NANOSECONDS
