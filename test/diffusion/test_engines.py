"""The PyTorch engine is held against the Numba engine, on the CPU and on a GPU if there is one."""

import logging
import math
import sys

import numpy as np
import pytest
from oracle import faults
from scenes import bundled, solved, with_robots

from tfdp_ros.diffusion.annealing import anneal
from tfdp_ros.diffusion.chain import sample_chain
from tfdp_ros.diffusion.engine import LEASH, STRIDE_X, STRIDE_Y, Engine, EngineFull, Steps
from tfdp_ros.diffusion.numba_engine import NUMBA
from tfdp_ros.diffusion.sampler import batch_of, denoise
from tfdp_ros.diffusion.window import SLAB, Window
from tfdp_ros.model import DeviceUnavailable, Plan, Status, Trajectory
from tfdp_ros.planner import plan, warm_up
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.search.first_guess import first_guess
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.tracks import track_of

torch = pytest.importorskip("torch")

from tfdp_ros.diffusion.torch_engine import torch_engine  # noqa: E402

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
TORCH = [
    pytest.param(("cpu", False), id="torch-cpu"),
    pytest.param(("cuda", False), id="cuda", marks=needs_gpu),
    pytest.param(("cuda", True), id="cuda-fused", marks=needs_gpu),
]
ROUNDS = anneal(36, 0, 0)
STEPS = Steps(*map(np.concatenate, zip(*(each.steps for each in ROUNDS), strict=True)))


class Guessed:
    """A first guess for a bundled scenario, as the sampler takes it."""

    def __init__(self, name):
        warm_up()
        self.fleet = Fleet.of(bundled(name))
        self.guess = first_guess(self.fleet, 0, 0, Budget(60))
        self.scene = self.fleet.world.walls, self.guess.field
        window = Window(0, (self.chain().duration // SLAB + 1) * SLAB, 0.6)
        self.batch = batch_of(self.chain(), window, *self.scene)[1]
        self.rounding = 1e-4 * self.fleet.bodies["radius"].max()

    def chain(self):
        return sample_chain(self.fleet.slim_bodies, self.guess.tracks, self.guess.tick)

    def at_rest(self):
        return np.zeros((2, 2, len(self.batch.keys)), np.float32)

    def faults(self, chain):
        """By the oracle, but for speed, which retiming sees to later."""
        problem, tracks = with_robots(self.fleet.problem, max_speed=1e6), []
        for index, robot in enumerate(problem.robots):
            ticks, points = track_of(chain.tracks, index)
            positions = self.fleet.world.frame.to_world(points).view(float).reshape(-1, 2)
            tracks.append(Trajectory(robot.name, ticks, positions, np.zeros(len(ticks))))
        return faults(problem, Plan(Status.SOLVED, "", tracks))


@pytest.fixture(scope="module")
def room():
    return Guessed("room")


def engine_for(kind, draws=1):
    return NUMBA if kind is None else torch_engine(kind[0], draws, is_fused=kind[1])


@pytest.mark.parametrize("kind", TORCH)
def test_each_step_matches_from_the_same_state(room, kind):
    assert min(len(room.batch.obstacles), len(room.batch.pairs)) > 10
    engine, state = engine_for(kind), room.at_rest()
    for index in range(len(STEPS.keys)):
        step = Steps(*(each[index : index + 1] for each in STEPS))
        found = engine.run(room.batch, step, state.copy())
        state = NUMBA.run(room.batch, step, state).copy()
        np.testing.assert_allclose(found, state, rtol=0, atol=room.rounding)
    assert abs(state).max() > 1000 * room.rounding


@pytest.mark.parametrize("kind", TORCH)
@pytest.mark.parametrize("count", [2, 7])
@pytest.mark.parametrize("has_contacts", [True, False])
def test_a_run_of_steps_matches_and_repeats(room, kind, count, has_contacts):
    batch, steps = room.batch, Steps(*(each[:count] for each in STEPS))
    if not has_contacts:
        batch = batch._replace(obstacles=batch.obstacles[:0], pairs=batch.pairs[:0])
    found, again = (engine_for(kind).run(batch, steps, room.at_rest()) for _ in range(2))
    expected = NUMBA.run(batch, steps, room.at_rest())
    np.testing.assert_allclose(found, expected, rtol=0, atol=10 * room.rounding)
    np.testing.assert_array_equal(found, again)


@pytest.mark.parametrize("kind", TORCH)
def test_of_several_draws_the_smoothest_is_kept(room, kind):
    def roughness(draws, seed):
        steps = anneal(36, seed, 0)[0].steps
        moves = engine_for(kind, draws).run(room.batch, steps, room.at_rest())[0].astype(float)
        strides = room.batch.waypoints[[STRIDE_X, STRIDE_Y]] + np.diff(moves, append=0)
        return np.square(np.diff(strides)).sum()

    ratios = [roughness(6, seed) / roughness(1, seed) for seed in range(4)]
    assert min(ratios) < 1 - 1e-5
    assert max(ratios) < 1 + 1e-5


@pytest.mark.parametrize("kind", [pytest.param(None, id="numba"), *TORCH])
def test_no_waypoint_outruns_its_leash_and_fixed_ones_stay(room, kind):
    moves = engine_for(kind).run(room.batch, STEPS, room.at_rest())[0]
    leashes = room.batch.waypoints[LEASH]
    assert (np.hypot(*moves) <= leashes * (1 + 1e-5)).all()
    assert (leashes == 0).sum() >= 2 * len(room.fleet.bodies)


@pytest.mark.parametrize("kind", [pytest.param(None, id="numba"), *TORCH])
@pytest.mark.parametrize("window", [10**6, 100], ids=["whole", "in windows"])
def test_every_round_keeps_the_ends_and_makes_no_contact(room, kind, window):
    chain, engine = room.chain(), engine_for(kind)._replace(window=window)
    ends = np.concatenate([chain.first[:-1], chain.first[1:] - 2, chain.first[1:] - 1])
    assert room.faults(chain) == []
    for each in ROUNDS:
        before = chain.points.copy()
        denoise(chain, *room.scene, engine, [each], Budget(math.inf, 1))
        assert (chain.points != before).mean() > 0.5
        assert (chain.points[ends] == before[ends]).all()
        assert room.faults(chain) == []


@pytest.mark.parametrize("name", ["bottleneck", "dense", "shelf"])
def test_even_wild_moves_are_accepted_only_as_far_as_they_make_no_contact(name):
    guessed, rng = Guessed(name), np.random.RandomState(0)

    def to_the_end_of_the_leash(batch, steps, moves):
        angles = rng.uniform(0, math.tau, len(batch.keys))
        moves[0] = batch.waypoints[LEASH] * [np.cos(angles), np.sin(angles)]
        return moves

    chain, wild = guessed.chain(), Engine("wild", to_the_end_of_the_leash, 300)
    denoise(chain, *guessed.scene, wild, ROUNDS * 2, Budget(math.inf, 1))
    assert guessed.faults(chain) == []


def test_a_full_gpu_hands_over_to_numba_and_says_so(room, caplog):
    def out_of_memory(*_):
        raise EngineFull("the GPU has no room")

    chain, expected, full = room.chain(), room.chain(), Engine("full", out_of_memory, 10**6)
    with caplog.at_level(logging.WARNING):
        assert denoise(chain, *room.scene, full, ROUNDS, Budget(math.inf)) is NUMBA
    denoise(expected, *room.scene, NUMBA, ROUNDS, Budget(math.inf))
    assert caplog.messages == ["the GPU has no room; denoising on the CPU instead"]
    np.testing.assert_array_equal(chain.points, expected.points)


@pytest.mark.parametrize(
    ("device", "engine"),
    [
        ("auto", "numba"),
        ("cpu", "numba"),
        ("torch-cpu", "torch-cpu"),
        pytest.param("cuda", "torch-cuda", marks=needs_gpu),
    ],
)
def test_a_plan_is_valid_on_each_device_and_names_its_engine(device, engine):
    assert solved(bundled("room"), device=device).engine == engine


def test_above_the_threshold_auto_takes_a_gpu_if_there_is_one():
    expected = "torch-cuda" if torch.cuda.is_available() else "numba"
    assert solved(bundled("basic"), gpu_threshold=0).engine == expected


def test_a_missing_gpu_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(DeviceUnavailable, match="finds no GPU; use cpu or auto"):
        plan(bundled("basic"), device="cuda")


def test_a_missing_pytorch_is_a_clear_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(DeviceUnavailable, match="device torch-cpu needs PyTorch"):
        plan(bundled("basic"), device="torch-cpu")
