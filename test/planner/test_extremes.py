"""Odd but well-formed problems get a valid plan, or at least an answer."""

import time
from dataclasses import replace

import pytest
from scenes import AMPLE_TIME, HALL, robot, solved

from tfdp_ros.model import Box, Polygon, Prefix, Problem, Robot, Status, Workspace
from tfdp_ros.planner import plan, warm_up

A, B = robot("a", (1, 5), (9, 5)), robot("b", (9, 5), (1, 5))


def swap(workspace=HALL, margin=0, **changes):
    return Problem(workspace, [replace(A, **changes), B], margin)


def among(*obstacles):
    return swap(replace(HALL, obstacles=obstacles))


SOLVABLE = {
    "very slow": swap(max_speed=1e-5),
    "very fast": swap(max_speed=1e8),
    "very nimble": swap(max_accel=1e8),
    "very small": swap(radius=1e-5),
    "a tiny margin": swap(margin=1e-12),
    "a wide margin": swap(margin=1),
    "a very long prefix": swap(prefix=Prefix([0, 1e7], [[1, 5], [1, 6]])),
    "a very short prefix": swap(prefix=Prefix([0, 1e-9], [[1, 5], [1, 5]])),
    "a prefix of one sample": swap(prefix=Prefix([0], [[1, 5]])),
    "a prefix that spends its margin": swap(margin=0.2, prefix=Prefix([0, 5], [[1, 5], [0.25, 5]])),
    "a hall of 2 km": swap(Workspace((-1e3, -1e3, 1e3, 1e3), None, [Box((5, 5), (1, 3))])),
    "a trip of 100 km": swap(Workspace((0, 0, 2e5, 10)), goal=(1e5, 5)),
    "a flat polygon": among(Polygon([(5, 3), (5, 4), (5, 7)])),
    "a giant box": among(Box((5, 5e7 + 5.5), (1e8, 1e8))),
    "an exact door": among(Box((5, 2.3), (1, 4.6)), Box((5, 7.55), (1, 4.9))),
    "an exact lane": Problem(Workspace((0, 4.75, 10, 5.25)), [A]),
}
DOUBTFUL = {
    "hardly any acceleration": swap(max_accel=1e-5),
    "very slow and limited": swap(max_speed=1e-5, max_accel=1),
    "a margin wider than the hall": swap(margin=1e8),
    "the largest hall": swap(Workspace((-1e8, -1e8, 1e8, 1e8))),
}


@pytest.mark.parametrize("name", SOLVABLE)
def test_an_extreme_problem_is_solved(name):
    assert solved(SOLVABLE[name]).message == ""


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_problem_that_may_be_too_much_work_is_answered(name):
    warm_up()
    began, result = time.monotonic(), plan(DOUBTFUL[name], time_limit=0.2)
    assert result.status in (Status.SOLVED, Status.TIMEOUT) or "the limit is" in result.message
    assert time.monotonic() - began < AMPLE_TIME


def test_a_plan_that_would_last_centuries_is_refused():
    snail = Robot("snail", (1e4, 1e4), (9e4, 1e4), 1e3, 1e-5)
    result = plan(Problem(Workspace((0, 0, 1e5, 1e5)), [snail]))
    assert result.status is Status.INVALID_REQUEST
    assert "would last 8e+09 s" in result.message
