"""A real planner process, and a client that talks to it over DDS."""

import os
import subprocess
import sys
import time

import numpy as np
import oracle
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.time import Time
from std_msgs.msg import Header

from tfdp_ros import action, msg, srv
from tfdp_ros.model import Box, Plan, Problem, Robot, Status, Trajectory, Workspace
from tfdp_ros.ros import qos
from tfdp_ros.ros.from_messages import read_trajectories
from tfdp_ros.ros.isolation import isolate
from tfdp_ros.ros.to_messages import obstacle_message, pose_message, task_message

CODES = srv.Plan.Response
ROOM = Workspace(bounds=(0, 0, 10, 10))
PATIENCE = 30.0

# Nobody can pass in this lane, and with this many robots no search can prove it in time.
LANE = Workspace(bounds=(0, 0, 100, 10), obstacles=(Box((50, 1.25), (100, 1)),))
HOPELESS = [
    Robot(f"lane_{index}", (1 + 4 * index, 0.375), (99 - 4 * index, 0.375), 0.25, 1.0)
    for index in range(12)
]


def robot(name, start, goal, radius=0.25, max_speed=1.0):
    return Robot(name, start, goal, radius, max_speed)


def request(kind, *tasks, **fields):
    messages = [task_message(each) if isinstance(each, Robot) else each for each in tasks]
    return kind(tasks=messages, **fields)


def nanoseconds(stamp):
    return Time.from_msg(stamp).nanoseconds


def path_trajectory(name, path, start):
    """What a robot would read from its Path, given t = 0 as a stamp."""
    poses = [each.pose for each in path.poses]
    return Trajectory(
        name,
        np.array([nanoseconds(each.header.stamp) - nanoseconds(start) for each in path.poses])
        / 1e9,
        np.array([[each.position.x, each.position.y] for each in poses]),
        np.array([2 * np.arctan2(each.orientation.z, each.orientation.w) for each in poses]),
    )


def ends(plan):
    """For each robot of a FleetPlan, its first and last points."""
    return {
        each.name: ((each.x[0], each.y[0]), (each.x[-1], each.y[-1])) for each in plan.trajectories
    }


def faults(workspace, plan, *robots):
    """What is wrong with a FleetPlan for these robots."""
    problem = Problem(workspace, robots)
    return oracle.faults(problem, Plan(Status.SOLVED, "", read_trajectories(plan)))


class LivePlanner:
    def __init__(self, log, *parameters, ready=True, environment=None, wrapper=(), remap=()):
        variables = {**os.environ, **(environment or {})}
        isolate(variables)
        self.variables, self._log = variables, log
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, domain_id=int(variables["ROS_DOMAIN_ID"]))
        self.node = rclpy.create_node("tester", context=self._context, enable_rosout=False)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._processes, self._publishers, self._inboxes = [], {}, {}
        self.subscriptions = {}
        flags = [word for each in parameters for word in ("-p", each)]
        flags += [word for each in remap for word in ("-r", each)]
        self.process = self.spawn("planner_node", "--ros-args", *flags, wrapper=wrapper)
        self._parameters = self.node.create_client(SetParameters, "/tfdp/set_parameters")

        self.service = self.node.create_client(srv.Plan, "/tfdp/plan", qos_profile=qos.QUEUED)
        self.action = ActionClient(self.node, action.PlanFleet, "/tfdp/plan_fleet")
        self.plans = self.inbox(msg.FleetPlan, "/tfdp/fleet_plan")
        self.diagnostics = self.inbox(DiagnosticArray, "/diagnostics", qos.QUEUED)
        if ready:
            try:
                self.wait(lambda: self.state.startswith("ready"), patience=600)
                self.wait(lambda: self.service.service_is_ready() and self.action.server_is_ready())
            except BaseException:
                self.close()
                raise

    def spawn(self, module, *arguments, wrapper=()):
        with self._log.open("ab") as log:
            command = [*wrapper, sys.executable, "-m", f"tfdp_ros.ros.{module}", *arguments]
            self._processes.append(
                subprocess.Popen(command, env=self.variables, stdout=log, stderr=log)
            )
        return self._processes[-1]

    def close(self):
        for process in self._processes:
            process.terminate()
            try:
                process.wait(10)
            finally:
                process.kill()
        self.action.destroy()
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    @property
    def log(self):
        return self._log.read_text(encoding="utf-8")

    @property
    def state(self):
        return self.diagnostics[-1].status[0].message if self.diagnostics else ""

    def counted(self, key):
        """A counter of the diagnostics, as of a report that is sent after this call."""
        now = self.node.get_clock().now().nanoseconds
        self.wait(lambda: nanoseconds(self.diagnostics[-1].header.stamp) > now)
        return self.counter(key)

    def counter(self, key):
        return sum(
            int(each.value) for each in self.diagnostics[-1].status[0].values if each.key == key
        )

    def wait(self, condition, patience=PATIENCE):
        deadline = time.monotonic() + patience
        while not (result := condition()):
            assert time.monotonic() < deadline, f"waited in vain; the node said:\n{self.log}"
            assert self.process.poll() is None, f"the node has ended; it said:\n{self.log}"
            assert all((each.poll() or 0) <= 0 for each in self._processes), self.log
            self.spin(0)
        return result

    def spin(self, seconds):
        deadline = time.monotonic() + seconds
        self._executor.spin_once(timeout_sec=0.01)
        while time.monotonic() < deadline:
            self._executor.spin_once(timeout_sec=0.01)

    def result(self, future):
        self.wait(future.done)
        return future.result()

    def inbox(self, kind, topic, profile=qos.LATCHED):
        """The list of the messages that come on a topic."""
        if topic not in self._inboxes:
            self._inboxes[topic] = []
            keep = self._inboxes[topic].append
            self.subscriptions[topic] = qos.subscribe(self.node, kind, topic, keep, profile)
        return self._inboxes[topic]

    def path(self, name, plan):
        """The Path that was published together with a FleetPlan that had no start delay."""
        paths = self.inbox(Path, f"/tfdp/{name}/path")
        self.wait(lambda: paths and paths[-1].header.stamp == plan.header.stamp)
        return paths[-1]

    def publisher(self, kind, topic, profile=10):
        """A publisher, volatile by default, that the planner is listening to."""
        if topic not in self._publishers:
            publisher = self.node.create_publisher(kind, topic, profile)
            self.wait(publisher.get_subscription_count)
            self._publishers[topic] = publisher
        return self._publishers[topic]

    def send(self, topic, message):
        """Publish, and give the node's executor the time to take the message."""
        self.publisher(type(message), topic).publish(message)
        self.spin(0.15)

    def send_poses(self, poses, frame="map"):
        """A burst, from {"a/goal": (x, y), ...}."""
        publishers = [self.publisher(PoseStamped, f"/tfdp/{topic}") for topic in poses]
        for publisher, pose in zip(publishers, poses.values(), strict=True):
            publisher.publish(PoseStamped(header=Header(frame_id=frame), pose=pose_message(*pose)))

    def send_workspace(self, workspace, frame="map"):
        self.send("/tfdp/obstacles", obstacle_message(workspace, frame))

    def call_async(self, *tasks, **fields):
        return self.service.call_async(request(srv.Plan.Request, *tasks, **fields))

    def call(self, *tasks, **fields):
        return self.result(self.call_async(*tasks, **fields))

    def solve(self, *tasks, **fields):
        """The plan of a call that has to succeed, once it has also come on the topic."""
        answer = self.call(*tasks, **fields)
        assert answer.status == CODES.SOLVED, answer.message
        self.wait(lambda: self.plans and self.plans[-1].id >= answer.plan.id)
        return answer.plan

    def next_plan(self, earlier):
        self.wait(lambda: self.plans and self.plans[-1].id > earlier.id)
        return self.plans[-1]

    def set_parameter(self, name, value):
        self.wait(self._parameters.service_is_ready)
        change = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self.result(self._parameters.call_async(change)).results[0]

    def configure(self, **values):
        for name, value in values.items():
            outcome = self.set_parameter(name, value)
            assert outcome.successful, outcome.reason

    def says(self, words):
        """Wait until the diagnostics have these words."""
        self.wait(lambda: words in self.state)

    def reset(self):
        # The robots of the last test leave first, so that the empty room cannot break their plan.
        idle = robot("idle", (9.5, 9.5), None)
        if self.plans:
            self.solve(idle, forget_others=True)
        self.send_workspace(ROOM)
        self.solve(idle, forget_others=True)
