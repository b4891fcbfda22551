"""Hand a released stretch to a robot: as a Path topic, and through Nav2's `FollowPath` action."""

import uuid
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from action_msgs.srv import CancelGoal
from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.serialization import deserialize_message

from tfdp_ros.execution.dispatcher import Release
from tfdp_ros.model import Trajectory, Unsupported
from tfdp_ros.ros import qos
from tfdp_ros.ros.from_messages import check_topic
from tfdp_ros.ros.path_bytes import serialize_path

RESULT_DELAY = 0.8  # seconds; most goals are replaced sooner, and their results are of no use


def follow_path_type() -> Any:
    """Nav2's action, which the planner alone does not need."""
    try:
        from nav2_msgs.action import FollowPath
    except ImportError:
        raise Unsupported("FollowPath needs the package nav2_msgs, which is missing") from None
    return FollowPath


class Controller:
    """One robot's. With no `action` it has only the topic.

    It calls the action's services itself. An `ActionClient` also decodes the status of every goal
    that the server remembers at each change, and there are several goals a second.
    """

    def __init__(self, node: Node, name: str, topic: str, action: str, ids: dict[str, str]) -> None:
        self._name, self._action, self._ids = name, action, ids
        # Not latched, or a robot that restarts would drive an old stretch.
        self._publisher = qos.publisher(node, Path, topic, qos.NEWEST)
        self._goal_id: Any = None  # of the goal that the robot should be on
        self._accepted: float | None = None  # since when that has been seen to run
        self._is_running = self._is_met = False
        self._complaint = ""
        if action:
            check_topic("follow_path", action)
            self._types = follow_path_type().Impl
            self._send, self._result, self._cancel = (
                node.create_client(kind, f"{action}/_action/{service}")
                for kind, service in (
                    (self._types.SendGoalService, "send_goal"),
                    (self._types.GetResultService, "get_result"),
                    (CancelGoal, "cancel_goal"),
                )
            )

    @property
    def complaint(self) -> str:
        """Why the robot may not be following, or nothing."""
        if self._action and not self._send.service_is_ready():
            return f"{self._name} has no action server on {self._action}"
        return self._complaint

    def command(self, release: Release, frame: str) -> None:
        """Stamps are zero, since Nav2 would look up the last pose's transform at its stamp."""
        points, path = release.points, None
        if len(points):
            positions = np.column_stack([points.real, points.imag])
            path = Trajectory(self._name, np.zeros(len(points)), positions, release.headings)
        content = serialize_path(path, frame, 0, 0)
        self._publisher.publish(content)
        self._goal_id, self._accepted, self._is_running = None, None, False
        if not self._action:
            return
        if path is None:
            self._cancel_all()
        elif self._is_met and self._send.service_is_ready():
            request = self._types.SendGoalService.Request()
            request.goal_id.uuid = np.frombuffer(uuid.uuid4().bytes, np.uint8)
            request.goal.path = deserialize_message(content, Path)
            for field, value in self._ids.items():
                setattr(request.goal, field, value)
            self._goal_id = goal_id = request.goal_id
            sent = self._send.call_async(request)
            sent.add_done_callback(lambda answer: self._on_answer(goal_id, answer.result()))

    def review(self, now: float) -> None:
        """To be called often."""
        if self._action and not self._is_met and self._cancel.service_is_ready():
            self._is_met = True
            self._cancel_all()  # it may still be on a stretch from an earlier executor
        if self._is_running:
            self._accepted = now if self._accepted is None else self._accepted
            if now - self._accepted >= RESULT_DELAY:
                goal_id, self._is_running = self._goal_id, False
                self._complaint = ""  # that was about an earlier goal
                asked = self._result.call_async(
                    self._types.GetResultService.Request(goal_id=goal_id)
                )
                asked.add_done_callback(lambda answer: self._on_result(goal_id, answer.result()))

    def _cancel_all(self) -> None:
        if self._cancel.service_is_ready():
            self._cancel.call_async(CancelGoal.Request())

    def _on_answer(self, goal_id: Any, answer: Any) -> None:
        if self._goal_id is None:  # the cancel may have overtaken this goal
            self._cancel_all()
        elif goal_id is self._goal_id:
            self._is_running = answer.accepted
            if not answer.accepted:
                self._complaint = f"the controller of {self._name} refuses its path"

    def _on_result(self, goal_id: Any, answer: Any) -> None:
        if goal_id is not self._goal_id:
            return
        if answer.status == GoalStatus.STATUS_SUCCEEDED:
            self._complaint = f"the controller of {self._name} may have too wide a goal tolerance"
        else:
            reason = getattr(answer.result, "error_msg", "")  # Humble has none
            self._complaint = f"the controller of {self._name} has given up. {reason}".strip(". ")
