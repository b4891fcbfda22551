"""The planner as a process: starting, stopping, parameters, scenarios and the demo."""

import signal
import subprocess
import sys
from pathlib import Path

import nav_msgs.msg
import oracle
import pytest
import yaml
from ament_index_python.packages import get_package_prefix, get_package_share_path
from live_planner import CODES, HOPELESS, LANE, ends
from PIL import Image

from tfdp_ros.formats import find_scenario, load_scenario
from tfdp_ros.model import Plan, Status
from tfdp_ros.ros import qos
from tfdp_ros.ros.from_messages import read_trajectories
from tfdp_ros.ros.parameters import SETTINGS
from tfdp_ros.ros.scene_publisher import ScenePublisher

ROOT = Path(__file__).parents[2]


def assert_quiet_exit(planner, number):
    planner.process.send_signal(number)
    assert planner.process.wait(5) == 0  # after 5 s, launch turns to a harder signal
    assert [line for line in planner.log.splitlines() if not line.startswith("[INFO]")] == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_a_solve_answers_every_call_and_exits_quietly(start_planner, number):
    planner = start_planner()
    ScenePublisher(planner.node, LANE, "map")
    planner.wait(lambda: planner.state == "ready")
    calls = [planner.call_async(*HOPELESS, time_limit=600.0) for _ in range(2)]
    planner.wait(lambda: planner.state.startswith("planning"))
    assert planner.set_parameter("seed", 3).successful  # so the executor is not blocked
    assert_quiet_exit(planner, number)
    planner.spin(0.3)
    assert [call.result().status for call in calls] == [CODES.CANCELLED] * 2


def test_the_first_compile_is_announced_and_can_be_interrupted(start_planner, tmp_path):
    cold = {"XDG_CACHE_HOME": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path)}
    planner = start_planner(ready=False, environment=cold)
    planner.wait(lambda: planner.state.startswith("compiling kernels"))
    assert "not ready yet" in planner.log
    assert_quiet_exit(planner, signal.SIGINT)


@pytest.mark.parametrize(
    ("parameter", "reason"),
    [
        ("robots:=[r1, 2nd]", "'2nd'"),
        ("radius:=-1", "radius must be between"),
        ("device:=gpu", "device must be one of"),
    ],
)
def test_a_bad_parameter_stops_the_installed_executable_with_one_line(parameter, reason):
    executable = Path(get_package_prefix("tfdp_ros"), "lib", "tfdp_ros", "planner")
    command = [executable, "--ros-args", "-p", parameter]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert ended.returncode == 2
    assert reason in ended.stderr
    assert len(ended.stderr.splitlines()) == 1


def test_parameters_are_checked_when_they_change(planner):
    for name, value in (("margin", -1.0), ("margin", "wide"), ("method", "mppi"), ("seed", -1)):
        outcome = planner.set_parameter(name, value)
        assert (outcome.successful, name in outcome.reason) == (False, True), outcome
    assert not planner.set_parameter("robots", ["z"]).successful


def test_the_shipped_parameters_are_the_defaults_and_the_manual_has_them_all():
    text = (get_package_share_path("tfdp_ros") / "config" / "planner.yaml").read_text("utf-8")
    shipped = yaml.safe_load(text)["/**"]["ros__parameters"]
    assert shipped == {name: SETTINGS[name].default for name in shipped}
    manual = (ROOT / "docs" / "ros.md").read_text("utf-8")
    assert [name for name in SETTINGS if f"`{name}`" not in manual] == []


def test_the_scenario_node_gets_the_warehouse_planned(start_planner):
    planner = start_planner("time_limt:=5", "time_limit:=60")
    assert "there is no parameter time_limt" in planner.log
    planner.spawn("scenario_node", "--scenario=warehouse")
    plan = planner.wait(lambda: planner.plans and planner.plans[0])
    problem = load_scenario(find_scenario("warehouse"))
    assert oracle.faults(problem, Plan(Status.SOLVED, "", read_trajectories(plan))) == []


def test_every_path_of_300_robots_arrives(start_planner):
    planner = start_planner("time_limit:=60")
    names = [each.name for each in load_scenario(find_scenario("large")).robots]
    sizes = {}
    for name in names:  # as bytes, since reading them would take longer than planning
        planner.node.create_subscription(
            nav_msgs.msg.Path,
            f"/tfdp/{name}/path",
            lambda raw, name=name: sizes.update({name: len(raw)}),
            qos.LATCHED,
            raw=True,
        )
    planner.spawn("scenario_node", "--scenario=large")
    planner.wait(lambda: planner.plans and len(sizes) == len(names), patience=120)
    assert list(ends(planner.plans[0])) == names
    assert all(sizes[each.name] > 56 * len(each.times) for each in planner.plans[0].trajectories)


def test_the_demo_goes_through_the_node_and_writes_an_animation(tmp_path):
    output = tmp_path / "new folder" / "demo.gif"
    command = [sys.executable, "-m", "tfdp_ros.ros.demo", "--output", output, "basic"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "through /tfdp/plan" in ended.stdout
    with Image.open(output) as animation:
        assert animation.n_frames > 10
