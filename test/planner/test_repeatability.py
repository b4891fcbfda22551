"""A seed decides the plan, and nothing compiles once the planner has warmed up."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from scenes import bundled, is_same, lattice_crowd, loose_crowd, solved, with_robots

from tfdp_ros.formats import scenario_names
from tfdp_ros.model import Box
from tfdp_ros.planner import clear_caches, plan

SHELVES = tuple(Box((x, y), (1, 8)) for x in (8, 16, 24, 32) for y in (8, 20, 32))
PROBLEMS = {
    "room": lambda: bundled("room"),
    "warehouse": lambda: bundled("warehouse"),
    "many windows": lambda: loose_crowd(120, 40, obstacles=SHELVES),
    "lattice crowd": lattice_crowd,
    "lattice crowd on a large map": lambda: lattice_crowd(150, 56),
    "limited": lambda: replace(with_robots(bundled("dense"), max_accel=2.0), margin=0.01),
}


@pytest.mark.parametrize("name", scenario_names())
def test_each_bundled_scenario_is_solved(name):
    assert solved(bundled(name)).message == ""


@pytest.mark.parametrize("name", PROBLEMS)
def test_neither_threads_nor_caches_change_a_plan(name):
    problem = PROBLEMS[name]()
    clear_caches()
    first = solved(problem, threads=1)
    assert is_same(first, plan(problem, threads=3, time_limit=60))
    returning = [replace(each, start=each.goal, goal=each.start) for each in problem.robots]
    smallest = min(each.radius for each in problem.robots)
    related = (
        replace(problem, robots=problem.robots[::-2]),
        replace(problem, robots=returning[:5]),
        with_robots(replace(problem, robots=problem.robots[:5]), radius=0.9 * smallest),
    )
    clear_caches()
    for other in related:
        assert plan(other, seed=5, time_limit=60).solved
    assert is_same(first, plan(problem, threads=2, time_limit=60))


def test_kept_distances_to_a_goal_serve_no_robot_of_another_size_or_start():
    problem = loose_crowd(12, 40, obstacles=SHELVES)
    robots = problem.robots
    shuffled = [
        replace(each, start=other.start, radius=other.radius)
        for each, other in zip(robots, robots[1:] + robots[:1], strict=True)
    ]
    clear_caches()
    first = solved(problem)
    clear_caches()
    solved(replace(problem, robots=shuffled))
    assert is_same(first, solved(problem))


def test_another_seed_gives_another_plan():
    assert not is_same(solved(bundled("room"), seed=1), solved(bundled("room"), seed=2))


def test_solves_at_once_do_not_disturb_each_other():
    problems = [bundled("room"), lattice_crowd(), bundled("warehouse")]
    alone = [plan(problem, time_limit=60) for problem in problems]
    clear_caches()
    with ThreadPoolExecutor(4) as pool:
        at_once = pool.map(lambda each: plan(each, time_limit=60), problems[:1] + problems * 2)
    assert all(map(is_same, alone[:1] + alone * 2, at_once))


def test_warming_up_reports_its_progress_and_leaves_nothing_to_compile(tmp_path):
    """In a process of its own, since other tests call kernels in ways that the planner does not."""
    tests = Path(__file__).parents[1]
    command = [sys.executable, tests / "warm_start.py", tmp_path / "plan.json"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tests.parent), *sys.path])}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
