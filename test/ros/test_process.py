"""The planner as a process: starting, stopping, parameters, scenarios and the demo."""

import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import nav_msgs.msg
import oracle
import pytest
from ament_index_python.packages import get_package_prefix
from live_planner import CODES, HOPELESS, LANE, ends, nanoseconds
from PIL import Image

from tfdp_ros.formats import find_scenario, load_scenario
from tfdp_ros.model import Plan, Status
from tfdp_ros.ros import qos
from tfdp_ros.ros.from_messages import read_trajectories
from tfdp_ros.ros.path_bytes import serialize_path
from tfdp_ros.ros.scene_publisher import ScenePublisher

# ROS adds shared memory to any profile that keeps to this host, so the node is given none to use.
WITHOUT_SHARED_MEMORY = (
    *("unshare", "--map-root-user", "--mount", "sh", "-c"),
    'mount -t tmpfs -o ro,size=4k none /dev/shm && exec "$@"',
    "sh",
)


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
    for _ in range(50):
        planner.spin(0 if all(call.done() for call in calls) else 0.1)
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


def test_the_scenario_node_gets_the_warehouse_planned(start_planner):
    planner = start_planner("time_limt:=5", "time_limit:=60")
    complaint = (
        "there is no parameter time_limt, so its value is not used; did you mean time_limit?"
    )
    assert complaint in planner.log
    assert complaint in planner.state
    planner.spawn("scenario_node", "--scenario=warehouse")
    plan = planner.wait(lambda: planner.plans and planner.plans[0])
    problem = load_scenario(find_scenario("warehouse"))
    assert oracle.faults(problem, Plan(Status.SOLVED, "", read_trajectories(plan))) == []


@pytest.mark.parametrize("wrapper", [(), WITHOUT_SHARED_MEMORY], ids=["shared memory", "udp"])
def test_every_path_of_300_robots_arrives(start_planner, wrapper):
    if wrapper and (not shutil.which("unshare") or subprocess.call([*wrapper, "true"])):
        pytest.skip("this system does not let a process have mounts of its own")
    planner = start_planner("time_limit:=60", wrapper=wrapper)
    assert ("/dev/shm/" in Path(f"/proc/{planner.process.pid}/maps").read_text()) == (not wrapper)
    names = [each.name for each in load_scenario(find_scenario("large")).robots]
    paths = {}
    for name in names:  # as bytes, since reading them would take longer than planning
        keep = partial(paths.__setitem__, name)
        qos.subscribe(
            planner.node, nav_msgs.msg.Path, f"/tfdp/{name}/path", keep, qos.LATCHED, True
        )
    planner.spawn("scenario_node", "--scenario=large")
    planner.wait(lambda: planner.plans and len(paths) == len(names), patience=120)
    plan = planner.plans[0]
    assert list(ends(plan)) == names
    zero = nanoseconds(plan.header.stamp)
    for each in read_trajectories(plan):  # the middleware may pad a message
        assert paths[each.name].startswith(serialize_path(each, "map", zero, zero))


def test_the_demo_goes_through_the_node_and_writes_an_animation(tmp_path):
    output = tmp_path / "new folder" / "demo.gif"
    command = [sys.executable, "-m", "tfdp_ros.ros.demo", "--output", output, "basic"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "through /tfdp/plan" in ended.stdout
    with Image.open(output) as animation:
        assert animation.n_frames > 10
