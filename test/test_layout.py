"""Imports point only down the layout, and the heavy ones stay where they belong."""

import ast
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "tfdp_ros"
LAYERS = [
    *("model", "runtime", "world", "search", "diffusion", "motion", "certify", "polish", "refine"),
    *("rehearsal", "methods", "planner", "flight", "execution", "formats"),
    *("bench", "plot", "cli", "ros"),
]
INTERFACES = {"msg", "srv", "action"}
ROS = {"rclpy", "launch", "launch_ros", "ament_index_python", "tf2_ros", "rosidl_runtime_py"}


def imports():
    """Each import, those inside functions too, as the importing layer and a dotted name's parts."""
    for source in sorted(PACKAGE.rglob("*.py")):
        layer = source.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                stem = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((layer, (stem + each.name).split(".")) for each in node.names)


def is_ros(name):
    if name[0] == "tfdp_ros":
        return name[1:2] in [[each] for each in INTERFACES]
    return name[0] in ROS or name[0].endswith(("_msgs", "_interfaces"))


def test_every_part_of_the_package_has_a_place_in_the_layout():
    assert {layer for layer, _ in imports()} - {"__init__"} == set(LAYERS)


def test_no_layer_imports_a_higher_one():
    upwards = {
        (layer, name[1])
        for layer, name in imports()
        if name[0] == "tfdp_ros" and name[1:] and not is_ros(name)
        if LAYERS.index(name[1]) > LAYERS.index(layer)
    }
    assert upwards == set()


def test_only_the_ros_layer_imports_ros():
    assert {layer for layer, name in imports() if is_ros(name)} == {"ros"}


def test_importing_the_planner_loads_nothing_heavy():
    script = "import sys, tfdp_ros.planner; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=PACKAGE.parent, text=True)
    assert {"numba", "torch", "matplotlib", "rclpy"} & set(loaded.split()) == {"numba"}
