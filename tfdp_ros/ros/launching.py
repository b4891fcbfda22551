"""The logic of the launch files. Only `describe_launch` needs `launch`; the rest runs anywhere."""

import atexit
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import yaml

from tfdp_ros.formats import find_scenario, load_scenario, scenario_names
from tfdp_ros.model import InvalidInput
from tfdp_ros.ros.rviz_config import rviz_config
from tfdp_ros.ros.scene import DEFAULT_FRAME
from tfdp_ros.ros.stage import load_stage

ARGUMENTS = {  # name: (default, meaning)
    "scenario": ("", "A bundled scenario's name or a scenario file, to publish and plan."),
    "map": ("", "A map_server YAML or MovingAI file to publish."),
    "rviz": ("false", "Whether to open RViz, framed on the scenario or the map."),
    "params_file": ("", "Parameters, on top of those in config/planner.yaml."),
    "device": ("", "auto, cpu, cuda or torch-cpu; empty leaves it to the parameters (auto)."),
}
FLEET_ARGUMENTS = ARGUMENTS | {
    "robots": ("", "The robots' names with commas between them, if no file gives them."),
    "sim": ("false", "Whether to simulate the robots of the scenario."),
    "stall": ("0", "The longest random stall of a simulated robot, in seconds."),
}
_SWITCH = {"true": True, "1": True, "false": False, "0": False}
_SIMULATED = "warehouse"  # the scenario if none is named

Nodes = list[dict[str, Any]]  # keywords for each `launch_ros.actions.Node`


def describe_launch(
    arguments: dict[str, tuple[str, str]], choose: Callable[[Path, dict[str, str]], Nodes]
) -> Any:
    """The `LaunchDescription` of the nodes that are chosen for the values of these arguments."""
    from ament_index_python.packages import get_package_share_path
    from launch import LaunchDescription
    from launch.actions import DeclareLaunchArgument, OpaqueFunction
    from launch_ros.actions import Node

    def nodes(context: Any) -> list[Any]:
        values = {name: context.launch_configurations[name] for name in arguments}
        return [Node(**each) for each in choose(get_package_share_path("tfdp_ros"), values)]

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])


def fleet_to_launch(share: Path, arguments: dict[str, str]) -> Nodes:
    """The same as `nodes_to_launch`, with an executor and perhaps a simulator."""
    is_simulated, settings = _switch("sim", arguments), dict[str, Any]()
    scenario = arguments["scenario"] or (_SIMULATED if is_simulated else "")
    names = [name for name in re.split(r"[\s,\[\]]+", arguments["robots"]) if name]
    if scenario:
        problem = load_scenario(find_scenario(scenario))
        names = names or [robot.name for robot in problem.robots]
        settings |= {"margin": problem.margin} if problem.margin else {}
    if not (names or arguments["params_file"]):
        raise InvalidInput("name the robots: give robots:=a,b or a params_file, or try sim:=true")
    settings |= {"robots": names} if names else {}
    settings |= {"pose_source": "pose", "tf": "none"} if is_simulated else {}
    # A file, since launch would read a name such as `on` in a dict as a boolean.
    own = _temporary_file("fleet.yaml", yaml.safe_dump({"/**": {"ros__parameters": settings}}))
    files = [str(share / "config" / "fleet.yaml"), *([own] if settings else [])]
    nodes = nodes_to_launch(share, arguments | {"scenario": scenario}, files)
    nodes.append(_node("tfdp_ros", "executor", parameters=nodes[0]["parameters"]))
    if is_simulated:
        flags = [f"--scenario={scenario}", f"--stall={arguments['stall']}"]
        nodes.append(_node("tfdp_ros", "simulator", arguments=flags))
    return nodes


def nodes_to_launch(share: Path, arguments: dict[str, str], files: Sequence[str] = ()) -> Nodes:
    """The planner and what shows it. Bad input is refused here. `files` have further defaults."""
    scenario, map_file, rviz = arguments["scenario"], arguments["map"], _switch("rviz", arguments)
    workspace, problem, _ = load_stage(scenario, map_file) if scenario or map_file else [None] * 3

    parameters: list[Any] = [str(share / "config" / "planner.yaml")]
    if problem is not None:
        tolerance = -1.0 if problem.start_tolerance is None else problem.start_tolerance
        parameters.append(
            {"margin": problem.margin, "start_tolerance": tolerance, "marker_loop": not files}
        )
    parameters += files
    if arguments["params_file"]:
        file = Path(arguments["params_file"]).expanduser()
        if not file.is_file():  # launch would only warn, and plan with the wrong radius
            raise InvalidInput(f"params_file {file} is not a file")
        parameters.append(str(file))
    if arguments["device"]:
        # A dict would go under the wildcard alone, and lose to a file that names the node.
        device = arguments["device"]
        override = {node: {"ros__parameters": {"device": device}} for node in ("/**", "tfdp")}
        parameters.append(_temporary_file("device.yaml", yaml.safe_dump(override)))

    nodes = [_node("tfdp_ros", "planner", parameters=parameters)]
    if workspace is not None:
        flags = [f"--scenario={scenario}", f"--map={map_file}"]
        nodes.append(_node("tfdp_ros", "scenario", arguments=flags))
    if rviz:
        shipped = workspace is None or (scenario in scenario_names() and not map_file)
        config = share / "config" / "rviz" / f"{scenario or 'default'}.rviz"
        path = str(config) if shipped else _temporary_file("planner.rviz", rviz_config(workspace))
        nodes.append(_node("rviz2", "rviz2", arguments=["-d", path]))
        # RViz does not accept a fixed frame that no transform names.
        frames = ["--frame-id", DEFAULT_FRAME, "--child-frame-id", "tfdp_origin"]
        nodes.append(_node("tf2_ros", "static_transform_publisher", arguments=frames))
    return nodes


def _switch(name: str, arguments: dict[str, str]) -> bool:
    if (value := _SWITCH.get(arguments[name].lower())) is None:
        raise InvalidInput(f"{name} must be true or false, not {arguments[name]!r}")
    return value


def _node(package: str, executable: str, **keywords: Any) -> dict[str, Any]:
    return {"package": package, "executable": executable, "output": "screen", **keywords}


def _temporary_file(name: str, text: str) -> str:
    folder = tempfile.TemporaryDirectory(prefix="tfdp_")
    atexit.register(folder.cleanup)
    path = Path(folder.name, name)
    path.write_text(text, encoding="utf-8")
    return str(path)
