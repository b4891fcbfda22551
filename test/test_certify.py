"""The certificate catches every planted fault, passes what is valid, and agrees with the oracle."""

from dataclasses import replace

import numpy as np
import pytest
from oracle import faults
from random_worlds import FAR_ORIGIN, draw_with_witness
from scenes import HALL, bundled, solved

from tfdp_ros.certify import find_faults
from tfdp_ros.model import Box, Circle, Grid, Polygon, Prefix, Problem, Robot, Trajectory, Workspace

ACROSS = (0, 1, 5), (8, 9, 5)  # rows of (time, x, y)
WALL = "too close to an obstacle"


def judge(*tracks, workspace=HALL, margin=0, tolerance=None, **changes):
    """The faults of robots of radius 0.5 and speed 1 whose tasks, but for `changes` to a, fit."""
    robots, trajectories = [], []
    for name, track in zip("ab", tracks, strict=False):
        times, points = np.array(track, dtype=float)[:, 0], np.array(track, dtype=float)[:, 1:]
        robots.append(Robot(name, points[0], points[-1], 0.5, 1.0))
        trajectories.append(Trajectory(name, times, points, np.zeros(len(times))))
    robots[0] = replace(robots[0], **changes)
    return "; ".join(find_faults(Problem(workspace, robots, margin, tolerance), trajectories))


def among(*obstacles):
    return replace(HALL, obstacles=obstacles)


def slowly(*points):
    return [(20 * index, *point) for index, point in enumerate(points)]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, ""),
        ({"start": (1, 5.00001)}, "a misses its start by 1e-05 m"),
        ({"goal": (9, 5.00001)}, "a misses its goal by 1e-05 m"),
        ({"start": (1, 5, -0.1)}, "a misses its start heading"),
        ({"goal": (9, 5, 0.1)}, "a misses its goal heading"),
        ({"start": (1, 5, 2 * np.pi), "goal": (9, 5, -4 * np.pi)}, ""),
        ({"goal": None}, "a is parked but moves"),
        ({"max_speed": 0.99999}, "a reaches 1 m/s at t=0.000 s; its limit is 0.99999 m/s"),
        ({"max_accel": 20}, ""),
        ({"max_accel": 19.9}, "a reaches 20 m/s^2 at t=0.000 s; its limit is 19.9 m/s^2"),
        ({"prefix": Prefix([0, 2], [[1, 5], [3, 5]])}, ""),
        ({"prefix": Prefix([0, 2], [[1, 5], [2, 5]])}, "a leaves its prefix"),
        ({"prefix": Prefix([0, 1, 2], [[1, 5], [1.5, 5], [3, 5]])}, "a leaves its prefix"),
        ({"prefix": Prefix([0, 2], [[1, 5], [3, 5]]), "goal": None}, "a leaves its prefix"),
        ({"name": "c"}, "a has a trajectory too many; c has no trajectory"),
    ],
)
def test_the_task_is_judged(changes, expected):
    assert judge(ACROSS, **changes) == expected


def test_acceleration_is_judged_at_turns_and_at_the_stop():
    there_and_back = (0, 1, 5), (1, 1.5, 5), (1.02, 1.52, 5), (1.04, 1.5, 5), (2.04, 1, 5)
    assert judge(there_and_back, max_accel=100) == ""
    assert "100 m/s^2 at t=1.020 s" in judge(there_and_back, max_accel=99)
    assert "20 m/s^2 at t=2.000 s" in judge([(0, 1, 5), (1, 1.5, 5), (2, 2.5, 5)], max_accel=15)


@pytest.mark.parametrize("field", ["times", "positions", "headings"])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e300])
def test_no_strange_number_passes(field, value):
    track = Trajectory("a", np.arange(3.0), np.full((3, 2), 5.0), np.zeros(3))
    getattr(track, field)[1] = value
    (fault,) = find_faults(Problem(HALL, [Robot("a", (5, 5), (5, 5), 0.5, 1)]), [track])
    assert fault.startswith(f"{field} of a must be finite")


def test_malformed_samples_are_faults():
    assert "rise strictly from 0" in judge([(1, 1, 5), (2, 1, 5)])
    assert "rise strictly from 0" in judge([(0, 1, 5), (1, 1, 5), (1, 1, 5)])
    problem = Problem(HALL, [Robot("a", (5, 5), (5, 5), 0.5, 1)])
    track = Trajectory("a", np.arange(2.0), np.full((2, 2), 5.0), np.zeros(1))
    assert find_faults(problem, [track]) == ["a needs one heading for each sample"]
    assert find_faults(problem, [track, track]) == ["a has a trajectory too many"]
    assert find_faults(problem, []) == ["a has no trajectory"]


@pytest.mark.parametrize("origin", [(0, 0), FAR_ORIGIN])
@pytest.mark.parametrize("depth", [0, 2e-6])
def test_between_samples_touching_passes_and_two_micrometres_more_do_not(origin, depth):
    (x, y), cells = origin, np.zeros((20, 20), bool)
    cells[12, 10], low = True, y + 5.5 - depth
    hall, track = Workspace((x, y, x + 10, y + 10)), [(0, x + 1, y + 5), (9, x + 9, y + 5)]
    shapes = (
        Circle((x + 5, low + 1), 1),
        Box((x + 5, low + 0.5**0.5), (1, 1), np.pi / 4),
        Box((x + 5, low + 1), (1e-5, 2)),
        Polygon(((x + 4, y + 9), (x + 5, low), (x + 6, y + 9), (x + 5, y + 8))),
    )
    turned_map = Workspace(grid=Grid(cells, 0.5, (x + 10, low - 5, np.pi / 2)))
    for workspace in (*(replace(hall, obstacles=[each]) for each in shapes), turned_map):
        found = judge(track, workspace=workspace)
        assert f"a is 2e-06 m {WALL}" in found if depth else found == ""
    found = judge(track, [(0, x + 5, low + 0.5)], workspace=hall)
    assert "a and b are 2e-06 m too close" in found if depth else found == ""


@pytest.mark.parametrize(
    ("workspace", "expected"),
    [
        (among(Box((5, 5), (1e-5, 4))), WALL),
        (among(Circle((5, 5), 1e-5)), WALL),
        (Workspace((0, 0, 5, 10)), WALL),
        (among(Circle((5, 5), 30)), "start of a"),
        (among(Box((5, 5), (30, 30))), "is inside an obstacle"),
        (Workspace(grid=Grid(np.ones((10, 10), bool), 1)), "is inside an obstacle"),
        (Workspace((20, 20, 30, 30)), "outside the workspace"),
    ],
)
def test_samples_far_from_any_edge_hide_nothing(workspace, expected):
    assert expected in judge(ACROSS, workspace=workspace)


def test_pairs_are_judged_between_samples_and_after_arrival():
    assert "a and b are 1 m too close" in judge(ACROSS, [(0, 5, 1), (8, 5, 9)])
    assert judge(ACROSS, [(0, 5, 1), (3, 5, 1), (11, 5, 9)]) == ""
    assert "a and b" in judge(ACROSS, [(0, 9, 1), (5e6, 9, 1), (5e6 + 8, 9, 9)])
    dart = (0, 5, 1), (3.999, 5, 1), (4, 5, 5), (4.001, 5, 1), (50, 5, 1)
    assert judge(dart, ACROSS, max_speed=1e4).startswith("a and b")


def test_a_margin_is_added_to_every_radius():
    pillar, oncoming = among(Circle((5, 6), 0.3)), [(0, 9, 6.4), (8, 1, 6.4)]
    assert judge(ACROSS, workspace=pillar, margin=0.2) == ""
    assert f"a is 0.01 m {WALL}" in judge(ACROSS, workspace=pillar, margin=0.21)
    assert judge(ACROSS, oncoming, margin=0.2) == ""
    assert "a and b are 0.02 m too close" in judge(ACROSS, oncoming, margin=0.21)


@pytest.mark.parametrize("order", [1, -1], ids=["start", "goal"])
def test_a_margin_tapers_near_a_tight_end_and_only_there(order):
    away = [(1, 0.55), (1, 2), (5, 2), (9, 2)]
    back_to_the_wall = [(1, 0.55), (1, 2), (5, 2), (7, 0.6), (9, 2)]
    nearer_than_the_end = [(1, 0.55), (1.2, 0.52), (1, 2), (9, 2)]
    assert judge(slowly(*away[::order]), margin=0.2) == ""
    assert WALL in judge(slowly(*back_to_the_wall[::order]), margin=0.2)
    assert WALL in judge(slowly(*nearer_than_the_end[::order]), margin=0.2)


def test_one_long_move_from_a_tight_start_does_not_escape_the_margin():
    pillar = among(Circle((7, 5.85), 0.3))
    assert WALL in judge(slowly((0.5, 5), (5, 5), (9, 5)), workspace=pillar, margin=0.2)
    assert WALL in judge(slowly((0.5, 5), (9, 5)), workspace=pillar, margin=0.2)


def test_a_start_may_overlap_a_wall_but_the_overlap_may_not_grow():
    assert judge(slowly((0.4, 5), (3, 5))) == ""
    assert judge(slowly((0.4, 5)), goal=None) == ""
    assert WALL in judge(slowly((0.4, 5), (0.39, 6), (3, 5)))
    assert WALL in judge(slowly((0.4, 5), (0.48, 5), (0.42, 5), (3, 5)))
    assert WALL in judge(slowly((0.4, 5), (3, 5), (0.45, 5), (3, 5)))
    assert WALL in judge(slowly((0.4, 5), (3, 0.45), (3, 5)))


def test_a_start_may_overlap_a_neighbour_but_the_overlap_may_not_grow():
    neighbour = [(0, 5.9, 5)]
    assert judge(slowly((5, 5), (2, 5)), neighbour) == ""
    assert "a and b" in judge(slowly((5, 5), (5.2, 7)), neighbour)
    assert "a and b" in judge(slowly((5, 5), (2, 5), (4.95, 5), (2, 5)), neighbour)


def test_start_tolerance_is_a_quarter_of_the_radius_unless_it_is_given():
    assert judge(slowly((0.375, 5), (3, 5))) == ""
    assert "start of a at (0.37, 5.00) is 0.13 m" in judge(slowly((0.37, 5), (3, 5)))
    assert judge(slowly((0.37, 5), (3, 5)), tolerance=0.2) == ""
    assert "start of a" in judge(slowly((0.499, 5), (3, 5)), tolerance=0)


def perturbed(result, rng, size):
    """One inner sample of one robot moved, or that robot run on another clock."""
    tracks = list(result.trajectories)
    index = rng.randint(len(tracks))
    track, positions = tracks[index], tracks[index].positions.copy()
    if len(positions) > 2 and rng.rand() < 0.7:
        positions[rng.randint(1, len(positions) - 1)] += rng.randn(2) * size
        tracks[index] = replace(track, positions=positions)
    else:
        tracks[index] = replace(track, times=track.times * rng.uniform(0.9, 1.5))
    return replace(result, trajectories=tuple(tracks))


def kinds(sentences, **words):
    return {kind for kind, word in words.items() for each in sentences if word in f"{each};"}


def test_the_oracle_finds_the_same_kinds_of_fault_in_perturbed_plans():
    rng, room, seen = np.random.RandomState(0), bundled("room"), []
    cases = [pair for pair in map(draw_with_witness, range(100)) if pair[1]]
    for problem, witness in cases * 2 + [(room, solved(room))] * 30:
        result = perturbed(witness, rng, problem.robots[0].radius * 10 ** rng.uniform(-2, 0.7))
        expected = kinds(faults(problem, result), wall="a wall", pair="overlap", speed="m/s;")
        found = find_faults(problem, result.trajectories)
        assert kinds(found, wall=WALL, pair=" are ", speed="m/s;") == expected
        seen += expected or ["none"]
    assert min(seen.count(kind) for kind in ("wall", "pair", "speed", "none")) >= 5
