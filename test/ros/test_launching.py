"""What the launch file starts, and the RViz configurations."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import yaml

from tfdp_ros.formats import find_scenario, load_scenario, scenario_names
from tfdp_ros.model import InvalidInput
from tfdp_ros.ros.launching import ARGUMENTS, FLEET_ARGUMENTS, fleet_to_launch, nodes_to_launch
from tfdp_ros.ros.rviz_config import VIEW, shipped_configs
from tfdp_ros.ros.stage import load_stage

ROOT = Path(__file__).parents[2]
DEFAULTS = {name: default for name, (default, _) in ARGUMENTS.items()}


def launched(**arguments):
    return {each["executable"]: each for each in nodes_to_launch(ROOT, DEFAULTS | arguments)}


def view_of(nodes):
    config = yaml.safe_load(Path(nodes["rviz2"]["arguments"][1]).read_text("utf-8"))
    return config["Visualization Manager"]["Views"]["Current"]


def test_with_no_arguments_the_planner_starts_alone():
    (planner,) = launched().values()
    assert planner["parameters"] == [str(ROOT / "config" / "planner.yaml")]


def test_a_scenario_sets_its_margin_and_the_user_overrides_it(tmp_path):
    scenario, mine = tmp_path / "a b; $(c).yaml", tmp_path / "mine.yaml"
    task = {"name": "r", "start": [1, 1], "goal": [3, 1], "radius": 0.2, "max_speed": 1}
    scenario.write_text(yaml.safe_dump({"bounds": [0, 0, 4, 2], "margin": 0.1, "robots": [task]}))
    mine.write_text("{}")
    nodes = launched(scenario=str(scenario), params_file=str(mine), device="cpu", rviz="True")
    _, own, file, device = nodes["planner"]["parameters"]
    assert (own["margin"], file) == (0.1, str(mine))
    assert yaml.safe_load(Path(device).read_text())["tfdp"]["ros__parameters"] == {"device": "cpu"}
    assert nodes["scenario"]["arguments"] == [f"--scenario={scenario}", "--map="]
    assert (view_of(nodes)["X"], view_of(nodes)["Y"]) == (2, 1)


def test_a_map_alone_is_published_and_framed():
    map_file = find_scenario("warehouse").with_name("warehouse_map.yaml")
    nodes = launched(map=str(map_file), rviz="true")
    assert f"--map={map_file}" in nodes["scenario"]["arguments"]
    assert view_of(nodes) == view_of(launched(scenario="warehouse", rviz="true"))


def test_a_map_is_published_with_its_unknown_cells_for_the_node_to_judge(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 3 1 255\n\x00\xcd\xfe")
    shipped = find_scenario("warehouse").with_name("warehouse_map.yaml").read_text("utf-8")
    (tmp_path / "a.yaml").write_text(shipped.replace("warehouse_map.png", "a.pgm"))
    (tmp_path / "s.yaml").write_text(
        "map: a.yaml\nrobots: [{name: r, start: [0, 0], radius: 1, max_speed: 1}]"
    )
    for arguments in (("", str(tmp_path / "a.yaml")), (str(tmp_path / "s.yaml"), "")):
        assert load_stage(*arguments).occupancy.cells.tolist() == [[100, -1, 0]]


@pytest.mark.parametrize("name", ["scenario", "map", "params_file", "rviz"])
def test_a_mistaken_argument_is_refused_before_anything_starts(name):
    with pytest.raises(InvalidInput, match="nonsense"):
        launched(**{name: "nonsense"})


@pytest.mark.parametrize("name", scenario_names())
def test_rviz_has_every_robot_of_a_bundled_scenario_in_view(name):
    view = view_of(launched(scenario=name, rviz="true"))
    robots = load_scenario(find_scenario(name)).robots
    points = np.array([end for each in robots for end in (each.departure, each.destination)])
    reach = np.abs(points - (view["X"], view["Y"])).max(axis=0) * view["Scale"] * 2 / VIEW
    assert 0.4 < reach.max() <= 1


def test_the_shipped_rviz_configs_are_up_to_date():
    shipped = {path.name: path.read_text("utf-8") for path in (ROOT / "config" / "rviz").iterdir()}
    assert shipped == shipped_configs(), "run python -m tfdp_ros.ros.rviz_config config/rviz"


def launched_fleet(**arguments):
    defaults = {name: default for name, (default, _) in FLEET_ARGUMENTS.items()}
    nodes = {each["executable"]: each for each in fleet_to_launch(ROOT, defaults | arguments)}
    assert nodes["executor"]["parameters"] == nodes["planner"]["parameters"]
    values = {}
    for each in nodes["planner"]["parameters"]:
        is_file = isinstance(each, str)
        values |= (
            yaml.safe_load(Path(each).read_text())["/**"]["ros__parameters"] if is_file else each
        )
    return nodes, values


def test_a_real_fleet_gets_its_names_and_a_margin():
    nodes, values = launched_fleet(robots="[on, r2]")
    assert nodes.keys() == {"planner", "executor"}
    assert (values["robots"], values["margin"], values["pose_source"]) == (["on", "r2"], 0.1, "tf")
    with pytest.raises(InvalidInput, match="name the robots"):
        launched_fleet()


def test_a_simulated_fleet_needs_no_other_argument():
    nodes, values = launched_fleet(sim="true", stall="3")
    assert nodes["simulator"]["arguments"] == ["--scenario=warehouse", "--stall=3"]
    assert (len(values["robots"]), values["margin"], values["pose_source"]) == (20, 0.1, "pose")
    assert not values["marker_loop"]


@pytest.mark.parametrize(("name", "others"), [("planner", []), ("fleet", ["executor"])])
def test_the_launch_files_make_their_nodes(name, others):
    pytest.importorskip("launch_ros", reason="launch_ros comes only with a full ROS 2")
    from launch import LaunchContext

    module = runpy.run_path(str(ROOT / "launch" / f"{name}.launch.py"))
    context = LaunchContext()
    context.launch_configurations.update(DEFAULTS, scenario="dense", robots="", sim="0", stall="0")
    nodes = module["generate_launch_description"]().entities[-1].execute(context)
    assert [each.node_executable for each in nodes] == ["planner", "scenario", *others]
