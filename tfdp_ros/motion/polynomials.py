"""Piecewise polynomials of degree 7, and bounds on them that hold at every instant."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model.checks import Floats
from tfdp_ros.world.geometry import Indices

TERMS = 8
POWERS = np.arange(TERMS)
_PARTS = 32  # of a piece, each with a bound of its own
_FLOAT32 = 2.0**-24  # the relative error of one rounding

Values = NDArray[Any]  # real, or complex for points


@dataclass(frozen=True, eq=False)
class Curves:
    """One curve for each robot. All have as many pieces, and last equally long."""

    knots: Floats  # [robots, pieces + 1]: when each piece begins, and the last one ends
    coefficients: Values  # [robots, pieces, 8]: constant term first, in seconds since the knot

    @property
    def durations(self) -> Floats:
        return np.diff(self.knots)

    def at(self, robots: Indices | int, times: Floats) -> Values:
        """The values of these robots at these times, which broadcast together."""
        pieces = piece_at(self.knots, robots, times)
        since, value = times - self.knots[robots, pieces], self.coefficients[robots, pieces, -1]
        for power in POWERS[-2::-1]:
            value = value * since + self.coefficients[robots, pieces, power]
        return np.asarray(value)

    def derivative(self) -> "Curves":
        return Curves(self.knots, np.roll(self.coefficients * POWERS, -1, axis=-1))

    def slowed(self, scale: float) -> "Curves":
        """The same ways, in `scale` times the time."""
        return Curves(self.knots * scale, self.coefficients / scale**POWERS)

    def peaks(self) -> Floats:
        """Upper bounds [robots, pieces, parts] on the size of the value, over equal parts.

        A polynomial stays in the convex hull of its Bernstein coefficients.
        """
        hulls = np.abs(self._terms() @ _to_bernstein())
        return np.asarray(hulls.reshape(*hulls.shape[:2], _PARTS, TERMS).max(axis=-1))

    def float32_error(self) -> Floats:
        """For each robot, the most by which Horner's rule in float32 can miss a value.

        Term k is rounded once when it is stored, at most twice if it is of a derivative, and
        2k + 1 times on its way through the rule. One rounding more covers their products.
        """
        roundings = np.array([np.abs(self._terms().real), np.abs(self._terms().imag)])
        return np.asarray(_FLOAT32 * np.hypot(*roundings @ (2 * POWERS + 5)).max(axis=-1))

    def chord_times(self, errors: Floats) -> list[Floats]:
        """For each robot, times between which straight steps stray by at most its error.

        A chord of duration h strays by at most h^2 / 8 times the largest acceleration.
        """
        parts = self.durations[..., None] / _PARTS
        accelerations = self.derivative().derivative().peaks()
        steps = np.ceil(parts * np.sqrt(accelerations / (8 * errors[:, None, None]))).clip(1)
        times = []
        for knots, counts in zip(self.knots, steps, strict=True):
            borders = np.append(0, counts.cumsum())
            pieces = np.interp(np.arange(borders[-1] + 1), borders, np.arange(len(borders)))
            times.append(np.interp(pieces / _PARTS, np.arange(len(knots)), knots))
        return times

    def _terms(self) -> Values:
        """The value of each term at the end of its piece."""
        return np.asarray(self.coefficients * self.durations[..., None] ** POWERS)


def piece_at(knots: Floats, robots: Indices | int, times: Floats) -> Indices:
    """The piece that each of these robots is on at its time."""
    count, stride = knots.shape[1], 2 * knots[0, -1]
    in_a_row = (knots + stride * np.arange(len(knots))[:, None]).ravel()
    found = np.searchsorted(in_a_row, times + stride * robots, side="right") - 1
    return np.asarray((found - count * robots).clip(0, count - 2))


def through_states(knots: Floats, states: Values) -> Curves:
    """The curves with the given value and first three derivatives [robots, knots, 4]."""
    ends = np.concatenate([states[:, :-1], states[:, 1:]], axis=-1)
    ends[..., 4] -= ends[..., 0]  # from the piece's own start, so that no digits cancel
    ends[..., 0] = 0
    durations = np.diff(knots)[..., None]
    coefficients = (ends * durations ** (POWERS % 4)) @ _hermite().T / durations**POWERS
    coefficients[..., 0] = states[:, :-1, 0]
    return Curves(knots, coefficients)


def state_weights(
    knots: Floats, robots: Indices, times: Floats, order: int
) -> tuple[Indices, Floats]:
    """A derivative of `through_states` is a weighted sum of eight states in a row.

    Returns the place of the first of them in the flattened states, and the weights [times, 8].
    """
    pieces = piece_at(knots, robots, times)
    durations = np.diff(knots)[robots, pieces, None]
    shares = (times - knots[robots, pieces])[:, None] / durations
    weights = _monomials(shares, order) @ _hermite() * durations ** (POWERS % 4 - order)
    return 4 * (robots * knots.shape[1] + pieces), weights


def _monomials(at: Floats, order: int) -> Floats:
    """A derivative of each power, at a column of values."""
    factors = [math.perm(power, order) for power in range(TERMS)]
    return np.asarray(at ** (POWERS - order).clip(0) * factors)


@cache
def _hermite() -> Floats:
    """Turns the four states at 0 and the four at 1 into coefficients, each a multiple of 1/6."""
    states = [_monomials(np.array([end]), order) for end in (0.0, 1.0) for order in range(4)]
    return np.asarray((6 * np.linalg.inv(states)).round() / 6)


@cache
def _to_bernstein() -> Floats:
    """Turns coefficients on [0, 1] into the Bernstein coefficients of each part."""
    starts = np.arange(_PARTS)[:, None] / _PARTS
    taylor = [_monomials(starts, k) / (math.factorial(k) * _PARTS**k) for k in range(TERMS)]
    hull = [[math.comb(j, k) / math.comb(TERMS - 1, k) for k in range(TERMS)] for j in POWERS]
    return np.asarray(np.einsum("kpi,jk->ipj", taylor, hull).reshape(TERMS, -1))
