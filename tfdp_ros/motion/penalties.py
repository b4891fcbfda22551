"""Minimise a quadratic plus the squares by which linear bounds are missed, by Newton's method."""

from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse

from tfdp_ros.model.checks import Floats

Matrix = Any  # a sparse one

_NEWTON_STEPS, _CG_STEPS, _BISECTIONS = 4, 30, 12
_BAND = 16  # unknowns that one robot's position at one time depends on


class Bounds(NamedTuple):
    """It is wished that `rows @ x >= least`."""

    rows: Matrix
    least: Floats


def minimise(curvature: Matrix, slope: Floats, bounds: Bounds, block: int) -> Floats:
    """An x that lowers `x @ curvature @ x / 2 + slope @ x + |misses|^2 / 2` from its value at 0.

    Each robot has `block` unknowns in a row, among which the matrices are banded.
    """
    x = np.zeros(len(slope))
    for _ in range(_NEWTON_STEPS):
        misses, own_slope = bounds.least - bounds.rows @ x, slope + curvature @ x
        missed = bounds.rows[misses > 0]
        downhill = missed.T @ misses[misses > 0] - own_slope
        if not downhill.any():
            break
        step = _solve((curvature + missed.T @ missed).tocsr(), downhill, block)
        gains, bend = bounds.rows @ step, _dot(step, curvature @ step)
        climb, low, high = _dot(own_slope, step), 0.0, 1.0
        for _ in range(_BISECTIONS):
            share = (low + high) / 2
            pull = _dot(gains, (misses - share * gains).clip(0))
            low, high = (share, high) if climb + share * bend < pull else (low, share)
        x += high * step
    return x


def _solve(matrix: Matrix, wanted: Floats, block: int) -> Floats:
    """Conjugate gradients, preconditioned by the exact answer for each robot alone."""
    entries = sparse.tril(matrix, format="coo")
    own = entries.row // block == entries.col // block
    bands = np.zeros((_BAND, len(wanted)))
    bands[(entries.row - entries.col)[own], entries.col[own]] = entries.data[own]
    bands[0] *= 1 + 1e-12  # rounding must not make it indefinite
    factor = linalg.cholesky_banded(bands, lower=True), True
    x, direction, earlier = np.zeros(len(wanted)), np.zeros(len(wanted)), 1.0
    residual, enough = wanted.copy(), 1e-6 * _dot(wanted, wanted)
    for _ in range(_CG_STEPS):
        if _dot(residual, residual) <= enough:
            break
        alone = linalg.cho_solve_banded(factor, residual, check_finite=False)
        size = _dot(residual, alone)
        direction, earlier = alone + direction * (size / earlier), size
        response = matrix @ direction
        share = size / _dot(direction, response)
        x += share * direction
        residual -= share * response
    return x


def _dot(a: Floats, b: Floats) -> float:
    """Not by BLAS, as in SciPy's `cg`: on a busy machine, waking its threads triples the time."""
    return float(np.einsum("i,i", a, b))
