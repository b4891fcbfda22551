"""Start a planner process in a private ROS graph, and call its service."""

import os
import subprocess
import sys
import time
from collections.abc import Callable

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


def plan_through_node(problem: Problem) -> tuple[Plan, float]:
    """The node's answer, and the seconds from the call to the answer."""
    isolate(os.environ)
    command = [sys.executable, "-m", "tfdp_ros.ros.planner_node", "--ros-args"]
    for name in ("margin", "start_tolerance"):
        if getattr(problem, name) is not None:
            command += ["-p", f"{name}:={getattr(problem, name):.12f}"]
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = Node("tfdp_demo")
    with subprocess.Popen(command) as planner:
        try:
            return _call(node, planner, problem)
        finally:
            planner.terminate()
            node.destroy_node()
            rclpy.try_shutdown()


def _call(node: Node, planner: "subprocess.Popen[bytes]", problem: Problem) -> tuple[Plan, float]:
    def wait(what: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if planner.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"demo: the planner stopped or fell silent before {what}")
            rclpy.spin_once(node, timeout_sec=0.05)

    states: list[str] = []
    node.create_subscription(
        DiagnosticArray, "/diagnostics", lambda news: states.append(news.status[0].message), 10
    )
    scene = ScenePublisher(node, problem.workspace, DEFAULT_FRAME)
    client = node.create_client(srv.Plan, "/tfdp/plan")
    wait("it was ready", lambda: "ready" in states and client.service_is_ready())
    wait("it had the map", scene.delivered)

    began = time.monotonic()
    call = client.call_async(srv.Plan.Request(tasks=list(map(task_message, problem.robots))))
    wait("it answered", call.done)
    seconds, answer = time.monotonic() - began, call.result()
    return Plan(
        list(Status)[answer.status], answer.message, read_trajectories(answer.plan)
    ), seconds
