"""Every parameter of the two nodes, declared once: its default, its meaning and its range."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any, NamedTuple

from tfdp_ros.execution.settings import HORIZON, SMOOTHING
from tfdp_ros.formats.occupancy import BLOCKED_FROM, OCCUPIED
from tfdp_ros.model import Options, checks
from tfdp_ros.ros.fleet import Limits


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
    "robots": Setting([], "Names of the robots that have start and goal topics."),
    "frame_id": Setting("", "The frame to plan in; empty takes the first map's.", fixed=True),
    "radius": Setting(0.22, "Metres, for a robot that has no radius of its own.", _POSITIVE),
    "max_speed": Setting(0.5, "Metres per second, likewise.", _POSITIVE),
    "max_accel": Setting(0.0, "Metres per second squared, likewise; 0 is no limit.", _FROM_ZERO),
    "margin": Setting(0.0, "Metres added to every radius.", _FROM_ZERO),
    "start_tolerance": Setting(
        -1.0, "Metres by which a start may overlap; negative is a quarter radius.", (-1.0, 1000.0)
    ),
    "pose_source": Setting(
        "start",
        "Where poses come from, besides each robot's start topic.",
        choices=("start", "pose", "amcl_pose", "odom", "tf"),
    ),
    "pose_topic": Setting("", "The source's topic, with {robot}; empty is /{robot}/<pose_source>."),
    "pose_timeout": Setting(2.0, "Seconds after which a streamed pose is too old.", _POSITIVE),
    "tf": Setting(
        "shared",
        "Which TF to hear: /tf, also /<robot>/tf for each robot, or none.",
        choices=("shared", "per_robot", "none"),
    ),
    "base_frame": Setting(
        "", "A robot's frame; empty is {robot}/base_link, or base_link in a tree of its own."
    ),
    "start_delay": Setting(0.0, "Seconds from publishing a plan to its t = 0.", (0.0, 86400.0)),
    "goal_window": Setting(0.1, "Seconds of silence that end a burst of goals.", (0.0, 60.0)),
    "map_wait": Setting(1.0, "Seconds that a call waits for the first map.", (0.0, 60.0)),
    "occupied_threshold": Setting(
        BLOCKED_FROM, "Cells from this value up are blocked.", (1, OCCUPIED)
    ),
    "allow_unknown": Setting(False, "Treat unknown cells as free."),
    "trajectories": Setting(True, "Publish a MultiDOFJointTrajectory for each robot.", fixed=True),
    "marker_rate": Setting(20.0, "Frames per second of the markers.", (0.1, 100.0)),
    "marker_loop": Setting(False, "Replay the plan in the markers, over and over."),
    **SOLVER_SETTINGS,
}
_SHARED = ("robots", "radius", "pose_topic", "tf", "base_frame")
EXECUTOR_SETTINGS = {
    name: setting._replace(fixed=True)
    for name, setting in {
        **{name: SETTINGS[name] for name in _SHARED},
        "pose_source": Setting("pose", "Where poses come from.", choices=("pose", "odom", "tf")),
        "pose_timeout": SETTINGS["pose_timeout"]._replace(default=0.5),
        "pose_smoothing": Setting(SMOOTHING, "Seconds over which poses are averaged.", (0.0, 1.0)),
        "horizon": Setting(HORIZON, "Seconds of driving to release ahead of a robot.", (0.5, 60.0)),
        "stall_time": Setting(5.0, "Seconds after which a wait is reported.", _FROM_ZERO),
        "follow_path": Setting("/{robot}/follow_path", "Each robot's action; empty for none."),
        "controller_id": Setting("", "Nav2's controller; empty if it has only one."),
        "goal_checker_id": Setting("", "Nav2's goal checker, likewise."),
    }.items()
}


def robot_settings(names: Iterable[str]) -> dict[str, Setting]:
    """The limits that each of these robots may have for itself."""
    return {
        f"{name}.{limit}": Setting(0.0, f"For {name} alone; 0 takes {limit}.", _FROM_ZERO)
        for name in names
        for limit in Limits._fields
    }
