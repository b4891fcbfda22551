"""The topics that speak of robots: reported poses, goals and tasks."""

from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile

import tfdp_ros.msg as msg
from tfdp_ros.ros import qos
from tfdp_ros.ros.fleet import Pose, Task
from tfdp_ros.ros.from_messages import bare_pose, read_pose, read_tasks
from tfdp_ros.ros.inbox import Inbox
from tfdp_ros.ros.live_poses import LivePoses
from tfdp_ros.ros.parameters import Parameters
from tfdp_ros.ros.reporter import Reporter
from tfdp_ros.ros.worker import Worker


class RobotTopics:
    """Checks each message on the executor, and hands what is valid to the worker."""

    def __init__(
        self,
        node: Node,
        parameters: Parameters,
        worker: Worker,
        live: LivePoses,
        reporter: Reporter,
    ) -> None:
        self._node, self._parameters = node, parameters
        self._worker, self._live, self._reporter = worker, live, reporter
        self._inboxes: dict[tuple[str, type], Inbox] = {}  # by topic and type
        self._before_map: dict[Inbox, Any] = {}  # the newest message of each
        self._goals_without_pose: dict[str, Task] = {}
        self._tasks = self._open(msg.TaskArray, "~/tasks", self._on_tasks, qos.QUEUED)
        parameters.follow(("robots", "pose_source", "pose_topic"), self._listen)

    def catch_up(self) -> None:
        """Handle the messages that came before there was a map."""
        early, self._before_map = self._before_map, {}
        for inbox, message in early.items():
            inbox.deliver(message)

    def review_poses(self) -> None:
        """Plan the goals whose robot has begun to stream its pose, and say who is missing."""
        scene, missing = self._worker.scene, []
        if scene.workspace is not None and self._parameters["pose_source"] != "start":
            sightings = self._live.sightings(scene.frame)
            for name in self._parameters["robots"]:
                sighting = sightings.get(name)
                if isinstance(sighting, str):
                    missing.append(sighting)
                elif sighting is not None:
                    self._found(name)
                elif self._parameters.streams_poses or not self._worker.fleet.knows(name):
                    missing.append(
                        f"waiting for the pose of {name} from {self._live.source_of(name)}"
                    )
        more = f" (and {len(missing) - 1} more)" if missing[1:] else ""
        self._reporter.waiting("poses", missing[0] + more if missing else None)

    def _listen(self) -> None:
        wanted: dict[tuple[str, type], tuple[Any, ...]] = {}
        robots = self._parameters["robots"]
        for name in robots:
            on_start = partial(self._on_start, name)
            wanted[f"~/{name}/start", PoseStamped] = on_start, qos.NEWEST
            wanted[f"~/{name}/goal", PoseStamped] = partial(self._on_goal, name), qos.NEWEST
            if self._parameters["pose_source"] == "amcl_pose":
                # It is sent only after a move, so it has no age limit.
                key = self._parameters.pose_topic(name), PoseWithCovarianceStamped
                wanted[key] = on_start, qos.NEWEST, qos.LATCHED
        for key in self._inboxes.keys() - wanted.keys():
            self._before_map.pop(self._inboxes[key], None)
            self._inboxes.pop(key).close()
        for name in self._goals_without_pose.keys() - robots:
            self._take_waiting_goal(name)
        for (topic, kind), arguments in wanted.items():
            if (topic, kind) not in self._inboxes:
                self._inboxes[topic, kind] = self._open(kind, topic, *arguments)

    def _open(
        self, kind: type, topic: str, handler: Callable[[Any], None], *profiles: QoSProfile
    ) -> Inbox:
        def receive(message: Any) -> None:
            if self._worker.scene.workspace is not None:
                handler(message)
            else:  # until there is a map, its frame is unknown, so the message cannot be judged
                self._before_map.pop(inbox, None)
                self._before_map[inbox] = message

        inbox = Inbox(self._node, self._reporter, kind, topic, receive)
        return inbox.listen(*profiles)

    def _on_tasks(self, message: msg.TaskArray) -> None:
        given, own = message.header.frame_id, self._worker.scene.frame
        tasks = read_tasks(message.tasks, self._node.get_fully_qualified_name())
        tasks = tuple(self._live.frames.task(each, given, own) for each in tasks)
        self._worker.queue.add_goals(tasks, 0.0, message.forget_others)  # it is a burst by itself

    def _on_start(self, name: str, message: Any) -> None:
        self._found(name, self._read("start", name, message))

    def _on_goal(self, name: str, message: PoseStamped) -> None:
        goal = Task(name, goal=self._read("goal", name, message))
        worker = self._worker
        streams = isinstance(self._live.sighting(name, worker.scene.frame), tuple)
        if streams or worker.fleet.knows(name) or worker.queue.has_goal_for(name):
            self._take_waiting_goal(name)
            self._plan(goal)
        else:
            self._goals_without_pose[name] = goal
            waits = f"the goal of {name} waits for {self._live.source_of(name)}"
            self._reporter.waiting(f"pose of {name}", waits)

    def _found(self, name: str, reported: Pose | None = None) -> None:
        """The robot's place is known now, so a goal that has waited for it can be planned."""
        goal = self._take_waiting_goal(name)
        fleet, queue = self._worker.fleet, self._worker.queue
        if reported is not None:
            fleet.report_pose(name, reported)
        # A whole task may have come after that goal.
        if goal is not None and not (fleet.was_named(name) or queue.has_goal_for(name)):
            self._plan(goal)

    def _take_waiting_goal(self, name: str) -> Task | None:
        self._reporter.waiting(f"pose of {name}", None)
        return self._goals_without_pose.pop(name, None)

    def _read(self, end: str, name: str, message: Any) -> Pose:
        what, own = f"{end} of {name}", self._worker.scene.frame
        pose = read_pose(what, bare_pose(message))
        return self._live.frames.pose(what, name, pose, message.header.frame_id, own)

    def _plan(self, goal: Task) -> None:
        window, robots = self._parameters["goal_window"], self._parameters["robots"]
        self._worker.queue.add_goals((goal,), window, everyone=robots)
