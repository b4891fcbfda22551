"""Malformed robots, problems and workspaces are refused with the name and the number at fault."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest

from tfdp_ros.model import (
    Box,
    Circle,
    Grid,
    InvalidInput,
    Polygon,
    Prefix,
    Problem,
    Robot,
    Workspace,
)

HALL = Workspace((0, 0, 10, 10))
R1 = Robot("r1", (1, 1), (9, 9), 0.25, 1)
CELLS = np.zeros((2, 3), bool)


def refused(message):
    return pytest.raises(InvalidInput, match=re.escape(message))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": ""}, "name of a robot must be printable text"),
        ({"name": "a\nb"}, "name of a robot must be printable text"),
        ({"name": 7}, "name of a robot must be printable text, not 7"),
        ({"start": (1,)}, "start of r1 must be a list of 2 or 3 numbers"),
        ({"start": "12"}, "start of r1 must be a list of 2 or 3 numbers"),
        ({"start": (1, math.nan)}, "start of r1 must be finite, not nan"),
        ({"goal": (1, math.inf)}, "goal of r1 must be finite, not inf"),
        ({"goal": (1, 10**400)}, "goal of r1 must be within"),
        ({"goal": (1, "2")}, "goal of r1 must be a number, not '2'"),
        ({"radius": 0}, "radius of r1 must be positive, not 0"),
        ({"radius": 1e-9}, "radius of r1 must be at least 1e-05, not 1e-09"),
        ({"radius": True}, "radius of r1 must be a number, not True"),
        ({"max_speed": -1}, "max_speed of r1 must be positive, not -1"),
        ({"max_accel": 0}, "max_accel of r1 must be positive, not 0"),
        ({"prefix": [[0], [[1, 1]]]}, "prefix of r1 must be a Prefix"),
        ({"prefix": Prefix([0], [[2, 1]])}, "prefix of r1 must begin at its start"),
    ],
)
def test_a_malformed_robot_is_refused(changes, message):
    with refused(message):
        replace(R1, **changes)


@pytest.mark.parametrize(
    ("times", "positions", "message"),
    [
        ([1, 2], [[0, 0], [1, 1]], "must rise strictly from 0"),
        ([0, 0], [[0, 0], [1, 1]], "must rise strictly from 0"),
        ([], np.empty((0, 2)), "must rise strictly from 0"),
        ([0, 1], [[0, 0]], "has 2 times but 1 positions"),
        ([0, 1], [[0, 0], [1]], "must be a list of rows of 2 numbers"),
        ([0, math.nan], [[0, 0], [1, 1]], "must be finite"),
    ],
)
def test_a_malformed_prefix_is_refused(times, positions, message):
    with refused(message):
        Prefix(times, positions)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((None, [R1]), "expected a Workspace, not NoneType"),
        ((HALL, []), "needs 1 to 20,000 robots, not 0"),
        ((HALL, [R1, "r2"]), "must be a Robot"),
        ((HALL, [R1, R1]), "2 robots are named r1"),
        ((HALL, [R1], -0.1), "margin must be at least 0, not -0.1"),
        ((HALL, [R1], 0, math.nan), "start_tolerance must be finite"),
    ],
)
def test_a_malformed_problem_is_refused(arguments, message):
    with refused(message):
        Problem(*arguments)


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        (Workspace, (), "needs bounds or a map"),
        (Workspace, ((0, 0, 1),), "bounds must be a list of 4 numbers"),
        (Workspace, ((0, 1, 1, 1),), "ymin < ymax, not [0.0, 1.0, 1.0, 1.0]"),
        (Workspace, (None, CELLS), "must be a Grid, not ndarray"),
        (Workspace, ((0, 0, 1, 1), None, [R1]), "Circle, Box or Polygon, not Robot"),
        (Circle, ((0, 0), -1), "radius of a circle must be positive"),
        (Box, ((0, 0), (1, 0)), "size of a box must be positive"),
        (Polygon, ([[0, 0], [1, 1]],), "at least 3 points, not 2"),
        (Grid, (CELLS.astype(int), 1), "2-D array of booleans"),
        (Grid, (CELLS[:0], 1), "at least one cell, not 3 x 0"),
        (Grid, (np.broadcast_to(False, (13_000, 20_000)), 1), "not 20000 x 13000"),
        (Grid, (CELLS, math.nan), "resolution of the map must be finite"),
    ],
)
def test_a_malformed_workspace_is_refused(kind, arguments, message):
    with refused(message):
        kind(*arguments)


def test_arrays_are_copied_and_workspaces_compare_by_content():
    cells, points = CELLS.copy(), np.array([[1.0, 1.0], [2.0, 1.0]])
    workspace, prefix = Workspace(grid=Grid(cells, 1)), Prefix([0, 1], points)
    cells[0, 0], points[1] = True, 7
    assert prefix.positions.tolist() == [[1, 1], [2, 1]]
    assert {workspace} == {Workspace(grid=Grid(CELLS, 1.0))}
    others = Grid(cells, 1), Grid(CELLS.T, 1), Grid(CELLS, 2), Grid(CELLS, 1, (0, 0, 1))
    assert workspace.grid not in others


def test_a_robot_departs_from_the_end_of_its_prefix():
    committed = replace(R1, prefix=Prefix([0, 1], [[1, 1], [2, 1]]))
    assert (committed.departure, committed.destination) == ((2, 1), (9, 9))
    assert replace(committed, goal=None).destination == (2, 1)


def test_from_arrays_takes_one_number_or_one_for_each_robot():
    starts, goals = np.array([[1, 1], [2, 2]]), [[3, 3, 0.5], [4, 4, 1]]
    problem = Problem.from_arrays(HALL, starts, goals, np.float32(0.25), [1, 2], margin=0.1)
    assert problem.robots == (
        Robot("robot_0", (1, 1), (3, 3, 0.5), 0.25, 1),
        Robot("robot_1", (2, 2), (4, 4, 1), 0.25, 2),
    )
    assert problem.margin == 0.1
    assert Problem.from_arrays(HALL, starts, goals, 1, 1, ["a", "b"]).robots[1].name == "b"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"goals": [[3, 3]]}, "2 starts but 1 goals"),
        ({"radius": [1, 1, 1]}, "2 starts but 3 radii"),
        ({"names": ["a"]}, "2 starts but 1 names"),
        ({"starts": [1, 1]}, "starts must be a list of rows of 2 or 3 numbers"),
        ({"max_speed": [1, 0]}, "max_speed of robot_1 must be positive"),
    ],
)
def test_from_arrays_refuses_columns_that_do_not_fit(changes, message):
    ends = [[1, 1], [2, 2]]
    with refused(message):
        Problem.from_arrays(
            HALL, **{"starts": ends, "goals": ends, "radius": 1, "max_speed": 1} | changes
        )
