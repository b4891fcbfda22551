"""Declare the node's parameters, check every change, and tell those who depend on them."""

import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from tfdp_ros.formats.documents import choice, suggestion
from tfdp_ros.model import InvalidInput, Options, Problem, Robot, TfdpError, Workspace, checks
from tfdp_ros.ros.fleet import Limits, Task, check_fleet_size
from tfdp_ros.ros.from_messages import check_robot_name, check_topic
from tfdp_ros.ros.scene import frame_name
from tfdp_ros.ros.settings import (
    EXECUTOR_SETTINGS,
    SETTINGS,
    SOLVER_SETTINGS,
    Setting,
    robot_settings,
)
from tfdp_ros.ros.tf_trees import HAVE_TF, NO_TF


class Parameters:
    """Declares the parameters and keeps their checked values, which any thread may read."""

    def __init__(self, node: Node, settings: Mapping[str, Setting] = SETTINGS) -> None:
        self._node = node
        self._given = node._parameter_overrides  # rclpy has no public view of these
        self._settings: dict[str, Setting] = {}
        self._values: dict[str, Any] = {}
        self._followers: list[tuple[Collection[str], Callable[[], None]]] = []
        self._changed: set[str] = set()
        # Humble has no callback for after a change, so the executor is asked for a turn.
        self._after_change = node.create_guard_condition(self._tell_followers)
        node.add_on_set_parameters_callback(self._on_set)
        self._declare(settings)
        self.follow(("robots",), lambda: self._declare(robot_settings(self["robots"])))

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __str__(self) -> str:
        return ", ".join(f"{name}={self[name]!r}" for name in SETTINGS if name != "robots")

    def follow(self, names: Collection[str], follower: Callable[[], None]) -> None:
        """Call `follower` now, and on the executor whenever one of these has changed."""
        self._followers.append((names, follower))
        follower()

    def unknown(self) -> list[str]:
        """A sentence on each name that the user has set and neither node has. They share a file."""
        return [
            f"there is no parameter {name}, so its value is not used"
            + suggestion(name, self._settings)
            for name in sorted(self._given)
            if not (self._node.has_parameter(name) or name in SETTINGS or name in EXECUTOR_SETTINGS)
        ]

    @property
    def streams_poses(self) -> bool:
        """Whether the source of poses is one that never pauses."""
        return self["pose_source"] in ("pose", "odom", "tf")

    def pose_topic(self, robot: str) -> str:
        """The topic of a robot's `pose_source`."""
        if self["pose_source"] == "start":
            return f"~/{robot}/start"
        template: str = self["pose_topic"] or f"/{{robot}}/{self['pose_source']}"
        return template.replace("{robot}", robot)

    def limit(self, robot: str, name: str) -> float:
        """A robot's own radius, max_speed or max_accel, or else the node's."""
        return float(self._values.get(f"{robot}.{name}") or self[name])

    def options(self, time_limit: float, refine: bool) -> Options:
        """The solver's settings for a request."""
        values = {name: self[name] for name in SOLVER_SETTINGS}
        values["time_limit"] = time_limit or values["time_limit"]
        values["refine"] |= refine
        return Options(**values)

    def problem(self, workspace: Workspace, tasks: Iterable[Task]) -> Problem:
        """The problem for tasks that all have a start."""
        tolerance = self["start_tolerance"]
        robots = tuple(self._robot(task) for task in tasks)
        return Problem(workspace, robots, self["margin"], None if tolerance < 0 else tolerance)

    def _robot(self, task: Task) -> Robot:
        assert task.start is not None
        radius, speed, accel = (
            given or self.limit(task.name, limit)
            for limit, given in (task.limits or Limits())._asdict().items()
        )
        return Robot(task.name, task.start, task.goal, radius, speed, accel or None)

    def _declare(self, settings: Mapping[str, Setting]) -> None:
        new = {name: each for name, each in settings.items() if name not in self._settings}
        self._settings.update(new)
        self._node.declare_parameters(
            "", [(name, each.default, _descriptor(each)) for name, each in new.items()]
        )

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            changes = {
                each.name: self._checked(each.name, self._settings[each.name], each.value)
                for each in parameters
                if each.name in self._settings
            }
            Options(**{name: changes[name] for name in changes.keys() & SOLVER_SETTINGS})
            _check_pose_settings(self._values | changes)
        except TfdpError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._changed |= changes.keys() & self._values.keys()  # the others are being declared
        self._values.update(changes)
        if self._changed:
            self._after_change.trigger()
        return SetParametersResult(successful=True)

    def _tell_followers(self) -> None:
        changed, self._changed = self._changed, set()
        for names, follower in self._followers:
            if not changed.isdisjoint(names):
                follower()

    def _checked(self, name: str, setting: Setting, value: Any) -> Any:
        """What the descriptors cannot check."""
        if isinstance(setting.default, list):
            # At start-up, an empty list comes as no value. Later, that would delete the parameter.
            return self._robot_names([] if value is None and name not in self._values else value)
        if setting.choices:
            return choice(name, value, setting.choices)
        if isinstance(setting.default, float) and setting.range:
            value, (low, high) = checks.number(name, value), setting.range
            if not low <= value <= high:
                raise InvalidInput(f"{name} must be between {low:g} and {high:g}, not {value:g}")
        return value

    def _robot_names(self, value: Any) -> list[str]:
        if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
            raise InvalidInput(f"robots must be a list of names, not {reprlib.repr(value)}")
        # A parameter file cannot hold an empty list, so people write [""].
        names = [name for name in dict.fromkeys(value) if name]
        check_fleet_size(len(names))
        for name in names:
            check_robot_name(name, self._node.get_fully_qualified_name())
        # Their limits are declared later, when it would be too late to refuse the robots.
        for name, setting in robot_settings(names).items():
            if name in self._given:
                self._checked(name, setting, self._given[name].value)
        return names


def _check_pose_settings(values: Mapping[str, Any]) -> None:
    """Some of the values are absent while they are being declared."""
    if topic := values.get("pose_topic"):
        if "{robot}" not in topic:
            raise InvalidInput("pose_topic needs {robot} in it, or all robots would have one pose")
        for name in values["robots"] or ["robot"]:
            check_topic(f"pose_topic {reprlib.repr(topic)}", topic.replace("{robot}", name))
    base = frame_name(values.get("base_frame", ""))
    if values.get("pose_source") != "tf":
        return
    if not HAVE_TF:
        raise InvalidInput(f"pose_source cannot be tf, because {NO_TF}")
    if values.get("tf") == "none":
        raise InvalidInput("pose_source cannot be tf while the parameter tf is none")
    if base and "{robot}" not in base and values["tf"] == "shared" and values["robots"][1:]:
        raise InvalidInput("in a shared tree, base_frame needs {robot} in it")


def _descriptor(setting: Setting) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=setting.meaning,
        additional_constraints=" | ".join(setting.choices),
        read_only=setting.fixed,
        # With a fixed type, rclpy refuses 1 for 1.0 and takes [] for an array of bytes.
        dynamic_typing=isinstance(setting.default, (float, list)),
    )
    if setting.range:
        low, high = setting.range
        if isinstance(setting.default, float):
            limits = FloatingPointRange(from_value=float(low), to_value=float(high))
            descriptor.floating_point_range = [limits]
        else:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    return descriptor
