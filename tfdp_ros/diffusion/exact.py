"""The exact scores that psi stands in for, in NumPy and SciPy: the paper's A.2 to A.4.

Each is the gradient of the log of the chance that a point is free after Gaussian noise of `sigma`.
Points and results are [..., 2]. The signs of A.3 and A.4 are corrected, and A.2 includes the rings
that are wholly free. No quotient underflows, however deep a point is in an obstacle, but for
a box the relative rounding error grows as 1e-16 (depth / sigma)^2.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import i0e, i1e, log_ndtr, roots_legendre

from tfdp_ros.model import InvalidInput, checks
from tfdp_ros.model.checks import Floats

_NODES, _WEIGHTS = roots_legendre(64)
_TAIL = 9.0  # sigmas, beyond which a Gaussian is lost in rounding


def outside_disc_score(points: ArrayLike, center: ArrayLike, radius: float, sigma: float) -> Floats:
    """`radius` is the obstacle's and the robot's together."""
    sigma, offsets = checks.positive("sigma", sigma), _offsets(points, center)
    rim, distances = checks.positive("radius", radius) / sigma, np.linalg.norm(offsets, axis=-1)
    away = distances[..., None] / sigma
    # The free mass is an integral over rings from the rim outwards. Both it and its slope are
    # taken over exp(-depth^2 / 2), which is what would underflow.
    depth, clear = (rim - away).clip(min=0), (away - rim).clip(min=0)
    low, high = -clear.clip(max=_TAIL), _TAIL**2 / (np.hypot(depth, _TAIL) + depth)
    beyond = low + (high - low) * (_NODES + 1) / 2
    rings = np.maximum(away, rim) + beyond
    density = rings * i0e(away * rings) * np.exp(-beyond * (depth + beyond / 2))
    mass = (density * _WEIGHTS * (high - low) / 2).sum(-1, keepdims=True)
    slope = rim * i1e(away * rim) * np.exp(-(clear**2) / 2) / sigma
    return np.asarray(slope / mass * offsets / distances[..., None].clip(min=1e-300))


def inside_box_score(points: ArrayLike, center: ArrayLike, size: ArrayLike, sigma: float) -> Floats:
    """For a point that has to stay in an upright rectangle with these full side lengths."""
    outwards, log_within, _, log_slope = _slabs(points, center, size, sigma)
    return np.asarray(-outwards * np.exp(log_slope - log_within))


def outside_box_score(
    points: ArrayLike, center: ArrayLike, size: ArrayLike, sigma: float
) -> Floats:
    """For a point that has to stay out of one."""
    outwards, log_within, log_beyond, log_slope = _slabs(points, center, size, sigma)
    # Free is beyond along x, or else within along x and beyond along y.
    log_free = np.logaddexp(log_beyond[..., :1], log_within[..., :1] + log_beyond[..., 1:])
    return np.asarray(outwards * np.exp(log_slope + log_within[..., ::-1] - log_free))


def _slabs(
    points: ArrayLike, center: ArrayLike, size: ArrayLike, sigma: float
) -> tuple[Floats, Floats, Floats, Floats]:
    """Along each axis: a signed factor of the slope, then the logs of the mass between the two
    sides, of the mass beyond them, and of the rest of the slope."""
    sigma, offsets = checks.positive("sigma", sigma), _offsets(points, center)
    sides = [checks.positive("size", side) for side in checks.numbers("size", size, 2)]
    half, away = np.array(sides) / (2 * sigma), abs(offsets) / sigma
    near, far = log_ndtr(half - away), log_ndtr(-half - away)
    return (
        np.sign(offsets) * -np.expm1(-2 * half * away),
        near + np.log(-np.expm1(far - near)),
        np.logaddexp(log_ndtr(away - half), far),
        -((half - away) ** 2) / 2 - math.log(sigma * math.sqrt(math.tau)),
    )


def _offsets(points: ArrayLike, center: ArrayLike) -> Floats:
    given = np.asarray(points)
    if given.shape[-1:] != (2,):
        raise InvalidInput(f"points must be [..., 2], not {list(given.shape)}")
    rows = checks.array("points", given.reshape(-1, 2), 2)
    return np.asarray(rows.reshape(given.shape) - checks.numbers("center", center, 2))
