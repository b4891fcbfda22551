"""Time a plan through each way of asking for one."""

import json
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from tfdp_ros.bench import dense, large
from tfdp_ros.bench.report import median_seconds, milliseconds, print_table
from tfdp_ros.formats import load_scenario, save_scenario
from tfdp_ros.model import Problem, TfdpError
from tfdp_ros.planner import clear_caches, plan, warm_up


def run(is_quick: bool) -> None:
    warm_up()
    problems = [dense(1, 6)] if is_quick else [dense(1), large(1)]
    columns = [_time(problem, 1 if is_quick else 7) for problem in problems]
    header = ["Interface", *(f"{len(problem.robots)} robots" for problem in problems)]
    print_table(
        header, ([way, *(milliseconds(each[way]) for each in columns)] for way in columns[0])
    )
    if not _has_ros():
        print("\nThere is no ROS 2 here, so the service and the topics were not timed.")


def _has_ros() -> bool:
    return bool(find_spec("rclpy") and find_spec("tfdp_ros.srv"))


def _time(problem: Problem, repeats: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        scenario, output = str(Path(folder, "scenario.json")), str(Path(folder, "plan.json"))
        save_scenario(problem, scenario)

        def from_file() -> None:
            clear_caches()
            plan(load_scenario(scenario))

        command = "-m", "tfdp_ros.cli", "plan", scenario, "-o", output
        seconds = {
            "Python, from a file, caches empty": median_seconds(from_file, repeats),
            "Python, map known": median_seconds(lambda: plan(problem), repeats),
            "importing NumPy and Numba": median_seconds(
                lambda: _python("-c", "import numba"), repeats
            ),
            "tfdp plan": median_seconds(lambda: _python(*command), repeats),
        }
        if _has_ros():
            printed = _python("-m", "tfdp_ros.ros.timing", scenario, str(repeats))
            seconds |= json.loads(printed.splitlines()[-1])
    return seconds


def _python(*arguments: str) -> str:
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        raise TfdpError(f"python {' '.join(arguments[:2])} failed: {done.stderr[-500:]}")
    return done.stdout
