"""The node's parameters: its own, the solver's `Options`, and three limits for each robot."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from tfdp_ros.model import InvalidInput, Options, Problem, Robot, TfdpError, Workspace, checks
from tfdp_ros.ros.fleet import Limits, Task
from tfdp_ros.ros.from_messages import check_robot_name


class Setting(NamedTuple):
    """One parameter. Its type is the type of its default."""

    default: Any
    meaning: str
    range: tuple[float, float] | None = None  # inclusive
    choices: tuple[str, ...] = ()
    fixed: bool = False  # read once, at start-up


_POSITIVE = (checks.SMALLEST, checks.LARGEST)
_FROM_ZERO = (0.0, checks.LARGEST)

SOLVER_SETTINGS = {each.name: Setting(each.default, **each.metadata) for each in fields(Options)}
SETTINGS = {
    "robots": Setting([], "Names of the robots that have start and goal topics.", fixed=True),
    "frame_id": Setting("", "The frame to plan in; empty takes the first map's.", fixed=True),
    "radius": Setting(0.22, "Metres, for a robot that has no radius of its own.", _POSITIVE),
    "max_speed": Setting(0.5, "Metres per second, likewise.", _POSITIVE),
    "max_accel": Setting(0.0, "Metres per second squared, likewise; 0 is no limit.", _FROM_ZERO),
    "margin": Setting(0.0, "Metres added to every radius.", _FROM_ZERO),
    "start_tolerance": Setting(
        -1.0, "Metres by which a start may overlap; negative is a quarter radius.", (-1.0, 1000.0)
    ),
    "start_delay": Setting(0.0, "Seconds from publishing a plan to its t = 0.", (0.0, 86400.0)),
    "goal_window": Setting(0.1, "Seconds of silence that end a burst of goals.", (0.0, 60.0)),
    "map_wait": Setting(1.0, "Seconds that a call waits for the first map.", (0.0, 60.0)),
    "occupied_threshold": Setting(
        65, "Cells from this value up are blocked.", (1, 100), fixed=True
    ),
    "allow_unknown": Setting(False, "Treat unknown cells as free.", fixed=True),
    "marker_rate": Setting(20.0, "Frames per second of the markers.", (0.1, 100.0), fixed=True),
    "marker_loop": Setting(False, "Replay the plan in the markers, over and over."),
    **SOLVER_SETTINGS,
}


class Parameters:
    """Declares the parameters and keeps their checked values, which any thread may read."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._settings: dict[str, Setting] = {}
        self._values: dict[str, Any] = {}
        node.add_on_set_parameters_callback(self._on_set)
        self._declare(SETTINGS)
        self._declare(
            {
                f"{name}.{limit}": Setting(0.0, f"For {name} alone; 0 takes {limit}.", _FROM_ZERO)
                for name in self["robots"]
                for limit in Limits._fields
            }
        )

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __str__(self) -> str:
        return ", ".join(f"{name}={self[name]!r}" for name in SETTINGS if name != "robots")

    def unknown(self) -> list[str]:
        """The names that the user has set and the node does not have."""
        given = self._node._parameter_overrides  # rclpy has no public view of these
        return sorted(name for name in given if not self._node.has_parameter(name))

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
            given or self._values.get(f"{task.name}.{limit}") or self[limit]
            for limit, given in (task.limits or Limits())._asdict().items()
        )
        return Robot(task.name, task.start, task.goal, radius, speed, accel or None)

    def _declare(self, settings: Mapping[str, Setting]) -> None:
        self._settings.update(settings)
        self._node.declare_parameters(
            "", [(name, each.default, _descriptor(each)) for name, each in settings.items()]
        )

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            changes = {
                each.name: self._checked(each.name, each.value)
                for each in parameters
                if each.name in self._settings
            }
            Options(**{name: changes[name] for name in changes.keys() & SOLVER_SETTINGS})
        except TfdpError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._values.update(changes)
        return SetParametersResult(successful=True)

    def _checked(self, name: str, value: Any) -> Any:
        """What the descriptors cannot check, because these types are left open."""
        setting = self._settings[name]
        if isinstance(setting.default, list):
            return self._robot_names([] if value is None else value)
        if isinstance(setting.default, float) and setting.range:
            value, (low, high) = checks.number(name, value), setting.range
            if not low <= value <= high:
                raise InvalidInput(f"{name} must be between {low:g} and {high:g}, not {value:g}")
        return value

    def _robot_names(self, value: Any) -> list[str]:
        if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
            raise InvalidInput(f"robots must be a list of names, not {value!r}")
        # A parameter file cannot hold an empty list, so people write [""].
        names = [name for name in dict.fromkeys(value) if name]
        for name in names:
            check_robot_name(name, self._node.get_fully_qualified_name())
        return names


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
