"""Time a real planner process, from a request to the last Path received.

`tfdp bench` runs this as a process of its own, and reads one line of JSON from it.
"""

import json
import os
import statistics
import subprocess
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
from tfdp_ros.ros.demo_client import PLANNER_COMMAND, running_planner
from tfdp_ros.ros.isolation import isolate
from tfdp_ros.ros.to_messages import task_message

_PATIENCE = 60.0  # seconds
_POLL = 0.001


def time_interfaces(problem: Problem, repeats: int) -> dict[str, float]:
    """Median seconds, by interface. The robots have to be alike."""
    isolate(os.environ)
    seconds = {"node ready": statistics.median(_seconds_until_ready() for _ in range(repeats))}
    tasks, first = [task_message(robot) for robot in problem.robots], problem.robots[0]
    with running_planner(problem, {}) as planner, _Listener(tasks) as listener:
        request, message = srv.Plan.Request(tasks=tasks), msg.TaskArray(tasks=tasks)
        fleet = listener.node.create_publisher(msg.TaskArray, "/tfdp/tasks", 1)
        planner.wait("it listened", fleet.get_subscription_count)
        seconds["service"] = listener.time(lambda: planner.client.call_async(request), repeats)
        seconds["tasks topic"] = listener.time(lambda: fleet.publish(message), repeats)
    names = [task.name for task in tasks]
    settings = {"robots": names, "radius": first.radius, "max_speed": first.max_speed}
    with running_planner(problem, settings) as planner, _Listener(tasks) as listener:
        ends = {
            listener.node.create_publisher(PoseStamped, f"/tfdp/{task.name}/{end}", 1): PoseStamped(
                pose=getattr(task, end)
            )
            for end in ("start", "goal")
            for task in tasks
        }
        planner.wait("it listened", lambda: all(each.get_subscription_count() for each in ends))
        seconds["start and goal topics"] = listener.time(
            lambda: [publisher.publish(pose) for publisher, pose in ends.items()], repeats
        )
    return seconds


def _seconds_until_ready() -> float:
    began = time.monotonic()
    with subprocess.Popen(PLANNER_COMMAND, stderr=subprocess.PIPE, text=True) as process:
        is_ready = any("]: ready" in line for line in process.stderr or ())
        seconds = time.monotonic() - began
        process.terminate()
    return seconds if is_ready else sys.exit("the planner stopped before it was ready")


class _Listener:
    """Its node is never spun, since an executor spends longer on 300 topics than a solve takes."""

    def __init__(self, tasks: list[msg.Task]) -> None:
        self.node, topics = Node("tfdp_timing"), [f"/tfdp/{task.name}/path" for task in tasks]
        self._paths = [qos.subscribe(self.node, Path, each, print, qos.LATCHED) for each in topics]

    def __enter__(self) -> "_Listener":
        return self

    def __exit__(self, *_: object) -> None:
        self.node.destroy_node()

    def time(self, send: Callable[[], Any], repeats: int) -> float:
        """The first plan, which also has to make the topics, is left out."""
        return statistics.median([_round_trip(send, self._paths) for _ in range(repeats + 1)][1:])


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
