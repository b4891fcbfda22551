"""Start a planner process in a private ROS graph, and call its service."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

import tfdp_ros.srv as srv
from tfdp_ros.model import Plan, Problem, Status
from tfdp_ros.ros.from_messages import read_trajectories
from tfdp_ros.ros.isolation import isolate
from tfdp_ros.ros.scene import DEFAULT_FRAME
from tfdp_ros.ros.scene_publisher import ScenePublisher
from tfdp_ros.ros.to_messages import task_message

PATIENCE = 600.0  # seconds for each step; the first compile on a slow machine is the longest
PLANNER_COMMAND = sys.executable, "-m", "tfdp_ros.ros.planner_node"


class RunningPlanner:
    """A planner process, and a node that talks to it."""

    def __init__(self, node: Node, process: "subprocess.Popen[bytes]") -> None:
        self._node, self._process = node, process
        self.client = node.create_client(srv.Plan, "/tfdp/plan")

    def wait(self, what: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if self._process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"the planner stopped or fell silent before {what}")
            rclpy.spin_once(self._node, timeout_sec=0.02)


@contextmanager
def running_planner(problem: Problem, settings: dict[str, Any]) -> Iterator[RunningPlanner]:
    """One that is ready, has these parameters, and knows the problem's workspace."""
    isolate(os.environ)
    command = [*PLANNER_COMMAND, "--ros-args"]
    settings = {"margin": problem.margin, "start_tolerance": problem.start_tolerance, **settings}
    for name, value in settings.items():
        if value is not None:
            command += ["-p", f"{name}:={f'{value:.12f}' if isinstance(value, float) else value}"]
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = Node("tfdp_demo")
    states: list[str] = []
    node.create_subscription(
        DiagnosticArray, "/diagnostics", lambda news: states.append(news.status[0].message), 10
    )
    with subprocess.Popen(command) as process:
        try:
            planner = RunningPlanner(node, process)
            scene = ScenePublisher(node, problem.workspace, DEFAULT_FRAME)
            planner.wait("it was ready", lambda: "ready" in states)
            planner.wait(
                "it had the map", lambda: planner.client.service_is_ready() and scene.delivered()
            )
            yield planner
        finally:
            process.terminate()
            node.destroy_node()
            rclpy.try_shutdown()


def plan_through_node(problem: Problem) -> tuple[Plan, float]:
    """The node's answer, and the seconds from the call to the answer."""
    with running_planner(problem, {}) as planner:
        began, tasks = time.monotonic(), list(map(task_message, problem.robots))
        call = planner.client.call_async(srv.Plan.Request(tasks=tasks))
        planner.wait("it answered", call.done)
        seconds, answer = time.monotonic() - began, call.result()
    status = list(Status)[answer.status]
    return Plan(status, answer.message, read_trajectories(answer.plan)), seconds
