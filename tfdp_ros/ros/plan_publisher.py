"""Publish a plan as one `FleetPlan` and, for each robot, a `Path` and a trajectory."""

import time
from collections.abc import Iterable, Sequence

from nav_msgs.msg import Path
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import Header
from trajectory_msgs.msg import MultiDOFJointTrajectory

import tfdp_ros.msg as msg
from tfdp_ros.model import InvalidInput, Problem, Trajectory
from tfdp_ros.ros.path_bytes import NANOSECONDS, serialize_path, serialize_trajectory
from tfdp_ros.ros.qos import latched_publisher
from tfdp_ros.ros.to_messages import plan_message

LAST_STAMP = 2**31 - 1  # seconds
LINGER = 3.0  # seconds that a dropped robot's topic stays, so that its empty Path can arrive


class PlanPublisher:
    """Used by one thread at a time."""

    def __init__(self, node: Node, with_trajectories: bool) -> None:
        self._node, self._with_trajectories = node, with_trajectories
        self._plans = latched_publisher(node, msg.FleetPlan, "~/fleet_plan")
        self._paths: dict[str, Publisher] = {}
        self._planned: set[str] = set()  # the robots whose latched Path is not empty
        self._unwanted: dict[str, float] = {}  # since when a topic has had no robot
        self._trajectories: dict[str, Publisher] = {}
        self._owed: dict[str, tuple[Trajectory | None, str, int]] = {}  # on those topics
        self.last_id = 0

    def now(self) -> float:
        """The ROS time in seconds."""
        return float(self._node.get_clock().now().nanoseconds / NANOSECONDS)

    def advertise(self, names: Iterable[str]) -> None:
        """Make sure that these robots have a Path topic."""
        for name in names:
            self._unwanted.pop(name, None)
            if name not in self._paths:
                self._paths[name] = latched_publisher(self._node, Path, f"~/{name}/path")

    def keep_only(self, names: set[str]) -> None:
        """Advertise these robots, and release the topics that have long been without one."""
        self.advertise(names - self._paths.keys())
        now = time.monotonic()
        unwanted = {name: self._unwanted.get(name, now) for name in self._paths.keys() - names}
        self._unwanted = {name: since for name, since in unwanted.items() if now - since < LINGER}
        for name in unwanted.keys() - self._unwanted.keys():
            self._node.destroy_publisher(self._paths.pop(name))
            if name in self._trajectories:
                self._node.destroy_publisher(self._trajectories.pop(name))

    def publish_trajectories(self) -> None:
        """Those of the last plan. This can wait until its request has been answered."""
        owed, self._owed = self._owed, {}
        for name, content in owed.items() if self._with_trajectories else ():
            if name not in self._trajectories:
                kind, topic = MultiDOFJointTrajectory, f"~/{name}/trajectory"
                self._trajectories[name] = latched_publisher(self._node, kind, topic)
            self._trajectories[name].publish(serialize_trajectory(name, *content))
            time.sleep(0)  # or the executor, which is sending the answer, waits long for each turn

    def publish(
        self, problem: Problem, trajectories: Sequence[Trajectory], frame: str, start_delay: float
    ) -> tuple[msg.FleetPlan, float]:
        """Replace the plan of advertised robots; no trajectories withdraws it. Also gives t = 0."""
        now = self._node.get_clock().now()
        start = now + Duration(seconds=start_delay)
        for each in trajectories:
            if start.nanoseconds / NANOSECONDS + each.times[-1] > LAST_STAMP:
                late = f"{each.name} would arrive after {each.times[-1]:.3g} s"
                raise InvalidInput(f"{late}, which is later than a ROS stamp can say")
        planned = {each.name: each for each in trajectories}
        # The dropped robots come first, since the new plan no longer leaves room for their paths.
        for name in (*(self._planned - planned.keys()), *planned):
            path = serialize_path(planned.get(name), frame, now.nanoseconds, start.nanoseconds)
            self._paths[name].publish(path)
            self._owed[name] = planned.get(name), frame, start.nanoseconds
        self._planned = set(planned)
        self.last_id += 1
        header = Header(stamp=start.to_msg(), frame_id=frame)
        message = plan_message(problem, trajectories, header, self.last_id)
        self._plans.publish(message)
        return message, start.nanoseconds / NANOSECONDS
