"""Tests that need ROS are skipped where there is none, unless TFDP_REQUIRE_ROS is set."""

import os
from importlib.util import find_spec

import pytest

from tfdp_ros.ros.isolation import isolate

isolate(os.environ)
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

HAVE_ROS = bool(find_spec("rclpy") and find_spec("tfdp_ros.srv"))
NEED_NO_ROS = {
    f"test_{name}.py" for name in ("fleet", "frames", "keep_out", "launching", "requests", "worker")
}


class NeedsRos(pytest.Module):
    def collect(self):
        if os.environ.get("TFDP_REQUIRE_ROS"):
            pytest.fail("TFDP_REQUIRE_ROS is set, but ROS 2 is not set up", pytrace=False)
        pytest.skip("needs ROS 2 and the built interfaces: use make test")


def pytest_pycollect_makemodule(module_path, parent):
    if HAVE_ROS or module_path.name in NEED_NO_ROS:
        return None
    return NeedsRos.from_parent(parent, path=module_path)


@pytest.fixture
def start_planner(tmp_path):
    """Starts planner processes, each in a domain of its own, and ends them afterwards."""
    from live_planner import LivePlanner

    started = []

    def start(*arguments, **keywords):
        started.append(LivePlanner(tmp_path / f"{len(started)}.log", *arguments, **keywords))
        return started[-1]

    yield start
    for each in started:
        each.close()


@pytest.fixture(scope="session")
def shared_planner(tmp_path_factory):
    from live_planner import LivePlanner

    log = tmp_path_factory.mktemp("planner") / "log"
    live = LivePlanner(log, "robots:=[a, b, c]", "b.radius:=0.4", "b.max_speed:=2", "max_speed:=1")
    yield live
    live.close()


@pytest.fixture
def planner(shared_planner):
    """One process for many tests: an empty 10 x 10 m room, with `idle` parked in a corner."""
    shared_planner.reset()
    return shared_planner
