"""The planner node, put together from its parts."""

import time

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from tfdp_ros.ros.calls import Calls
from tfdp_ros.ros.executor_link import HEARTBEAT_PERIOD, ExecutorLink
from tfdp_ros.ros.live_poses import LivePoses
from tfdp_ros.ros.map_topics import MapTopics
from tfdp_ros.ros.markers import MarkerPublisher
from tfdp_ros.ros.parameters import Parameters
from tfdp_ros.ros.plan_publisher import PlanPublisher
from tfdp_ros.ros.reporter import Reporter
from tfdp_ros.ros.robot_topics import RobotTopics
from tfdp_ros.ros.rviz_tools import RvizTools
from tfdp_ros.ros.worker import Worker

DIAGNOSTICS_PERIOD = 1.0  # seconds
POSE_REVIEW_PERIOD = 0.25  # seconds
QUIET = 0.1  # seconds without an open call, in which those that the middleware holds are taken
PATIENCE = 2.0  # seconds for the open calls at shutdown; launch allows 5 s in all


class PlannerNode(Node):
    """Topics and calls feed the worker, which solves and publishes."""

    def __init__(self) -> None:
        super().__init__("tfdp")
        parameters = Parameters(self)
        self.get_logger().info(f"{len(parameters['robots'])} robots on topics; {parameters}")
        reporter, output = Reporter(self), PlanPublisher(self, parameters["trajectories"])
        reporter.misspelt(parameters.unknown())
        output.advertise(parameters["robots"])
        live, link = LivePoses(self, parameters), ExecutorLink(self)
        self._worker = worker = Worker(parameters, live, output, link, reporter)
        self._calls = Calls(self, worker.queue, reporter)
        markers = MarkerPublisher(self, parameters, worker, live, output.now)
        RvizTools(self, worker, markers, live.frames, reporter)

        steady = Clock(clock_type=ClockType.STEADY_TIME)  # runs while a simulator is paused
        self.create_timer(DIAGNOSTICS_PERIOD, reporter.publish, clock=steady)
        self.create_timer(HEARTBEAT_PERIOD, link.beat, clock=steady)
        animation = self.create_timer(1.0, markers.tick, clock=steady)

        def set_marker_rate() -> None:
            animation.timer_period_ns = round(1e9 / parameters["marker_rate"])
            animation.reset()

        parameters.follow(("marker_rate",), set_marker_rate)
        # Last: a message that is not taken before its publisher exits is lost.
        robots = RobotTopics(self, parameters, worker, live, reporter)
        self._maps = MapTopics(self, parameters, worker, reporter, robots.catch_up)
        self.create_timer(POSE_REVIEW_PERIOD, robots.review_poses, clock=steady)
        worker.start()

    def destroy_node(self) -> None:
        """Answer the open calls as cancelled before the endpoints go."""
        self._worker.stop(0.2)  # no longer, since it may be in the compiler
        began = last_open = time.monotonic()
        while time.monotonic() < min(last_open + QUIET, began + PATIENCE):
            self.executor.spin_once(timeout_sec=0.01)
            if self._calls.unanswered:
                last_open = time.monotonic()
        self._calls.action_server.destroy()
        super().destroy_node()
