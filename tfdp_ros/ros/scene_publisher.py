"""Send a workspace to a planner node, as a map server would."""

from nav_msgs.msg import OccupancyGrid
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher

import tfdp_ros.msg as msg
from tfdp_ros.formats.occupancy import Occupancy
from tfdp_ros.model import Workspace
from tfdp_ros.ros.qos import latched_publisher
from tfdp_ros.ros.to_messages import grid_message, obstacle_message

PLANNER = "tfdp"


def planner_listens(node: Node, publisher: Publisher) -> bool:
    """Whether the planner, and not only a viewer or a recorder, is matched with a publisher."""
    listeners = node.get_subscriptions_info_by_topic(node.resolve_topic_name(publisher.topic))
    if not any(each.node_name == PLANNER for each in listeners):
        return False
    return bool(publisher.get_subscription_count() >= len(listeners))


class ScenePublisher:
    """Latches the grid on `map`, and the bounds and shapes on `tfdp/obstacles`."""

    def __init__(
        self, node: Node, workspace: Workspace, frame: str, occupancy: Occupancy | None = None
    ) -> None:
        """`occupancy` is the grid as its file has it, before any threshold."""
        self._node = node
        self._publishers: list[Publisher] = []
        if workspace.grid is not None:
            self._latch(OccupancyGrid, "map", grid_message(occupancy or workspace.grid, frame))
        if workspace.bounds is not None or workspace.obstacles:
            self._latch(msg.ObstacleMap, f"{PLANNER}/obstacles", obstacle_message(workspace, frame))

    def delivered(self) -> bool:
        """Whether the planner has all of it, so that tasks will not meet half a scene."""
        return all(
            planner_listens(self._node, each) and each.wait_for_all_acked(Duration(seconds=0.1))
            for each in self._publishers
        )

    def _latch(self, kind: type, topic: str, message: object) -> None:
        self._publishers.append(latched_publisher(self._node, kind, topic))
        self._publishers[-1].publish(message)
