import itertools
import re

import numpy as np
import pytest
import shapely
from oracle import Scene

from tfdp_ros import bench
from tfdp_ros.bench.bundle import write_bundle
from tfdp_ros.formats import find_scenario, load_scenario, scenario_names
from tfdp_ros.model import Circle, InvalidInput

SEEDS = range(10)


def ends(problem):
    return np.array([(robot.start, robot.goal) for robot in problem.robots]).swapaxes(0, 1)


def test_the_bundled_files_are_what_the_generators_write(tmp_path):
    write_bundle(tmp_path)
    assert scenario_names() == sorted(bench.GENERATORS)
    for name in scenario_names():
        assert load_scenario(find_scenario(name)) == load_scenario(tmp_path / f"{name}.json"), name


@pytest.mark.parametrize("name", bench.GENERATORS)
def test_ends_are_free_and_names_suit_ros(name):
    problems = [bench.GENERATORS[name](seed, robots=24) for seed in range(3)]
    assert len(set(problems)) == len(problems)
    for problem in problems:
        assert len(problem.robots) == 24
        assert all(re.fullmatch("[a-z]+_[0-9]+", robot.name) for robot in problem.robots)
        scene, radii = Scene(problem.workspace), np.array([each.radius for each in problem.robots])
        for points in ends(problem):
            assert scene.contains(points).all()
            assert (scene.clearance(points, points) >= radii - 1e-9).all()
            gaps = np.linalg.norm(points[:, None] - points, axis=-1) - radii[:, None] - radii
            assert gaps[np.triu_indices(len(radii), 1)].min() >= -1e-9


@pytest.mark.parametrize(
    ("name", "obstacles", "shortest", "longest"),
    [
        ("basic", 10, 0.9, 1.1),
        ("dense", 20, 0.75, 1.25),
        ("room", 2, 0.8, 1.2),
        ("shelf", 2, 0.8, 1.2),
    ],
)
def test_the_papers_maps_follow_its_description(name, obstacles, shortest, longest):
    for seed in SEEDS:
        problem = bench.GENERATORS[name](seed)
        starts, goals = ends(problem)
        trips = np.hypot(*(goals - starts).T).round(9)
        assert (len(problem.workspace.obstacles), len(trips)) == (obstacles, 18)
        assert shortest <= trips.min() <= trips.max() <= longest


def test_a_robot_fits_between_any_two_obstacles_of_dense():
    for seed in SEEDS:
        shapes = [
            (shapely.Point(each.center), each.radius)
            if isinstance(each, Circle)
            else (shapely.Polygon(each.points), 0)
            for each in bench.dense(seed).workspace.obstacles
        ]
        for (one, rim), (other, other_rim) in itertools.combinations(shapes, 2):
            assert one.distance(other) - rim - other_rim >= 0.1 - 1e-6


def test_robots_go_to_the_next_room_or_aisle():
    for seed in SEEDS:
        room = bench.room(seed)
        across, upright = room.workspace.obstacles
        sides = ends(room) > np.add([upright.center[0], across.center[1]], 1e-3)
        assert ((sides[0] != sides[1]).sum(axis=1) == 1).all()
        in_middle_aisle = np.abs(ends(bench.shelf(seed))[..., 1]) < 0.4
        assert (in_middle_aisle[0] != in_middle_aisle[1]).all()


@pytest.mark.parametrize(("name", "rightward"), [("bottleneck", 12), ("standoff", 6)])
def test_every_robot_passes_a_door_for_one(name, rightward):
    problem = bench.GENERATORS[name]()
    starts, goals = ends(problem)
    assert (starts[:, 0] * goals[:, 0] < 0).all()
    assert (goals[:, 0] > 0).sum() == rightward
    door = np.zeros((1, 2))
    assert 1 < Scene(problem.workspace).clearance(door, door)[0] / problem.robots[0].radius < 2


def test_the_large_maps():
    hall, depot = bench.large(), bench.warehouse()
    assert hall.workspace.bounds == (0, 0, 100, 100)
    assert (len(hall.workspace.obstacles), len(hall.robots)) == (100, 300)
    assert len(depot.robots) == 20
    assert len({(robot.radius, robot.max_speed) for robot in depot.robots}) == 3
    assert 0.1 < depot.workspace.grid.blocked.mean() < 0.3


@pytest.mark.parametrize(("robots", "complaint"), [(0, "at least 1 robot"), (500, "has room for")])
def test_a_fleet_that_cannot_be_placed_is_refused(robots, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        bench.room(robots=robots)
