"""The command on very large maps, with its memory measured."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import oracle
import pytest

from tfdp_ros.formats import load_plan, load_scenario, save_scenario
from tfdp_ros.model import Grid, Problem, Workspace

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's peak memory")

GIGABYTE = 10**9
# A child's `ru_maxrss` would count the memory of the process that started it.
PROGRAM = """
import atexit, sys
from tfdp_ros.cli import main
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
sys.exit(main())
"""


def plan(folder):
    """The exit status, the complaints and the peak memory in bytes."""
    words = "plan", folder / "big.json", "--time-limit", "120", "-o", folder / "plan.json"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-c", PROGRAM, *words]
    ended = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    return ended.returncode, ended.stderr, 1024 * int(ended.stdout.split()[-1])


def halls():
    """100 robots cross 200 x 200 m of halls whose walls are one cell thick."""
    blocked = np.zeros((4000, 4000), bool)
    wall = np.abs(np.arange(4000) % 400 - 200) > 20  # with a door of 2 m
    blocked[400::400] |= wall
    blocked[:, 400::400] |= wall[:, None]
    centres = np.argwhere(np.ones((10, 10))) * 20.0 + 10
    goals = np.random.default_rng(0).permutation(centres) + 3
    return Problem.from_arrays(Workspace(grid=Grid(blocked, 0.05)), centres - 3, goals, 0.22, 1.0)


def test_4000_x_4000_cells_with_100_robots_fit_in_2_gb_and_keep_their_thin_walls(tmp_path):
    save_scenario(halls(), tmp_path / "big.json")
    status, complaints, peak = plan(tmp_path)
    assert status == 0, complaints
    assert peak < 2 * GIGABYTE
    problem = load_scenario(tmp_path / "big.json")
    assert oracle.faults(problem, load_plan(tmp_path / "plan.json")) == []


def test_40000_x_40000_cells_are_refused_unread(tmp_path):
    robot = {"name": "a", "start": [1, 1], "radius": 0.2, "max_speed": 1}
    (tmp_path / "big.json").write_text(json.dumps({"map": "map.yaml", "robots": [robot]}))
    (tmp_path / "map.yaml").write_text(
        "{image: map.pgm, resolution: 0.05, origin: [0, 0, 0], negate: 1,"
        " occupied_thresh: 0.65, free_thresh: 0.196}"
    )
    with (tmp_path / "map.pgm").open("wb") as image:  # sparse, so it takes no room
        image.truncate(image.write(b"P5 40000 40000 255\n") + 40000**2)
    status, complaints, peak = plan(tmp_path)
    assert (status, "a map may have 100,000,000 cells" in complaints) == (2, True)
    assert peak < 0.2 * GIGABYTE
