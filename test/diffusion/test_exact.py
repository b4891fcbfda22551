"""The exact scores against numerical integration, and the paper's two theorems."""

import re

import numpy as np
import pytest
from scipy import integrate, stats

from tfdp_ros.bench.reproduction import theorems
from tfdp_ros.diffusion.exact import inside_box_score, outside_box_score, outside_disc_score
from tfdp_ros.diffusion.scores import psi
from tfdp_ros.model import InvalidInput

CENTER, RADIUS, SIZE = np.array([1.0, -2.0]), 1.0, np.array([2.0, 1.0])
POINTS = CENTER + np.array([[0.1, 0.05], [-0.7, 0.3], [1.0, 0.0], [0.9, -0.7], [-1.3, 0.8]])
NODES, WEIGHTS = np.polynomial.legendre.leggauss(200)


def nodes(low, high):
    return low + (high - low) * (NODES + 1) / 2, WEIGHTS * (high - low) / 2


def patch(xs, ys):
    """The places and the areas of a product rule over a rectangle about the centre."""
    (x, widths), (y, heights) = nodes(*xs), nodes(*ys)
    return np.stack(np.meshgrid(x, y), -1).reshape(-1, 2), np.outer(heights, widths).ravel()


def integrated(sigma, *patches):
    """The score at POINTS: the way to the mean of the free places, weighted by the Gaussian."""
    places, areas = (np.concatenate(each) for each in zip(*patches, strict=True))
    ways = CENTER + places - POINTS[:, None]
    weights = areas * np.exp(-(ways**2).sum(-1) / (2 * sigma**2))
    means = (weights[..., None] * ways).sum(1) / weights.sum(1)[:, None]
    return pytest.approx(means / sigma**2, rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("sigma", [0.1, 0.4, 1.5])
def test_each_score_equals_its_integral(sigma):
    far, (x, y) = 2 + 9 * sigma, SIZE / 2
    polar, areas = patch((RADIUS, far), (0, 2 * np.pi))
    rings, angles = polar.T
    plane = rings[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]), areas * rings
    frame = [patch(side, (-far, far)) for side in ((-far, -x), (x, far))]
    frame += [patch((-x, x), side) for side in ((-far, -y), (y, far))]
    box = patch((-x, x), (-y, y))
    assert outside_disc_score(POINTS, CENTER, RADIUS, sigma) == integrated(sigma, plane)
    assert inside_box_score(POINTS, CENTER, SIZE, sigma) == integrated(sigma, box)
    assert outside_box_score(POINTS, CENTER, SIZE, sigma) == integrated(sigma, *frame)


def test_the_disc_score_is_the_slope_of_the_noncentral_chi_square_tail():
    sigma, distances = 0.05, np.linspace(0.5, 1.2, 30)

    def log_free(at):
        return stats.ncx2.logsf((RADIUS / sigma) ** 2, 2, (at / sigma) ** 2)

    slopes = (log_free(distances + 1e-6) - log_free(distances - 1e-6)) / 2e-6
    points = CENTER + distances[:, None] * [1, 0]
    found = outside_disc_score(points, CENTER, RADIUS, sigma)[:, 0]
    assert found == pytest.approx(slopes, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize("sigma", [1e-2, 1e-3, 1e-4])
def test_far_inside_an_obstacle_nothing_underflows(sigma):
    points = np.random.RandomState(0).uniform(-3, 3, (4, 50, 2))
    points[0, 0] = 0
    with np.errstate(over="raise", divide="raise", invalid="raise"):
        scores = [
            outside_disc_score(points, (0, 0), 2.0, sigma),
            inside_box_score(points, (0, 0), SIZE, sigma),
            outside_box_score(points, (0, 0), 2 * SIZE, sigma),
        ]
    assert all(each.shape == points.shape and np.isfinite(each).all() for each in scores)
    assert not any(each[0, 0].any() for each in scores)
    projection = points.clip(-SIZE / 2, SIZE / 2) - points
    assert sigma**2 * scores[1] == pytest.approx(projection, abs=sigma)


def test_psi_is_within_half_a_sigma_of_the_exact_score_at_a_wall():
    sigma, depths = 0.2, np.linspace(-1, 3, 200)
    points = np.column_stack([50 + depths, 0 * depths])
    exact = -(sigma**2) * inside_box_score(points, (0, 0), (100, 100), sigma)[:, 0]
    assert 0.3 * sigma < abs(psi(depths, sigma) - exact).max() < 0.5 * sigma


def test_theorem_1_holds_for_any_unlinked_pair_at_low_noise():
    links = np.random.RandomState(0).uniform(-1, 1, (8, 8))
    precision = links + links.T + 9 * np.eye(8)
    precision[2, 5] = precision[5, 2] = 0
    ratios = [
        theorems.information_rate(precision, 2, 5, t) / theorems.predicted_rate(precision, 2, 5, t)
        for t in (1e-2, 1e-4, 1e-6)
    ]
    assert abs(ratios[0] - 1) > abs(ratios[1] - 1) > abs(ratios[2] - 1)
    assert ratios[2] == pytest.approx(1, abs=1e-3)


def test_theorem_1_fails_for_neighbours_and_farther_pairs_depend_at_higher_orders():
    def rate(lag, t):
        return theorems.information_rate(theorems.chain_precision(), 30, 30 + lag, t)

    assert rate(1, 1e-3) < 0 < theorems.predicted_rate(theorems.chain_precision(), 30, 31, 1e-3)
    orders = [np.log10(rate(lag, 1e-3) / rate(lag, 1e-4)) for lag in (2, 3, 4)]
    assert orders == pytest.approx([1, 3, 5], abs=0.02)


def test_the_information_rate_sums_to_the_information_of_the_noisy_covariance():
    precision, t = theorems.chain_precision(5), 0.5
    covariance, pair, rest = np.linalg.inv(precision) + t * np.eye(5), [1, 3], [0, 2, 4]
    across = covariance[np.ix_(pair, rest)]
    given = covariance[np.ix_(pair, pair)]
    given -= across @ np.linalg.solve(covariance[np.ix_(rest, rest)], across.T)
    total = integrate.quad(lambda at: theorems.information_rate(precision, 1, 3, at), 0, t)[0]
    expected = 0.5 * np.log(given[0, 0] * given[1, 1] / np.linalg.det(given))
    assert total == pytest.approx(expected, rel=1e-4)


def test_theorem_2_holds_with_an_error_that_falls_as_sigma_squared():
    coarse, fine = theorems.projection_errors(1e-2), theorems.projection_errors(1e-3)
    assert max(fine.values()) < 1e-5
    assert [coarse[name] / fine[name] for name in fine] == pytest.approx([100] * 3, rel=0.02)


@pytest.mark.parametrize(
    ("points", "size", "sigma", "message"),
    [
        ([1, 2, 3], SIZE, 1, "points must be [..., 2], not [3]"),
        ([1, np.nan], SIZE, 1, "points must be finite"),
        ([1, 2], (1, -1), 1, "size must be positive"),
        ([1, 2], SIZE, 0, "sigma must be positive"),
    ],
)
def test_malformed_input_is_refused(points, size, sigma, message):
    with pytest.raises(InvalidInput, match=re.escape(message)):
        outside_box_score(points, CENTER, size, sigma)
