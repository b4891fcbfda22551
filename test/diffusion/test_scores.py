"""Each score is minus the gradient of its energy, and the noise is white."""

import numpy as np
import pytest

from tfdp_ros.diffusion.scores import (
    Level,
    langevin,
    leashed,
    noise,
    obstacle_score,
    separation_score,
    smoothness_score,
    speed_score,
)
from tfdp_ros.runtime.hashing import scramble

torch = pytest.importorskip("torch")

LEVEL = Level(sigma=0.3, jitter=0.1, kinetic=0.4, bending=0.15, speed=0.7, rate=0.5, momentum=0.25)
ANGLES = np.linspace(0, 6, 40)
NORMALS = np.array([np.cos(ANGLES), np.sin(ANGLES)])
GAPS = np.linspace(-0.6, 0.8, 40)  # inside, on the ramp and out of range


def drawn(*shape):
    return np.random.RandomState(0).normal(0, 0.1, shape)


def downhill(energy, at, step=1e-6):
    nudges = step * np.eye(at.size).reshape(-1, *at.shape)
    slopes = [(energy(at - nudge) - energy(at + nudge)) / (2 * step) for nudge in nudges]
    return pytest.approx(np.reshape(slopes, at.shape), abs=1e-6)


def contact_energy(moves):
    """Nothing from sigma away, cubic up to the contact, and quadratic inside."""
    depth, sigma = -(GAPS + (NORMALS * moves).sum(axis=0)), LEVEL.sigma
    outside = np.maximum(depth + sigma, 0) ** 3 / (6 * sigma)
    return np.where(depth > 0, depth**2 / 2 + depth * sigma / 2 + sigma**2 / 6, outside).sum()


def tensors(*arrays):
    return [torch.tensor(array) for array in arrays]


def test_obstacle_score():
    moves = drawn(2, 40)
    score = obstacle_score(*tensors(*moves, *NORMALS, GAPS), LEVEL.sigma)
    assert np.array([each.numpy() for each in score]) == downhill(contact_energy, moves)


def test_separation_score_pushes_both_robots_equally():
    both = drawn(2, 2, 40)
    score = separation_score(*tensors(*both[0], *both[1], *NORMALS, GAPS), LEVEL.sigma)
    push = torch.stack(score).numpy()
    assert np.array([push, -push]) == downhill(lambda at: contact_energy(at[0] - at[1]), both)


def test_smoothness_score_counts_no_bend_at_the_fixed_ends():
    def energy(inner):
        path = np.array([0, *inner, 1])
        steps, bends = np.diff(path), np.diff(path, 2)
        return (LEVEL.kinetic * steps @ steps + LEVEL.bending * bends @ bends) / 2

    inner = drawn(10)
    steps = np.pad(np.diff([0, *inner, 1]), 1, constant_values=99)
    bends = np.pad(np.ones(10), 1)
    around = steps[:-3], steps[1:-2], steps[2:-1], steps[3:]
    assert smoothness_score(*around, bends[:-2], bends[2:], LEVEL) == downhill(energy, inner)


def test_speed_score_acts_only_on_steps_over_the_limit():
    def steps_of(inner):
        return np.diff(np.pad(inner, ((0, 0), (1, 1))))

    def energy(inner):
        return LEVEL.speed * (np.maximum(np.hypot(*steps_of(inner)) - limit, 0) ** 2).sum() / 2

    inner, limit = drawn(2, 30), 0.15
    inner[:, 5] = inner[:, 4]  # a wait has no direction
    steps = steps_of(inner)
    score = speed_score(*tensors(*steps[:, :-1], *steps[:, 1:]), limit, LEVEL)
    assert 5 < (np.hypot(*steps) > limit).sum() < 25
    assert torch.stack(score).numpy() == downhill(energy, inner)


def test_noise_is_near_normal_and_unrelated_between_axes_waypoints_and_steps():
    waypoints, steps = scramble(torch.arange(400))[:, None], scramble(torch.arange(1000, 1500))
    x, y = (each.double().numpy() for each in noise(waypoints, steps))
    for axis in (x, y):
        assert (axis.mean(), axis.std()) == pytest.approx((0, 1), abs=0.01)
        assert (abs(axis) < 1).mean() == pytest.approx(0.68, abs=0.03)
    for one, other in ((x, y), (x[1:], x[:-1]), (x[:, 1:], x[:, :-1]), (x**2 - 1, y**2 - 1)):
        assert abs((one * other).mean()) < 0.02


def test_a_langevin_step_adds_drift_momentum_and_noise():
    moved = langevin(now=1.0, last=0.6, score=2.0, shake=-1.0, size=10.0, level=LEVEL)
    assert moved == pytest.approx(1.0 + 0.5 * 2.0 + 0.25 * 0.4 - 0.1 * 0.3 * 10.0)


def test_the_leash_shortens_only_longer_moves():
    moves = leashed(*tensors([3.0, 3, 3, 0], [4.0, 4, 4, 0], [6.0, 1, 0, 0]))
    assert torch.stack(moves).numpy() == pytest.approx(np.array([[3, 0.6, 0, 0], [4, 0.8, 0, 0]]))
