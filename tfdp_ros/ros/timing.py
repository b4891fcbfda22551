"""Time a real planner process, from a request to the last Path received.

`tfdp bench` runs this as a process of its own, and reads one line of JSON from it.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rclpy.node import Node

import tfdp_ros.msg as msg
import tfdp_ros.srv as srv
from tfdp_ros.formats import load_scenario
from tfdp_ros.model import Problem
from tfdp_ros.ros import qos
from tfdp_ros.ros.demo_client import running_planner
from tfdp_ros.ros.to_messages import task_message

_PATIENCE = 60.0  # seconds
_POLL = 0.001


def time_interfaces(problem: Problem, repeats: int) -> dict[str, float]:
    """Median seconds, by interface."""
    tasks = [task_message(robot) for robot in problem.robots]
    radius, speed = problem.robots[0].radius, problem.robots[0].max_speed
    settings = {"robots": [task.name for task in tasks], "radius": radius, "max_speed": speed}
    with running_planner(problem, settings) as planner:
        # A node that is never spun, since an executor spends longer on 300 topics than a solve.
        quiet = Node("tfdp_timing")
        paths = [
            qos.subscribe(quiet, Path, f"/tfdp/{t.name}/path", print, qos.LATCHED) for t in tasks
        ]
        fleet = quiet.create_publisher(msg.TaskArray, "/tfdp/tasks", 1)
        ends = [
            (
                quiet.create_publisher(PoseStamped, f"/tfdp/{task.name}/{end}", 1),
                PoseStamped(pose=pose),
            )
            for end in ("start", "goal")
            for task in tasks
            for pose in [getattr(task, end)]
        ]
        senders = [fleet, *(publisher for publisher, _ in ends)]
        planner.wait("it listened", lambda: all(each.get_subscription_count() for each in senders))
        request, message = srv.Plan.Request(tasks=tasks), msg.TaskArray(tasks=tasks)
        ways: dict[str, Callable[[], Any]] = {
            "service": lambda: planner.client.call_async(request),
            "tasks topic": lambda: fleet.publish(message),
            "start and goal topics": lambda: [each.publish(pose) for each, pose in ends],
        }
        seconds = {
            name: statistics.median([_round_trip(send, paths) for _ in range(repeats + 1)][1:])
            for name, send in ways.items()
        }
        quiet.destroy_node()
    return {"node ready": planner.seconds_to_start, **seconds}


def _round_trip(send: Callable[[], Any], paths: list[Any]) -> float:
    time.sleep(0.3)  # for the node to finish with the last request
    for path in paths:
        _take(path)
    began = time.monotonic()
    send()
    for path in paths:
        while not _take(path):
            if time.monotonic() > began + _PATIENCE:
                sys.exit(f"no Path came on {path.topic_name}")
            time.sleep(_POLL)
    return time.monotonic() - began


def _take(subscription: Any) -> bool:
    """Take a waiting message as bytes."""
    with subscription.handle:
        return subscription.handle.take_message(subscription.msg_type, True) is not None


if __name__ == "__main__":
    print(json.dumps(time_interfaces(load_scenario(sys.argv[1]), int(sys.argv[2]))))
