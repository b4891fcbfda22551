import numpy as np
import pytest
from random_worlds import draw_problem
from scenes import HALL, bundled, floor, solved, turned

from tfdp_ros.bench.random_tasks import random_tasks
from tfdp_ros.model import Box, InvalidInput, Problem, Workspace

ROBOT = {"radius": 0.3, "max_speed": 1.0}


def ends(problem):
    return np.array([[each.start, each.goal] for each in problem.robots])


def test_a_seed_fixes_the_tasks_and_everyone_has_a_trip():
    first, again, other = (ends(random_tasks(HALL, 40, seed=seed, **ROBOT)) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert (first[:, 0] != first[:, 1]).any(axis=1).all()


def test_tasks_on_a_turned_map_keep_the_margin_and_are_solved():
    workspace = turned(bundled("warehouse"), 0.5, (100, -40)).workspace
    problem = random_tasks(workspace, 40, max_accel=1.0, margin=0.05, **ROBOT)
    assert (problem.margin, problem.robots[0].max_accel) == (0.05, 1.0)
    solved(problem)


def test_no_end_is_in_a_sealed_room_or_inside_a_solid():
    rooms = floor("......#..", "......#..", "......#..")
    assert ends(random_tasks(rooms, 6, **ROBOT))[..., 0].max() < 6
    mostly_solid = Workspace((0, 0, 20, 10), None, (Box((12, 5), (16, 10)),))
    assert ends(random_tasks(mostly_solid, 10, **ROBOT))[..., 0].max() < 4


@pytest.mark.parametrize("seed", range(20))
def test_each_task_in_any_world_can_be_done(seed):
    given = draw_problem(seed)[0]
    radius = min(each.radius for each in given.robots) / 2
    for each in random_tasks(given.workspace, 3, radius=radius, max_speed=radius).robots:
        solved(Problem(given.workspace, [each]))


@pytest.mark.parametrize(
    ("count", "changes", "complaint"),
    [
        (1000, {}, r"room was found for \d+ of 1000"),
        (1, {"radius": 6}, "room was found for 0 of 1"),
        (0, {}, "needs 1 to"),
        (1, {"radius": -1}, "radius of the robots must be positive"),
        (1, {"seed": -1}, "seed must be between"),
    ],
)
def test_what_cannot_be_drawn_is_refused(count, changes, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        random_tasks(HALL, count, **ROBOT | changes)
