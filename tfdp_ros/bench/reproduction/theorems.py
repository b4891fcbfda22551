"""Numerical tests of the paper's two theorems."""

import numpy as np

from tfdp_ros.bench.report import table_lines
from tfdp_ros.diffusion.exact import inside_box_score, outside_box_score, outside_disc_score
from tfdp_ros.model.checks import Floats

_WAYPOINTS = 63  # the free ones of a trajectory, whose ends are fixed
_NOISE_LEVELS = (1e-1, 1e-2, 1e-3, 1e-4)


def chain_precision(count: int = _WAYPOINTS) -> Floats:
    """Of the kinetic prior along one axis, in which only neighbours are linked."""
    return np.asarray(2 * np.eye(count) - np.eye(count, k=1) - np.eye(count, k=-1))


def information_rate(precision: Floats, one: int, two: int, variance: float) -> float:
    """How fast two components' information given all others grows with the noise's variance."""

    def information(t: float) -> float:
        noisy = np.linalg.solve(np.eye(len(precision)) + t * precision, precision)
        return float(-0.5 * np.log1p(-(noisy[one, two] ** 2) / (noisy[one, one] * noisy[two, two])))

    step = 1e-3 * variance
    return (information(variance + step) - information(variance - step)) / (2 * step)


def predicted_rate(precision: Floats, one: int, two: int, variance: float) -> float:
    """Theorem 1."""
    two_hops = precision[one] @ precision[:, two]
    return float(variance * two_hops**2 / (precision[one, one] * precision[two, two]))


def projection_errors(sigma: float) -> dict[str, float]:
    """Theorem 2: how far sigma squared times a score is from the way to the nearest free point."""
    center, size = (0.0, 0.0), (2.0, 2.0)
    scores_and_ways = {
        "Outside a disc": (outside_disc_score([0.3, 0.4], center, 1.0, sigma), [0.3, 0.4]),
        "Inside a box": (inside_box_score([1.3, 1.4], center, size, sigma), [-0.3, -0.4]),
        "Outside a box": (outside_box_score([0.5, 0.2], center, size, sigma), [0.5, 0.0]),
    }
    return {
        name: float(np.linalg.norm(sigma**2 * score - way))
        for name, (score, way) in scores_and_ways.items()
    }


def theorem_tables() -> dict[str, str]:
    """As Markdown, by name."""
    precision, middle, rows = chain_precision(), _WAYPOINTS // 2, []
    for t in _NOISE_LEVELS:
        rates = [information_rate(precision, middle, middle + lag, t) for lag in (1, 2, 3, 4)]
        predicted = predicted_rate(precision, middle, middle + 2, t)
        rows.append([f"{t:g}", *(f"{rate:.3g}" for rate in (*rates, predicted))])
    header = "Variance t", "1 apart", "2 apart", "3 apart", "4 apart", "Theorem 1 for 2 apart"
    errors = {sigma: projection_errors(sigma) for sigma in _NOISE_LEVELS}
    lines = ([f"{sigma:g}", *(f"{e:.2g}" for e in each.values())] for sigma, each in errors.items())
    return {
        "theorem-1": "\n".join(table_lines(header, rows)),
        "theorem-2": "\n".join(table_lines(["σ", *errors[_NOISE_LEVELS[0]]], lines)),
    }
