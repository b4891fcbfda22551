"""The planner's side of the talk with an executor, which makes each plan join on to the last."""

import threading
import time
from collections.abc import Callable

import numpy as np
from rclpy.node import Node

import tfdp_ros.msg as msg
from tfdp_ros.execution.settings import LONGEST_BRAKING
from tfdp_ros.model import Problem, Status, Workspace
from tfdp_ros.ros import qos
from tfdp_ros.ros.fleet import Pose
from tfdp_ros.search.refusal import NoPlan
from tfdp_ros.world.bodies import wall_distances
from tfdp_ros.world.geometry import Points
from tfdp_ros.world.world import world_of

HEARTBEAT_PERIOD = 0.2  # seconds
PATIENCE = LONGEST_BRAKING + 2.0  # seconds for an answer, which waits for robots to come to rest


class ExecutorLink:
    """The ROS executor calls `beat`; only the worker calls the rest."""

    def __init__(self, node: Node) -> None:
        self._node, self._state = node, msg.PlannerState()
        self._publisher = node.create_publisher(msg.PlannerState, "~/state", qos.NEWEST)
        self._topic = node.resolve_topic_name("~/stretches")
        qos.subscribe(node, msg.Stretches, self._topic, self._on_stretches, qos.NEWEST)
        self._changed, self._answer = threading.Condition(), msg.Stretches()
        self._stretches: dict[str, Points] = {}
        self._cleared: Problem | None = None  # on whose map the stretches are known to be clear
        self._checked: Workspace | None = None  # the last map that they were held against

    @property
    def is_connected(self) -> bool:
        """Whether an executor is running."""
        return bool(self._node.count_publishers(self._topic))

    @property
    def halted(self) -> tuple[str, ...]:
        """The robots that have been stopped since the last plan."""
        return tuple(self._state.halt)

    def beat(self, **changes: object) -> None:
        """Publish the state, with these fields changed."""
        with self._changed:
            for name, value in changes.items():
                setattr(self._state, name, value)
            self._publisher.publish(self._state)

    def hold(self, workspace: Workspace, cancelled: Callable[[], bool]) -> dict[str, Pose]:
        """Stop all releases until `resume`, and give the pose from which each robot is free."""
        if not self.is_connected:
            self._stretches = {}
            return {}
        self._ask(cancelled)
        if self.halt_blocked(workspace):
            self._ask(cancelled)
        return {each.name: (each.x[-1], each.y[-1], each.yaw) for each in self._answer.stretches}

    def resume(self, plan_id: int) -> None:
        """The request is over, and this is the plan that stands."""
        self.beat(request=0, plan_id=plan_id)

    def cleared(self, problem: Problem) -> None:
        """The plan that stands and the stretches that lead into it are clear on this map."""
        self._cleared, self._checked = problem, problem.workspace
        self._state.halt = []

    def halt_blocked(self, workspace: Workspace | None) -> list[str]:
        """Stop the robots for which the map has changed within the margin of their stretch."""
        if self._cleared is None or workspace is None or workspace is self._checked:
            return []
        blocked, margin, self._checked = [], self._cleared.margin, workspace
        for robot in self._cleared.robots:
            points = self._stretches.get(robot.name)
            if points is not None and len(points) > 1 and robot.name not in self._state.halt:
                before, now = (
                    wall_distances(world_of(each), points, robot.radius + margin)
                    for each in (self._cleared.workspace, workspace)
                )
                if (now < before - 1e-6).any():
                    blocked.append(robot.name)
        if blocked:
            self.beat(halt=[*self._state.halt, *blocked])
        return blocked

    def _ask(self, cancelled: Callable[[], bool]) -> None:
        request = time.time_ns()  # unlike any before a restart
        deadline = time.monotonic() + PATIENCE
        self.beat(request=request)
        with self._changed:
            while not self._changed.wait_for(lambda: self._answer.request == request, 0.05):
                if cancelled():
                    raise NoPlan(Status.CANCELLED, ["the request was cancelled"])
                if time.monotonic() > deadline:
                    silent = f"the executor has not answered on {self._topic} in {PATIENCE:g} s"
                    raise NoPlan(Status.TIMEOUT, [silent])
            self._checked = None if self._cleared is None else self._cleared.workspace
            self._stretches = {
                each.name: np.array(each.x) + 1j * np.array(each.y)
                for each in self._answer.stretches
            }

    def _on_stretches(self, message: msg.Stretches) -> None:
        with self._changed:
            is_sound = all(0 < len(each.x) == len(each.y) for each in message.stretches)
            if is_sound and message.request == self._state.request != self._answer.request:
                self._answer = message
                self._changed.notify()
