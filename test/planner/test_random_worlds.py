"""In random worlds, the oracle rejects no solved plan and nothing solvable is called impossible.

For a long run that prints how many were solved, name the number of plain cases:

    TFDP_RANDOM_CASES=10000 scripts/env python -m pytest -s -k "random_cases and plain"

Without "and plain", the other kinds run too, in proportion.
"""

import os
from dataclasses import replace

import numpy as np
import pytest
from oracle import faults
from random_worlds import draw_crowded, draw_maze, draw_problem

from tfdp_ros.certify import find_faults
from tfdp_ros.model import Status
from tfdp_ros.planner import plan

CASES = int(os.environ.get("TFDP_RANDOM_CASES", "200"))
SOLVABLE = {"time_limit": 10.0}
DOUBTFUL = {"time_limit": 0.1}  # for what may have no solution, and then takes all of its time


def plain(seed):
    problem, is_solvable = draw_problem(seed)
    return problem, is_solvable, SOLVABLE if is_solvable else DOUBTFUL


def limited(seed):
    problem, is_solvable, settings = plain(seed)
    rng, robots = np.random.RandomState(seed), []
    for each in problem.robots:
        accel = each.max_speed**2 / each.radius * 10 ** rng.uniform(-1.5, 0.5)
        robots.append(replace(each, max_accel=accel if rng.rand() < 0.8 else None))
    return replace(problem, robots=robots), is_solvable, settings


def with_a_margin(seed):
    problem, share = draw_problem(seed)[0], np.random.RandomState(seed).uniform(0.02, 0.6)
    return replace(problem, margin=share * problem.robots[0].radius), False, DOUBTFUL


def limited_with_a_margin(seed):
    margin = with_a_margin(seed)[0].margin
    return replace(limited(seed)[0], margin=margin), False, DOUBTFUL


def refined(seed):
    return (plain, limited, with_a_margin)[seed % 3](seed)[0], False, DOUBTFUL | {"refine": True}


def crowded(seed):
    return draw_crowded(seed)[0], True, SOLVABLE


def maze(seed):
    return draw_maze(seed)[0], True, {"time_limit": 2.0}


@pytest.mark.parametrize(
    ("draw", "share_of_cases", "least_solved"),
    [
        pytest.param(plain, 1, 0.99, id="plain"),
        pytest.param(limited, 0.4, 0.95, id="max_accel"),
        pytest.param(with_a_margin, 0.3, 0, id="margin"),
        pytest.param(limited_with_a_margin, 0.1, 0, id="max_accel-margin"),
        pytest.param(refined, 0.1, 0, id="refine"),
        pytest.param(crowded, 0.06, 0.8, id="crowded"),
        pytest.param(maze, 0.05, 0.8, id="maze"),
    ],
)
def test_random_cases(draw, share_of_cases, least_solved):
    cases, solvable, solved, missed = round(CASES * share_of_cases), 0, 0, []
    for seed in range(cases):
        problem, is_solvable, settings = draw(seed)
        result = plan(problem, seed=seed, **settings)
        solvable, solved = solvable + is_solvable, solved + result.solved
        if result.solved:
            assert faults(problem, result) == [], f"seed {seed}"
            assert find_faults(problem, result.trajectories) == [], f"seed {seed}"
        elif is_solvable:
            assert result.status is Status.TIMEOUT, f"seed {seed}: {result.message}"
            missed.append(seed)
    print(
        f"\n{draw.__name__}: solved {solved} of {cases} cases, and {solvable - len(missed)} of the "
        f"{solvable} with a solution by construction; missed seeds: {missed}"
    )
    assert solved > cases / 3
    assert solvable - len(missed) >= least_solved * solvable, f"missed seeds: {missed}"
