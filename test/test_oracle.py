"""The oracle must catch planted faults, and the random worlds must keep their promises."""

from dataclasses import replace

import numpy as np
import pytest
from oracle import Scene, faults
from random_worlds import draw_crowded, draw_maze, draw_problem, draw_with_witness

from tfdp_ros.model import (
    Box,
    Circle,
    Grid,
    Plan,
    Polygon,
    Prefix,
    Problem,
    Robot,
    Status,
    Trajectory,
    Workspace,
)

OPEN = Workspace((0, 0, 10, 10))
ACROSS = (0, 1, 5), (8, 9, 5)  # rows of (time, x, y)


def judge(workspace, *tracks, **changes):
    """The faults of robots of radius 0.5 and speed 1 whose tasks, but for `changes`, fit."""
    robots, trajectories = [], []
    for name, track in zip("ab", tracks, strict=False):
        times, points = np.array(track, dtype=float)[:, 0], np.array(track, dtype=float)[:, 1:]
        robots.append(replace(Robot(name, points[0], points[-1], 0.5, 1.0), **changes))
        trajectories.append(Trajectory(name, times, points, np.zeros(len(times))))
    return faults(Problem(workspace, tuple(robots)), Plan(Status.SOLVED, "", tuple(trajectories)))


def above_the_route(y):
    """Workspaces in which the lowest solid point over the route has height `y`."""
    cells = np.zeros((20, 20), dtype=bool)
    cells[12, 10] = True
    shapes = (
        Circle((5, y + 1), 1),
        Box((5, y + 0.5**0.5), (1, 1), np.pi / 4),
        Polygon(((4, 9), (5, y), (6, 9), (5, 8))),
    )
    return [
        *(replace(OPEN, obstacles=(shape,)) for shape in shapes),
        Workspace((0, 0, 10, y)),
        Workspace(grid=Grid(cells, 0.5, (10, y - 5, np.pi / 2))),
        Workspace(grid=Grid(np.zeros((10, 10), dtype=bool), 1, (0, y - 10, 0))),
    ]


def test_touching_passes_and_two_micrometres_more_do_not():
    for touched, entered in zip(above_the_route(5.5), above_the_route(5.5 - 2e-6), strict=True):
        assert judge(touched, ACROSS) == []
        assert judge(entered, ACROSS) == ["a enters a wall or an obstacle by 2e-06 m"]


@pytest.mark.parametrize(
    "workspace",
    [
        replace(OPEN, obstacles=(Box((5, 5), (1e-3, 4)),)),
        replace(OPEN, obstacles=(Box((5, 5), (30, 30)),)),
        Workspace(grid=Grid(np.ones((10, 10), dtype=bool), 1)),
        Workspace((20, 20, 30, 30)),
    ],
    ids=["through a thin wall", "inside a box", "inside blocked cells", "outside the bounds"],
)
def test_samples_far_from_any_edge_hide_nothing(workspace):
    assert len(judge(workspace, ACROSS)) == 1


def test_pairs_are_judged_between_samples_and_after_arrival():
    assert judge(OPEN, ACROSS, [(0, 5, 1), (8, 5, 9)]) == ["a and b overlap by 1 m"]
    assert judge(OPEN, ACROSS, [(0, 5, 1), (3, 5, 1), (11, 5, 9)]) == []
    assert judge(OPEN, ACROSS, [(0, 9, 1), (50, 9, 1), (58, 9, 9)]) == ["a and b overlap by 1 m"]
    assert judge(OPEN, ACROSS, [(0, 5, 6)]) == []
    assert judge(OPEN, ACROSS, [(0, 5, 6 - 2e-6)]) == ["a and b overlap by 2e-06 m"]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"start": (1, 5.00001)}, ["a misses its start"]),
        ({"goal": (9, 5.00001)}, ["a misses its goal"]),
        ({"goal": (9, 5, 0.1)}, ["a misses its goal heading"]),
        ({"start": (1, 5, 2 * np.pi)}, []),
        ({"goal": None}, ["a is parked but moves"]),
        ({"max_speed": 0.99999}, ["a reaches 1 m/s"]),
        ({"max_accel": 20}, []),
        ({"max_accel": 19.9}, ["a reaches 20 m/s^2"]),
        ({"prefix": Prefix([0, 2], [[1, 5], [3, 5]])}, []),
        ({"prefix": Prefix([0, 2], [[1, 5], [2, 5]])}, ["a leaves its prefix"]),
        ({"name": "c"}, ["the plan does not list the problem's robots in their order"]),
    ],
)
def test_the_task_is_judged(changes, expected):
    assert judge(OPEN, ACROSS, **changes) == expected


def test_turning_at_a_steady_speed_is_an_acceleration():
    there_and_back = (0, 1, 5), (1, 1.5, 5), (1.02, 1.52, 5), (1.04, 1.5, 5), (2.04, 1, 5)
    assert judge(OPEN, there_and_back, max_accel=100) == []
    assert judge(OPEN, there_and_back, max_accel=99) == ["a reaches 100 m/s^2"]
    assert judge(OPEN, [(0, 1, 5)], max_accel=1) == []


def test_only_well_formed_solved_plans_pass():
    assert judge(OPEN, [(1, 1, 5)]) == ["a has malformed samples"]
    assert judge(OPEN, [(0, 1, 5), (0, 1, 5)]) == ["a has malformed samples"]
    assert judge(OPEN, [(0, 1, 5), (1, np.nan, 5), (2, 1, 5)]) == ["a has malformed samples"]
    assert faults(draw_problem(0)[0], Plan(Status.TIMEOUT, "late")) == [
        "the status is timeout: late"
    ]


def test_a_problem_that_is_called_solvable_has_a_valid_plan():
    drawn = [draw_with_witness(seed) for seed in range(200)]
    assert [faults(*pair) for pair in drawn if pair[1] and faults(*pair)] == []
    assert 150 < sum(witness is not None for _, witness in drawn) < 200
    assert draw_problem(7) == (drawn[7][0], drawn[7][1] is not None)


def test_crowded_problems_are_dense_and_have_a_valid_plan():
    drawn = [draw(seed) for draw in (draw_crowded, draw_maze) for seed in range(8)]
    assert [faults(*pair) for pair in drawn] == [[]] * len(drawn)
    assert max(len(problem.robots) for problem, _ in drawn) > 15


def test_random_worlds_cover_the_hard_cases():
    problems = [draw_problem(seed)[0] for seed in range(200)]
    robots = [robot for problem in problems for robot in problem.robots]
    gaps = [
        Scene(problem.workspace).clearance(*np.array([[robot.destination]] * 2))[0] - robot.radius
        for problem in problems
        for robot in problem.robots[:1]
    ]
    assert -1e-7 < min(gaps) <= sorted(gaps)[10] < 1e-7
    assert min(robot.radius for robot in robots) < 2e-3 < 50 < max(robot.radius for robot in robots)
    assert any(robot.start[0] > 3e6 and robot.radius < 0.01 for robot in robots)
    assert {len(robot.goal or ()) for robot in robots} == {0, 2, 3}
    assert any(each.workspace.grid and each.workspace.grid.origin[2] for each in problems)
