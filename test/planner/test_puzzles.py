"""Tight gaps, and tasks that priorities alone cannot solve, also where the world is no grid."""

import math

import numpy as np
import pytest
from scenes import arrival, floor, robot, scanned, solved, turned, with_robots

from tfdp_ros.model import Box, Circle, Grid, Problem, Robot, Workspace

PATIENCE = 5.0  # seconds


def tasks(*rows):
    """Each row is the start's column and row, then the goal's."""
    return [(np.add(row[:2], 0.5), np.add(row[2:], 0.5)) for row in rows]


CROWD = [(x, y, x, y) for x in (2, 3, 4) for y in (0, 1)]
PUZZLES = {
    "back out": (["..#####", ".......", "..#####"], tasks((4, 1, 6, 1), (6, 1, 4, 1))),
    "pass at a bay": (["#####.#", "......."], tasks((0, 1, 6, 1), (6, 1, 0, 1))),
    "step aside": (["##.####", "......."], tasks((0, 1, 6, 1), (4, 1, 4, 1))),
    "fill a dead end": (
        ["...####", ".......", "...####"],
        tasks((2, 1, 4, 1), (1, 0, 5, 1), (0, 2, 6, 1)),
    ),
    "reverse a dead end": (
        ["...###", "......", "...###"],
        tasks((3, 1, 5, 1), (4, 1, 4, 1), (5, 1, 3, 1)),
    ),
    "swap through a crowd": (["......."] * 2, tasks((0, 0, 6, 0), (6, 0, 0, 0), *CROWD)),
}


def puzzle(name, is_even):
    rows, ends = PUZZLES[name]
    rng, robots = np.random.RandomState(1), []
    for index, (start, goal) in enumerate(ends):
        radius, speed = (0.35, 1) if is_even else (rng.uniform(0.28, 0.4), rng.uniform(0.4, 2))
        nudge = 0 if is_even else rng.uniform(-0.04, 0.04, 2)
        robots.append(Robot(f"r{index}", start + nudge, goal + nudge, radius, speed))
    return Problem(floor(*rows), robots)


@pytest.mark.parametrize("name", PUZZLES)
@pytest.mark.parametrize("kind", ["even", "wide", "uneven", "turned", "scanned"])
def test_puzzles_are_solved(name, kind):
    problem = puzzle(name, kind in ("even", "wide"))
    if kind == "wide":
        problem = with_robots(problem, radius=0.45)
    elif kind == "turned":
        problem = turned(problem, 2.1, (-30, 17))
    elif kind == "scanned":
        problem = scanned(problem, 0.5, 0.05)
    assert solved(problem, time_limit=PATIENCE).makespan < 200


def test_a_robot_on_its_goal_steps_aside_and_returns():
    assert solved(puzzle("step aside", True)).trajectories[1].length > 4


def test_a_dead_end_aisle_is_filled_deepest_first():
    aisle = floor("...#####", "........", "...#####", cell=0.6, parts=12)
    robots = [robot(f"r{i}", (1.5 - 0.6 * i, 0.9), (3.3 + 0.6 * i, 0.9), 0.22) for i in range(3)]
    tracks = solved(Problem(aisle, robots)).trajectories
    entries = [each.times[(each.positions[:, 0] > 2.5).argmax()] for each in tracks]
    assert entries == sorted(entries, reverse=True)
    assert max(map(arrival, tracks)) < 60


def through_a_gap(kind, angle, offset):
    """A wall through a hall at `angle`, whose only gap has a tenth of a radius to spare."""
    radius, middle, turn = 0.25, complex(*offset), np.exp(1j * angle)

    def at(point):
        placed = middle + point * turn
        return placed.real, placed.imag

    half, shapes = 1.05 * radius, []
    for side in (1j, -1j):
        if kind == "posts":
            shapes += [Circle(at(side * (half + 0.3)), 0.3)]
            shapes += [Box(at(side * (half + 5.3)), (0.1, 10), angle)]
        else:
            thickness = {"thin": 0.005, "tunnel": 2.0}[kind]
            shapes += [Box(at(side * (half + 5)), (thickness, 10), angle)]
    mover = robot("a", at(-2 + 1j), at(2 + 0.7j), radius)
    return Problem(Workspace((-3, -3, 3, 3), None, shapes), [mover])


@pytest.mark.parametrize("kind", ["thin", "tunnel", "posts"])
def test_a_gap_with_a_tenth_of_a_radius_to_spare_is_found_at_any_angle(kind):
    rng = np.random.RandomState(0)
    for angle in [0, math.pi / 4, math.pi / 2, *rng.uniform(0, math.tau, 12)]:
        problem = through_a_gap(kind, angle, rng.uniform(-0.3, 0.3, 2))
        assert solved(problem).trajectories[0].length < 8


@pytest.mark.parametrize("angle", [0, 0.3, -2.0])
@pytest.mark.parametrize("cells", [1, 4, 9])
def test_so_is_such_a_door_in_a_turned_map(angle, cells):
    blocked = np.zeros((41, 50), bool)
    blocked[:, 20:29] = True
    blocked[17 : 17 + cells] = False
    radius = 0.05 * cells / 2.1
    swap = robot("a", (0.4, 0.3), (2, 1.7), radius), robot("b", (2, 0.4), (0.5, 1.6), radius)
    problem = turned(Problem(Workspace(grid=Grid(blocked, 0.05)), swap), angle, (5, -3))
    assert all(each.length < 8 for each in solved(problem).trajectories)


@pytest.mark.parametrize("angle", [0.1, 0.5, math.pi / 4, 1.2])
def test_so_is_a_ragged_corridor_with_a_bend(angle):
    bend = floor("..####", "......", "#####.", "####..", cell=0.6)
    problem = Problem(bend, [robot("a", (0.4, 0.4), (2.8, 2.1), 0.25)])
    assert solved(scanned(problem, angle, 0.05)).trajectories[0].length < 8
