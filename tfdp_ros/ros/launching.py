"""The logic of `planner.launch.py`, apart from `launch`, so that it can be tested anywhere."""

import atexit
import tempfile
from pathlib import Path
from typing import Any

import yaml

from tfdp_ros.formats import scenario_names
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
_SWITCH = {"true": True, "1": True, "false": False, "0": False}


def nodes_to_launch(share: Path, arguments: dict[str, str]) -> list[dict[str, Any]]:
    """Keywords for each `launch_ros.actions.Node`. Bad files are refused here."""
    scenario, map_file = arguments["scenario"], arguments["map"]
    rviz = _SWITCH.get(arguments["rviz"].lower())
    if rviz is None:
        raise InvalidInput(f"rviz must be true or false, not {arguments['rviz']!r}")
    workspace, problem, _ = load_stage(scenario, map_file) if scenario or map_file else [None] * 3

    parameters: list[Any] = [str(share / "config" / "planner.yaml")]
    if problem is not None:
        tolerance = -1.0 if problem.start_tolerance is None else problem.start_tolerance
        parameters.append(
            {"margin": problem.margin, "start_tolerance": tolerance, "marker_loop": True}
        )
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


def _node(package: str, executable: str, **keywords: Any) -> dict[str, Any]:
    return {"package": package, "executable": executable, "output": "screen", **keywords}


def _temporary_file(name: str, text: str) -> str:
    folder = tempfile.TemporaryDirectory(prefix="tfdp_")
    atexit.register(folder.cleanup)
    path = Path(folder.name, name)
    path.write_text(text, encoding="utf-8")
    return str(path)
