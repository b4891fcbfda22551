"""The Langevin step, the energy of MPPI and the PyTorch score all stand for the same scores."""

import re
import runpy
from dataclasses import replace
from pathlib import Path

import numba
import numpy as np
import pytest
from scenes import floor, robot, with_robots

from tfdp_ros.diffusion.scores import Level
from tfdp_ros.methods.horizon import Horizon, tick_of
from tfdp_ros.methods.langevin import Push, langevin_step
from tfdp_ros.methods.mppi import energy
from tfdp_ros.methods.surroundings import Surveyor, signed_distance
from tfdp_ros.model import Circle, InvalidInput, Polygon, Problem, Unsupported, Workspace
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.walls import solid_far_away

LEVEL = Level(sigma=0.8, jitter=0.0, kinetic=0.3, bending=0.1, speed=0.4, rate=1.0, momentum=0.0)
SHAPES = Circle((3.2, 0.8), 0.5), Polygon([(0.2, 2.1), (1.8, 2.2), (1.0, 2.4), (1.1, 2.9)])
ROBOTS = [robot(name, (0.5, 0.5), (3.5, 2.5), 0.3) for name in "abc"]
ROOM = Problem(replace(floor("....", ".#..", "...."), obstacles=SHAPES), ROBOTS)


def scattered(seed):
    """In the open, in every kind of solid, and outside the map."""
    x, y = np.random.RandomState(seed).uniform((-0.5, -0.5), (4.5, 3.5), (3, 60, 2)).T
    return np.ascontiguousarray((x + 1j * y).T)


def scene_of(problem, points, guards_steps=False):
    fleet = Fleet.of(problem)
    surveyor = Surveyor(fleet, Horizon(points, tick_of(fleet)), guards_steps)
    return surveyor.scene(points, LEVEL.sigma)


def moves_in(scene):
    moved = scene.points.copy()
    langevin_step(0, len(moved), scene, LEVEL, 0, Push(LEVEL.sigma, False, 0.0), moved)
    return moved - scene.points


@numba.njit
def energy_at(scene, robot, waypoint, move):
    return energy(scene, LEVEL, robot, waypoint, move, solid_far_away(scene.walls))


def test_the_sign_of_the_distance_follows_a_waypoint_through_walls():
    @numba.njit
    def walk(scene, points):
        solid, probe = solid_far_away(scene.walls), scene.probes[0, 0]
        return [signed_distance(scene.walls, probe, at, 0.2, solid)[0] for at in points]

    xs = np.arange(-1.01, 5, 0.03)
    exact = np.minimum(np.minimum(xs, 4 - xs), abs(xs - 1.5) - 0.5)
    bare = Problem(floor("....", ".#..", "...."), ROBOTS)
    found = walk(scene_of(bare, scattered(0)), xs + 1.5j)
    assert np.minimum(found, 0.2) == pytest.approx(np.minimum(exact, 0.2))


@pytest.mark.parametrize("guards_steps", [False, True])
def test_the_scores_are_the_slope_of_the_energy_of_mppi(guards_steps):
    scene, nudge = scene_of(ROOM, scattered(1), guards_steps), 1e-6
    cases = [(robot, waypoint) for robot in range(3) for waypoint in range(1, 59)]
    slopes = [
        (energy_at(scene, *case, -way * nudge) - energy_at(scene, *case, way * nudge)) / (2 * nudge)
        for case in cases
        for way in (1 + 0j, 1j)
    ]
    assert slopes == pytest.approx(moves_in(scene)[:, 1:-1].ravel().view(float), abs=1e-5)


def test_the_pytorch_score_equals_the_numba_one_on_a_batch():
    torch = pytest.importorskip("torch")
    from tfdp_ros.methods.guidance import score

    grid = replace(ROOM.workspace.grid, origin=(0.2, -0.1, 0.1))
    robots = [*ROBOTS[:2], replace(ROBOTS[2], goal=None)]
    problem = Problem(Workspace((0.3, -1, 9, 9), grid, SHAPES), robots)
    batch = np.array([scattered(2), scattered(3)])
    frame = Fleet.of(problem).world.frame
    expected = np.array([moves_in(scene_of(problem, each)) for each in batch]) * frame.turn
    waypoints = torch.view_as_real(torch.tensor(frame.to_world(batch)))
    weights = {"kinetic": LEVEL.kinetic, "bending": LEVEL.bending, "speed": LEVEL.speed}
    sigma = 0.3 * LEVEL.sigma
    found = score(problem, waypoints, sigma, **weights)
    assert torch.view_as_complex(found).numpy() == pytest.approx(expected, abs=1e-9)
    mixed = score(problem, waypoints.float(), torch.tensor([sigma, 2 * sigma]), **weights)
    assert mixed.dtype == torch.float32
    assert [torch.allclose(mixed[n].double(), found[n], atol=1e-3) for n in (0, 1)] == [True, False]
    few = waypoints[0, :, :5].clone().requires_grad_()
    assert torch.autograd.gradcheck(lambda at: score(problem, at, sigma, **weights), few)


def test_the_pytorch_score_refuses_what_it_cannot_take():
    torch = pytest.importorskip("torch")
    from tfdp_ros.methods.guidance import score

    waypoints = torch.zeros(5, 3, 10, 2)
    for given, sigma, message in [
        (waypoints[:, :2], 0.1, "[..., 3 robots, 3 or more, 2], not [5, 2, 10, 2]"),
        (waypoints.numpy(), 0.1, "must be a tensor"),
        (waypoints, torch.ones(4), "sigma must be one number or [5], not [4]"),
        (waypoints, 0.0, "sigma must be positive"),
    ]:
        with pytest.raises(InvalidInput, match=re.escape(message)):
            score(ROOM, given, sigma)
    with pytest.raises(Unsupported, match="max_accel of a"):
        score(with_robots(ROOM, max_accel=1), waypoints, 0.1)


def test_guidance_makes_the_plans_of_the_example_valid(capsys):
    torch = pytest.importorskip("torch")
    threads = torch.get_num_threads()
    try:
        runpy.run_path(str(Path(__file__).parents[2] / "examples" / "4_guide_a_model.py"))
    finally:
        torch.set_num_threads(threads)
    alone, guided = map(int, re.findall(r"(\d+) of 20", capsys.readouterr().out))
    assert alone <= 5
    assert guided >= 15
