"""One HTML page that plays a plan. It holds its script, its map and its data, and loads nothing."""

import base64
import io
import json
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from tfdp_ros.model import Circle, Grid
from tfdp_ros.model.checks import Floats
from tfdp_ros.plot.scene import MOST_NAMES, SOLID, Scene, extent, merged_cells, robot_color

_MOST_CELLS = 4096  # along a side


def page(scene: Scene) -> bytes:
    # With no "<" in the data, no name can end the element that holds it.
    data = json.dumps(_data(scene), separators=(",", ":")).replace("<", "\\u003c")
    layout, script = (
        Path(__file__).with_name(name).read_text(encoding="utf-8")
        for name in ("page.html", "player.js")
    )
    return Template(layout).substitute(data=data, script=script).encode()


def _data(scene: Scene) -> dict[str, Any]:
    """Places are measured from the lower left corner, so that float32 is fine enough anywhere."""
    workspace, robots = scene.problem.workspace, scene.problem.robots
    low, high = extent(workspace)
    tracks = [np.column_stack([each.times, each.positions - low]) for each in scene.trajectories]
    tracks = tracks or [np.array([[0, *(robot.start[:2] - low)]]) for robot in robots]
    return {
        "caption": scene.caption,
        "hasPlan": bool(scene.trajectories),
        "solid": SOLID,
        "mostNames": MOST_NAMES,
        "size": (high - low).tolist(),
        "grid": workspace.grid and _grid(workspace.grid, low),
        "circles": [
            [*(shape.center - low).tolist(), shape.radius]
            for shape in workspace.obstacles
            if isinstance(shape, Circle)
        ],
        "polygons": [
            (shape.points - low).tolist()
            for shape in workspace.obstacles
            if not isinstance(shape, Circle)
        ],
        "robots": [
            {
                "name": robot.name,
                "color": "#" + bytes(round(255 * part) for part in robot_color(index)).hex(),
                "radius": robot.radius,
                "goal": (robot.destination - low).tolist(),
                "count": len(track),
            }
            for index, (robot, track) in enumerate(zip(robots, tracks, strict=True))
        ],
        "samples": base64.b64encode(np.concatenate(tracks).astype("<f4").tobytes()).decode(),
    }


def _grid(grid: Grid, low: Floats) -> dict[str, Any]:
    from PIL import Image

    image, content = Image.fromarray(merged_cells(grid, _MOST_CELLS).astype(np.uint8)), io.BytesIO()
    image.putpalette(bytes.fromhex("ffffff" + SOLID[1:]))
    image.save(content, "PNG")
    return {
        "image": "data:image/png;base64," + base64.b64encode(content.getvalue()).decode(),
        "origin": (grid.origin[:2] - low).tolist(),
        "yaw": grid.origin[2],
        "size": [count * grid.resolution for count in grid.blocked.shape[::-1]],
    }
