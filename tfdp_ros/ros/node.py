"""The planner node, put together from its parts."""

import time

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from tfdp_ros.ros.calls import Calls
from tfdp_ros.ros.markers import MarkerPublisher
from tfdp_ros.ros.parameters import Parameters
from tfdp_ros.ros.plan_publisher import PlanPublisher
from tfdp_ros.ros.reporter import Reporter
from tfdp_ros.ros.topics import Topics
from tfdp_ros.ros.worker import Worker

DIAGNOSTICS_PERIOD = 1.0  # seconds
PATIENCE = 0.2  # seconds for each of two steps of shutting down


class PlannerNode(Node):
    """Topics and calls feed the worker, which solves and publishes."""

    def __init__(self) -> None:
        super().__init__("tfdp")
        parameters = Parameters(self)
        self.get_logger().info(f"{len(parameters['robots'])} robots on topics; {parameters}")
        for name in parameters.unknown():
            self.get_logger().warning(f"there is no parameter {name}; its value is not used")

        reporter, output = Reporter(self), PlanPublisher(self)
        output.advertise(parameters["robots"])
        self._worker = Worker(parameters, output, reporter)
        self._calls = Calls(self, self._worker.queue, reporter)
        markers = MarkerPublisher(self, parameters, self._worker, output.now)

        steady = Clock(clock_type=ClockType.STEADY_TIME)  # runs while a simulator is paused
        self.create_timer(DIAGNOSTICS_PERIOD, reporter.publish, clock=steady)
        self.create_timer(1 / parameters["marker_rate"], markers.tick, clock=steady)
        # Last: a message that is not taken before its publisher exits is lost.
        self._topics = Topics(self, parameters, self._worker, reporter)
        self._worker.start()

    def destroy_node(self) -> None:
        """Answer the open calls as cancelled before the endpoints go."""
        self._worker.stop(PATIENCE)
        deadline = time.monotonic() + PATIENCE
        while self._calls.unanswered and time.monotonic() < deadline:
            self.executor.spin_once(timeout_sec=0.01)
        self._calls.action_server.destroy()
        super().destroy_node()
