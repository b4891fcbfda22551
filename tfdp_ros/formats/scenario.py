"""Scenario files, in JSON or YAML: a workspace and a fleet with its tasks."""

import dataclasses
import json
import os
from pathlib import Path
from typing import Any

from tfdp_ros.formats import documents
from tfdp_ros.formats.documents import Record
from tfdp_ros.formats.files import MEBIBYTE, FilePath, blaming, read_text, write_whole
from tfdp_ros.formats.maps import load_map, map_files
from tfdp_ros.formats.movingai_tasks import read_scen, scen_map
from tfdp_ros.model import Box, Circle, Obstacle, Polygon, Problem, Robot, Unsupported, Workspace
from tfdp_ros.model.plan import FORMAT_VERSION
from tfdp_ros.model.problem import MAX_ROBOTS
from tfdp_ros.model.workspace import MAX_OBSTACLES

MAX_BYTES = 32 * MEBIBYTE

_OPTIONAL_KEYS = ("format_version", "bounds", "map", "obstacles", "margin", "start_tolerance")
_SHAPES: dict[str, tuple[type[Obstacle], tuple[str, ...], tuple[str, ...]]] = {
    "circle": (Circle, ("type", "center", "radius"), ()),
    "box": (Box, ("type", "center", "size"), ("yaw",)),
    "polygon": (Polygon, ("type", "points"), ()),
}
_SHAPE_KEYS = {key: None for _, required, more in _SHAPES.values() for key in required[1:] + more}


def load_scenario(path: FilePath) -> Problem:
    """Read a scenario and its map. A .json is JSON, a .scen is MovingAI's, and any other YAML."""
    with blaming(path):
        if _is_scen(path):
            return read_scen(Path(path))
        document = _read_document(path)
        robots = documents.items(document, "robots", _robot, MAX_ROBOTS)
        documents.check_names([robot.name for robot in robots])
        obstacles = documents.items(document, "obstacles", _obstacle, MAX_OBSTACLES)
        map_path = _map_path(path, document)
        grid = None if map_path is None else load_map(map_path)
        margin = document.get("margin")
        return Problem(
            Workspace(document.get("bounds"), grid, obstacles),
            robots,
            0.0 if margin is None else margin,
            document.get("start_tolerance"),
        )


def scenario_files(path: FilePath) -> list[Path]:
    """Every file that `load_scenario` reads: the scenario, its map and the map's image."""
    with blaming(path):
        map_path = scen_map(Path(path)) if _is_scen(path) else _map_path(path, _read_document(path))
        return [Path(path), *([] if map_path is None else map_files(map_path))]


def save_scenario(problem: Problem, path: FilePath, map_file: FilePath | None = None) -> None:
    """Write a scenario. The grid of NAME.json goes beside it, as NAME_map.yaml and NAME_map.png.

    If the grid was read from `map_file`, the scenario refers to that file instead.
    """
    path, workspace = Path(path), problem.workspace
    if _is_scen(path):
        raise Unsupported(f"{path}: a .scen file can be read, but not written")
    for robot in problem.robots:
        if robot.prefix is not None:
            raise Unsupported(f"a scenario file cannot hold the prefix of {robot.name}")
    map_name = None
    if map_file is not None:
        folder = os.path.relpath(Path(map_file).parent.resolve(), path.parent.resolve())
        map_name = Path(folder, Path(map_file).name).as_posix()
    elif workspace.grid is not None:
        from tfdp_ros.formats.map_server import save_map_server

        map_name = f"{path.stem}_map.yaml"
        save_map_server(workspace.grid, path.with_name(map_name))
    settings = {
        "format_version": FORMAT_VERSION,
        "bounds": workspace.bounds,
        "map": map_name,
        "margin": problem.margin or None,
        "start_tolerance": problem.start_tolerance,
    }
    lists = {
        "obstacles": [
            {"type": type(shape).__name__.lower(), **_entry(shape)} for shape in workspace.obstacles
        ],
        "robots": [_entry(robot) for robot in problem.robots],
    }
    layout = _json_layout if _is_json(path) else _yaml_layout
    text = layout(_given(settings), {key: entries for key, entries in lists.items() if entries})
    write_whole(path, text.encode())


def _is_json(path: FilePath) -> bool:
    return str(path).lower().endswith(".json")


def _is_scen(path: FilePath) -> bool:
    return str(path).lower().endswith(".scen")


def _read_document(path: FilePath) -> Record:
    text = read_text(path, MAX_BYTES)
    if _is_json(path):
        document = documents.parse_json(text)
    else:
        from tfdp_ros.formats.yaml_text import parse_yaml

        document = parse_yaml(text)
    documents.check_version(document)
    return documents.record(document, ("robots",), _OPTIONAL_KEYS)


def _map_path(scenario: FilePath, document: Record) -> Path | None:
    name = document.get("map")
    return None if name is None else Path(scenario).parent / documents.label("map", name)


def _robot(value: Any) -> Robot:
    entry = documents.record(value, ("name", "start", "radius", "max_speed"), ("goal", "max_accel"))
    return Robot(
        documents.label("name", entry["name"]),
        entry["start"],
        entry.get("goal"),
        entry["radius"],
        entry["max_speed"],
        entry.get("max_accel"),
    )


def _obstacle(value: Any) -> Obstacle:
    kind = documents.record(value, ("type",), _SHAPE_KEYS)["type"]
    shape, required, optional = _SHAPES[documents.choice("type", kind, _SHAPES)]
    entry = _given(documents.record(value, required, optional))
    del entry["type"]
    return shape(**entry)


def _given(entry: Record) -> Record:
    return {key: value for key, value in entry.items() if value is not None}


def _entry(instance: Robot | Obstacle) -> Record:
    """The fields of a robot or an obstacle that differ from their defaults."""
    values = ((field, getattr(instance, field.name)) for field in dataclasses.fields(instance))
    return _given({field.name: value for field, value in values if value != field.default})


def _json_layout(settings: Record, lists: dict[str, list[Record]]) -> str:
    """One line for each robot and obstacle, which `indent` would spread over a dozen."""
    line = json.JSONEncoder(ensure_ascii=False).encode
    parts = [f'  "{key}": {line(value)}' for key, value in settings.items()]
    for key, entries in lists.items():
        rows = ",\n".join(f"    {line(entry)}" for entry in entries)
        parts.append(f'  "{key}": [\n{rows}\n  ]')
    return "{\n" + ",\n".join(parts) + "\n}\n"


def _yaml_layout(settings: Record, lists: dict[str, list[Record]]) -> str:
    from tfdp_ros.formats.yaml_text import yaml_line

    lines = [f"{key}: {yaml_line(value)}" for key, value in settings.items()]
    for key, entries in lists.items():
        lines += [f"{key}:", *(f"  - {yaml_line(entry)}" for entry in entries)]
    return "\n".join(lines) + "\n"
