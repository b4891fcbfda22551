from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from random_worlds import draw_with_witness

from tfdp_ros.model import Grid, InvalidInput, Plan, Problem, Robot, Status, Trajectory, Workspace
from tfdp_ros.plot import draw, robot_color

PROBLEM = Problem(Workspace((0, 0, 10, 4)), (Robot("r1", (1, 2), (9, 2), 0.5, 1),))
TRACK = Trajectory("r1", np.array([0.0, 5, 10]), np.array([[1, 2], [5, 3.5], [9, 2]]), np.zeros(3))
PLAN = Plan(Status.SOLVED, trajectories=(TRACK,))
SOLID = (0.29, 0.31, 0.34)


def pixels_of(image, color):
    """The (x, y) of the pixels with this colour, as shares of the image from its lower left."""
    matches = np.abs(np.asarray(image.convert("RGB")) / 255 - color).max(axis=-1) < 0.04
    return np.argwhere(matches[::-1])[:, ::-1] / image.size


def test_colours_are_valid_and_differ():
    colors = np.array([robot_color(index) for index in range(300)])
    assert ((colors >= 0) & (colors <= 1)).all()
    assert len(np.unique(colors, axis=0)) == 300
    assert np.abs(np.diff(colors, axis=0)).max(axis=1).min() > 0.3


def test_a_picture_shows_the_start_and_the_path(tmp_path):
    draw(PROBLEM, None, tmp_path / "tasks.png")
    draw(PROBLEM, PLAN, str(tmp_path / "plan.PNG"))
    with Image.open(tmp_path / "tasks.png") as tasks, Image.open(tmp_path / "plan.PNG") as plan:
        assert np.median(pixels_of(tasks, robot_color(0)), axis=0)[0] < 0.25
        blue = [
            np.diff(np.asarray(each, dtype=int)[..., ::2])[..., 0] > 100 for each in (tasks, plan)
        ]
    top_without, top_with = (np.argwhere(mask)[:, 0].min() for mask in blue)
    assert top_with < top_without - 50


def test_an_animation_moves_the_disc_from_start_to_goal(tmp_path):
    draw(PROBLEM, PLAN, tmp_path / "plan.gif")
    with Image.open(tmp_path / "plan.gif") as animation:
        places = []
        for frame in (0, animation.n_frames // 2, animation.n_frames - 1):
            animation.seek(frame)
            places.append(np.median(pixels_of(animation, robot_color(0)), axis=0))
    first, middle, last = places
    assert first[0] < 0.25 < middle[0] < 0.75 < last[0]
    assert middle[1] > first[1] + 0.2


@pytest.mark.parametrize("side", [10, 2500])
def test_a_turned_map_is_drawn_turned(tmp_path, side):
    blocked = np.zeros((side, side), dtype=bool)
    blocked[: side // 5, : side // 5] = True  # by the origin, which the turn puts at lower right
    workspace = Workspace(grid=Grid(blocked, 10 / side, (10, 0, np.pi / 2)))
    draw(replace(PROBLEM, workspace=workspace), None, tmp_path / "map.png")
    with Image.open(tmp_path / "map.png") as image:
        assert np.median(pixels_of(image, SOLID), axis=0) == pytest.approx((0.86, 0.16), abs=0.05)


@pytest.mark.filterwarnings("error::UserWarning")
def test_any_name_world_or_outcome_can_be_drawn(tmp_path):
    robots = tuple(replace(PROBLEM.robots[0], name=name) for name in (r"$\nosuch{$", "台車"))
    cases = [(replace(PROBLEM, robots=robots), Plan(Status.TIMEOUT))]
    for problem, plan in cases + [draw_with_witness(seed) for seed in range(4)]:
        draw(problem, plan, tmp_path / "any.png")
        with Image.open(tmp_path / "any.png") as image:
            assert len(pixels_of(image, robot_color(len(problem.robots) - 1))) > 20


@pytest.mark.parametrize(
    ("plan", "name", "complaint"),
    [
        (PLAN, "plan.jpg", "must end in .png, .gif or .html"),
        (None, "plan.gif", "needs a solved plan"),
        (
            replace(PLAN, trajectories=(replace(TRACK, name="a"),)),
            "plan.png",
            "a is only in the plan",
        ),
    ],
)
def test_what_cannot_be_drawn_is_refused(tmp_path, plan, name, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        draw(PROBLEM, plan, tmp_path / name)
    assert not list(tmp_path.iterdir())
