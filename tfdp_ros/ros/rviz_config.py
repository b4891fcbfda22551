"""RViz configurations. `python -m tfdp_ros.ros.rviz_config config/rviz` writes the shipped ones."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from tfdp_ros.formats import scenario_names
from tfdp_ros.model import Workspace
from tfdp_ros.plot.scene import extent
from tfdp_ros.ros.scene import DEFAULT_FRAME
from tfdp_ros.ros.stage import load_stage

WINDOW = (1400, 900)  # pixels
VIEW = (960, 740)  # what is left of it beside the panel, less a border
ADD_TOPIC, PICK_TOPIC, GOAL_TOPIC = "rviz/add", "rviz/pick", "rviz/goal"  # under the node's name
UNKNOWN_SCENE = Workspace(bounds=(-10.0, -10.0, 10.0, 10.0))


def rviz_config(workspace: Workspace | None) -> str:
    """A view from above that shows all of the workspace."""
    workspace = workspace or UNKNOWN_SCENE
    corners = extent(workspace)
    x, y = (corners.sum(axis=0) / 2).round(3).tolist()
    pixels_per_metre = round(float((VIEW / np.ptp(corners, axis=0)).min()), 3)
    displays = [_display("MarkerArray", "Fleet", "/tfdp/markers")]
    if workspace.grid is not None or workspace is UNKNOWN_SCENE:
        displays.insert(0, _display("Map", "Map", "/map") | {"Draw Behind": True})
    view = {"Class": "rviz_default_plugins/TopDownOrtho", "X": x, "Y": y, "Scale": pixels_per_metre}
    config = {
        "Panels": [{"Class": "rviz_common/Displays", "Name": "Displays"}],
        "Visualization Manager": {
            "Global Options": {"Fixed Frame": DEFAULT_FRAME, "Background Color": "245; 245; 245"},
            "Displays": displays,
            "Tools": [
                {"Class": "rviz_default_plugins/MoveCamera"},
                _tool("SetInitialPose", ADD_TOPIC),
                _tool("PublishPoint", PICK_TOPIC) | {"Single click": True},
                _tool("SetGoal", GOAL_TOPIC),
            ],
            "Views": {"Current": view},
        },
        "Window Geometry": {"Width": WINDOW[0], "Height": WINDOW[1]},
    }
    return yaml.safe_dump(config, sort_keys=False)


def shipped_configs() -> dict[str, str]:
    """By file name: one for each bundled scenario, and one for a scene that is not known."""
    workspaces = {name: load_stage(name, "").workspace for name in scenario_names()}
    return {
        f"{name}.rviz": rviz_config(workspace)
        for name, workspace in {"default": None, **workspaces}.items()
    }


def _tool(plugin: str, topic: str) -> dict[str, Any]:
    return {"Class": f"rviz_default_plugins/{plugin}", "Topic": {"Value": f"/tfdp/{topic}"}}


def _display(plugin: str, name: str, topic: str) -> dict[str, Any]:
    return {
        "Class": f"rviz_default_plugins/{plugin}",
        "Name": name,
        "Enabled": True,
        "Topic": {
            "Value": topic,
            "Depth": 5,
            "Durability Policy": "Transient Local",
            "Reliability Policy": "Reliable",
        },
    }


def main() -> None:
    """Write the shipped configurations into a folder."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, text in shipped_configs().items():
        (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
