"""The paper's method and its baselines, through the planner."""

import re
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from oracle import faults
from scenes import HALL, floor, is_same, robot, solved, turned, with_robots

from tfdp_ros import bench
from tfdp_ros.methods.attempt import attempt, warm_up
from tfdp_ros.methods.recipe import Recipe
from tfdp_ros.model import (
    Box,
    InvalidInput,
    Options,
    Plan,
    Prefix,
    Problem,
    Status,
    Trajectory,
    Unsupported,
)
from tfdp_ros.planner import plan

METHODS = "paper", "sdf", "mppi", "joint-rrt"
PAPER = Options(method="paper", time_limit=60, threads=1)
SWAP = Problem(HALL, [robot("a", (1, 5), (9, 5)), robot("b", (9, 5.1), (1, 5.1))])


@pytest.mark.parametrize("method", METHODS)
def test_each_method_keeps_headings_and_parked_robots_on_a_turned_map(method):
    robots = [
        robot("a", (0.5, 1.5, 1.0), (6.5, 1.5, -2.0)),
        robot("b", (6.5, 0.5), (0.5, 2.5), radius=0.15, max_speed=0.5),
        robot("parked", (1.5, 1.5), None),
    ]
    problem = turned(Problem(floor(".......", "...#...", "......."), robots), 0.7, (300, -200))
    assert len(solved(problem, method=method).trajectories[2].times) == 1


@pytest.mark.parametrize("method", METHODS)
def test_a_fleet_that_has_nowhere_to_go_is_solved(method):
    for goal in (None, (5, 5)):
        assert solved(Problem(HALL, [robot("a", (5, 5), goal)]), method=method).solved


@pytest.mark.parametrize("generate", [bench.basic, bench.dense, bench.shelf])
def test_the_published_method_passes_the_paper_test_and_is_solved_only_if_valid(generate):
    problems = [generate(seed, 12) for seed in range(20)]
    results = [attempt(problem, PAPER) for problem in problems]
    assert sum(each.passes_at_waypoints for each in results) >= 18
    for problem, result in zip(problems, results, strict=True):
        assert result.plan.solved == (not faults(problem, Plan(Status.SOLVED, "", result.draft)))
        assert len({tuple(each.times) for each in result.draft}) == 1


def test_robots_that_jump_through_each_other_pass_the_paper_test_but_are_not_solved():
    lane = Problem(floor("...."), [robot("a", (0.5, 0.5), (3.5, 0.5), 0.45)])
    lane = replace(lane, robots=[*lane.robots, robot("b", (3.5, 0.5), (0.5, 0.5), 0.45)])
    result = attempt(lane, PAPER, Recipe(speed=0))
    assert result.misses.passes
    assert not result.misses.passes_with_speed
    assert (result.plan.status, result.plan.trajectories) == (Status.TIMEOUT, ())
    assert "a and b are" in result.plan.message


def test_the_paper_test_measures_each_miss_in_radii():
    wall = replace(HALL, obstacles=[Box((5, 5), (2, 2))])
    robots = [robot("a", (1, 5), (9, 5), 0.5), robot("b", (1, 1), (9, 1.2), 0.5)]
    robots.append(robot("c", (9, 1.2), (1, 1.8), 0.5))
    straight, recipe = replace(PAPER, first_guess="straight"), Recipe(steps=0, waypoints=65)
    result = attempt(Problem(wall, robots), straight, recipe)
    assert result.misses == pytest.approx((3.0, 1.2, 0.0))


@pytest.mark.parametrize("method", METHODS)
def test_the_seed_alone_decides_the_plan(method):
    problem, recipe = bench.large(0, 3 if method == "joint-rrt" else 30), Recipe(steps=5)
    drafts = [
        attempt(problem, replace(PAPER, method=method, seed=seed, threads=threads), recipe).draft
        for seed, threads in ((0, 1), (0, 3), (1, 1))
    ]
    one, same, other = (Plan(Status.SOLVED, "", each) for each in drafts)
    assert is_same(one, same)
    assert not is_same(one, other)


def first_guess(problem, name):
    return attempt(problem, replace(PAPER, first_guess=name), Recipe(steps=0))


def test_the_routed_guesses_avoid_walls_and_voronoi_keeps_its_distance():
    problem = bench.shelf(0, 6)
    assert first_guess(problem, "straight").misses.wall > 1
    assert first_guess(problem, "rrt").misses.wall < 1e-4
    assert first_guess(problem, "voronoi").misses.wall < 0.1
    corridor = Problem(floor("........", "........"), [robot("a", (1, 0.3), (7, 0.3))])
    (middle,) = first_guess(corridor, "voronoi").draft
    assert middle.positions[20:44, 1] == pytest.approx(1.0, abs=0.02)


def test_a_brownian_bridge_has_the_spread_of_the_paper():
    problem = bench.large(0, 300)
    lines, bridges = (first_guess(problem, name).draft for name in ("straight", "brownian"))
    strays = np.array([b.positions - a.positions for a, b in zip(lines, bridges, strict=True)])
    count = strays.shape[1]
    spreads = strays[:, [0, count // 4, count // 2, -1]].std(axis=(0, 2)) / 0.5
    assert spreads == pytest.approx([0, 0.5 * 0.75**0.5, 0.5, 0], abs=0.04)


def test_a_guess_of_ones_own_decides_the_way_round():
    problem = Problem(replace(HALL, obstacles=[Box((5, 5), (2, 2))]), SWAP.robots[:1])
    for y in (2, 8):
        guess = Trajectory("a", [0, 1, 2], [[1, 5], [5, y], [9, 5]], [0, 0, 0])
        (found,) = solved(problem, method="paper", guess=[guess]).trajectories
        assert abs(found.positions[len(found.times) // 2, 1] - y) < 2


def line(name, start, goal):
    return Trajectory(name, [0, 8], [start, goal], [0, 0])


A, B = (line(each.name, each.start, each.goal) for each in SWAP.robots)


@pytest.mark.parametrize(
    ("guess", "message"),
    [
        ([A], "the guess has no trajectory for b"),
        ([A, B, A], "a trajectory too many: a"),
        ([A, line("b", (9, 5.1), (3, 5.1))], "the guess for b misses its goal by 2 m"),
        ([A, replace(B, times=[0, 0])], "times of b must rise"),
        (np.zeros((2, 64, 2)), "must be a list of Trajectory"),
    ],
)
def test_a_malformed_guess_is_refused(guess, message):
    with pytest.raises(InvalidInput, match=message):
        plan(SWAP, method="paper", guess=guess)


@pytest.mark.parametrize("method", METHODS)
def test_what_a_method_cannot_honour_is_refused(method):
    waiting = replace(SWAP.robots[0], prefix=Prefix([0, 1], [[1, 5], [1, 5]]))
    for problem, settings, message in [
        (replace(SWAP, margin=0.1), {}, "cannot keep a margin"),
        (with_robots(SWAP, max_accel=1), {}, "cannot keep the max_accel of a"),
        (Problem(HALL, [waiting]), {}, "cannot keep the prefix of a"),
        (SWAP, {"refine": True}, "does not refine"),
        (SWAP, {"device": "torch-cpu"}, "runs only on device cpu"),
        (SWAP, {"denoise_steps": 100}, "does not read denoise_steps"),
        (SWAP, {"first_guess": "rrt", "guess": [A, B]}, "takes"),
    ]:
        with pytest.raises(Unsupported, match=f"method {method} {message}"):
            plan(problem, method=method, **settings)


@pytest.mark.parametrize("settings", [{"first_guess": "rrt"}, {"guess": [A, B]}])
def test_the_pipeline_refuses_a_first_guess(settings):
    with pytest.raises(Unsupported, match="makes its own first guess"):
        plan(SWAP, **settings)


@pytest.mark.parametrize(
    "settings",
    [{"method": "joint-rrt"}, {"method": "paper"}, {"method": "sdf", "first_guess": "voronoi"}],
)
def test_blocked_ends_and_walled_off_goals_have_their_status(settings):
    for start, goal, status in [
        ((0.24, 0.5), (1.5, 0.5), Status.START_BLOCKED),
        ((0.5, 0.5), (2.5, 0.5), Status.GOAL_BLOCKED),
        ((0.5, 0.5), (4.5, 0.5), Status.UNREACHABLE),
    ]:
        assert plan(Problem(floor("..#.."), [robot("a", start, goal)]), **settings).status is status


@pytest.mark.parametrize("method", METHODS)
def test_the_time_limit_and_a_cancel_are_honoured(method):
    problem = bench.large(0, 300)
    warm_up()
    began = time.process_time()
    assert plan(problem, method=method, time_limit=0.1).status is Status.TIMEOUT
    due = time.monotonic() + 0.1
    result = plan(problem, method=method, cancelled=lambda: time.monotonic() > due)
    assert result.status is Status.CANCELLED
    assert time.process_time() - began < 1.0


def test_a_rate_that_diverges_ends_without_a_plan():
    assert attempt(bench.dense(0, 6), PAPER, Recipe(rate=50)).plan.status is Status.TIMEOUT


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"steps": 2.5}, "steps must be a whole number"),
        ({"rate": -1}, "rate must be at least 0"),
        ({"sigma": (0, 0)}, "sigma must be two positive numbers"),
        ({"temperature": (1, 0)}, "temperature must be two positive numbers, or (0, 0)"),
        ({"kinetic": 0.5}, "kinetic must be a list of 2 numbers"),
        ({"shortcuts": 1}, "shortcuts must be true or false"),
    ],
)
def test_a_malformed_recipe_is_refused(setting, message):
    with pytest.raises(InvalidInput, match=re.escape(message)):
        Recipe(**setting)


FRESH_PROCESS = """
import sys
from tfdp_ros import bench
from tfdp_ros.planner import plan
from tfdp_ros.runtime.jit import KERNELS

assert not [name for name in sys.modules if name.startswith(("tfdp_ros.methods", "scipy.spatial"))]
small = bench.basic(0, 2)
assert plan(small, method="paper", cancelled=lambda: True).status == "cancelled"
stages = []
plan(small, method="paper", progress=lambda stage, share: stages.append(stage))
assert stages[0] == "compiling" and "compiling" not in stages[stages.index("searching") :]
ready = [len(each.signatures) for each in KERNELS]
for problem in (bench.warehouse(0, 3), bench.room(0, 1)):
    plan(problem, method="joint-rrt")
    plan(problem, method="mppi", time_limit=0.2)
    for guess in ("rrt", "voronoi", "straight", "brownian"):
        plan(problem, method="sdf", first_guess=guess)
assert ready == [len(each.signatures) for each in KERNELS]
"""


def test_the_methods_load_only_when_asked_for_and_compile_before_the_clock_starts():
    command, root = [sys.executable, "-c", FRESH_PROCESS], Path(__file__).parents[2]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
