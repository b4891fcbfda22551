"""The executor node: it drives the standing plan by its passing order, not by its clock."""

import math
import time
from itertools import compress

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

import tfdp_ros.msg as msg
import tfdp_ros.srv as srv
from tfdp_ros.execution.dispatcher import Dispatcher
from tfdp_ros.execution.order import compile_order
from tfdp_ros.execution.stalls import describe_stalls
from tfdp_ros.model import InvalidInput
from tfdp_ros.ros import qos
from tfdp_ros.ros.controllers import Controller
from tfdp_ros.ros.from_messages import read_seconds, read_trajectories
from tfdp_ros.ros.live_poses import LivePoses
from tfdp_ros.ros.parameters import Parameters
from tfdp_ros.ros.reporter import diagnostics_message
from tfdp_ros.ros.scene_publisher import PLANNER
from tfdp_ros.ros.settings import EXECUTOR_SETTINGS
from tfdp_ros.search.refusal import listed

CONTROL_PERIOD, REPORT_PERIOD = 0.05, 1.0  # seconds
PLANNER_TIMEOUT = 1.0  # seconds without a heartbeat, after which nothing more is released
_SILENT, _PLANNING = "the planner is silent", "a plan is being made"


class ExecutorNode(Node):
    """Everything runs on one thread."""

    def __init__(self) -> None:
        super().__init__("tfdp_executor")
        self._settings = parameters = Parameters(self, EXECUTOR_SETTINGS)
        for complaint in parameters.unknown():
            self.get_logger().warning(complaint)
        if not (names := parameters["robots"]):
            raise InvalidInput("the executor needs the names of its robots in the parameter robots")
        compile_order()
        radii = [parameters.limit(name, "radius") for name in names]
        self._dispatcher = Dispatcher(
            names, radii, parameters["horizon"], parameters["pose_smoothing"]
        )
        self._live = LivePoses(self, parameters)
        self._controllers = [self._controller(name) for name in names]
        self._state, self._heard = msg.PlannerState(), -math.inf
        self._stamp = self._elapsed = 0.0
        self._received = self._adopted = 0  # ids of plans
        self._answer, self._frame = msg.Stretches(), ""
        self._refusal, self._report = "", ""
        self._needed: set[str] | None = None  # the robots of a plan that has to be made again

        self._stretches = self.create_publisher(msg.Stretches, f"{PLANNER}/stretches", qos.NEWEST)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._planner = self.create_client(srv.Plan, f"{PLANNER}/plan")
        qos.subscribe(self, msg.FleetPlan, f"{PLANNER}/fleet_plan", self._on_plan, qos.LATCHED)
        qos.subscribe(self, msg.PlannerState, f"{PLANNER}/state", self._on_state, qos.NEWEST)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(CONTROL_PERIOD, self._control, clock=steady)
        self.create_timer(REPORT_PERIOD, self._review, clock=steady)

    def _controller(self, name: str) -> Controller:
        action = self._settings["follow_path"]
        if action and "{robot}" not in action and self._settings["robots"][1:]:
            raise InvalidInput("follow_path needs {robot} in it, or all robots would share one")
        action = action and self.resolve_topic_name(action.replace("{robot}", name))
        ids = {field: self._settings[field] for field in ("controller_id", "goal_checker_id")}
        return Controller(self, name, f"{PLANNER}/{name}/released", action, ids)

    def _now(self) -> float:
        """The ROS time, without its jumps back, after which every wait would last that long."""
        before, self._stamp = self._stamp, read_seconds(self.get_clock().now().to_msg())
        self._elapsed += max(self._stamp - before, 0.0)
        return self._elapsed

    def _on_state(self, state: msg.PlannerState) -> None:
        # A planner that has restarted counts its plans anew. But a first plan may also overtake
        # the last heartbeat of the request that made it.
        is_overtaken = not self._state.plan_id and state.request in (0, self._answer.request)
        if not (state.plan_id or is_overtaken):
            self._received = self._adopted = 0
        self._state, self._heard = state, time.monotonic()
        self._frame = state.frame_id or self._frame
        self._answer_planner()

    def _answer_planner(self) -> None:
        state = self._state
        if state.plan_id != self._received:  # one of the two topics is behind
            return
        self._dispatcher.halt(state.halt)
        if not state.request:
            return
        if state.request == self._answer.request:  # it may have been lost
            self._stretches.publish(self._answer)
        elif (promises := self._dispatcher.promise(self._now())) is not None:
            stretches = [
                msg.Stretch(name=name, x=at.real.tolist(), y=at.imag.tolist(), yaw=float(yaw))
                for name, (at, yaw) in promises.items()
            ]
            self._answer = msg.Stretches(request=state.request, stretches=stretches)
            self._stretches.publish(self._answer)

    def _on_plan(self, plan: msg.FleetPlan) -> None:
        self._received, self._adopted, self._refusal, self._needed = plan.id, 0, "", None
        if not plan.trajectories:
            return
        trajectories = read_trajectories(plan)
        own = self._dispatcher.names
        try:
            self._needed = {each.name for each in trajectories if each.name in own or each.length}
            self._dispatcher.check_joins(trajectories)
            self._needed = None  # a new plan would have the same fault as this one
            radii, speeds = np.array(
                [(each.radius, each.max_speed) for each in plan.trajectories]
            ).T
            self._dispatcher.adopt(trajectories, radii, speeds, plan.margin)
            self._adopted = plan.id
        except InvalidInput as error:
            self._refusal = f"plan {plan.id} is not driven: {error}"
        self._answer_planner()

    def _hindrance(self) -> str:
        """Why nothing more may be released, if that is so."""
        if time.monotonic() - self._heard > PLANNER_TIMEOUT:
            return _SILENT
        if self._state.request or self._state.plan_id != self._received:
            return _PLANNING
        if self._state.halt:
            return "the map has changed"
        return "" if self._adopted else self._refusal or "there is no plan"

    def _control(self) -> None:
        frame, now, dispatcher = self._frame, self._now(), self._dispatcher
        poses = np.full((len(dispatcher.names), 3), np.nan)
        for robot, name in enumerate(dispatcher.names):
            self._controllers[robot].review(now)
            if frame and isinstance(pose := self._live.sighting(name, frame), tuple):
                poses[robot] = pose
        for release in dispatcher.step(poses, now, releasing=not self._hindrance()):
            self._controllers[release.robot].command(release, frame)
        if self._state.request != self._answer.request:
            self._answer_planner()

    def _review(self) -> None:
        dispatcher, hindrance = self._dispatcher, self._hindrance()
        known = set(compress(dispatcher.names, dispatcher.tracker.known))
        can_mend = self._needed is not None and self._needed <= known and hindrance == self._refusal
        if can_mend or (dispatcher.needs_plan and hindrance not in (_SILENT, _PLANNING)):
            self._planner.call_async(srv.Plan.Request())

        since = self._now() - self._settings["stall_time"]
        stalls = describe_stalls(dispatcher, since, self._detail)
        state = hindrance or ("all have arrived" if dispatcher.has_arrived else "driving")
        report = listed([state, *stalls])
        is_bad = bool(stalls or self._refusal) or hindrance == _SILENT
        if report != self._report and is_bad:
            self.get_logger().warning(report)
        elif report != self._report and not self._state.request:
            self.get_logger().info(report)
        self._report = report
        values = {"plan": self._adopted, **{f"stall {at}": each for at, each in enumerate(stalls)}}
        self._diagnostics.publish(diagnostics_message(self, "executor", report, is_bad, values))

    def _detail(self, robot: int) -> str:
        """What ROS knows of a robot's trouble."""
        name = self._dispatcher.names[robot]
        if self._dispatcher.tracker.heard[robot]:
            return self._controllers[robot].complaint
        sighting = self._live.sighting(name, self._frame) if self._frame else None
        return sighting if isinstance(sighting, str) else f"none from {self._live.source_of(name)}"
