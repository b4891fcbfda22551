"""Distances between points and segments."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.runtime.jit import inline

Points = NDArray[np.complex128]
Indices = NDArray[np.int64]
Records = NDArray[Any]
Record = Any  # one element of a structured array; compiled code reads its fields as attributes


def record_type(**fields: str) -> np.dtype[Any]:
    """An aligned structured type whose fields are attributes in Python too."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


@inline
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@inline
def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@inline
def norm(a: complex) -> float:
    """The same as `abs`, which is several times slower because it guards against overflow."""
    return math.sqrt(dot(a, a))


@inline
def nearest_share(point: complex, a: complex, b: complex) -> float:
    """How far along the segment from `a` to `b`, from 0 to 1, it comes nearest to `point`."""
    return min(max(dot(point - a, b - a) / max(dot(b - a, b - a), 1e-300), 0.0), 1.0)


@inline
def offset_from(point: complex, a: complex, b: complex) -> complex:
    """The shortest vector from the segment to `point`."""
    return point - a - (b - a) * nearest_share(point, a, b)


@inline
def closest_approach(before: complex, after: complex) -> complex:
    """The shortest value of a vector that changes steadily from `before` to `after`."""
    return -offset_from(0j, before, after)


@inline
def segments_cross(a: complex, b: complex, c: complex, d: complex) -> bool:
    """Whether each segment has its ends strictly on both sides of the other."""
    return (
        cross(b - a, c - a) * cross(b - a, d - a) < 0.0
        and cross(d - c, a - c) * cross(d - c, b - c) < 0.0
        # For segments on one line the signs above are rounding noise, but their ranges are apart.
        and max(dot(c - a, b - a), dot(d - a, b - a)) > 0.0
        and min(dot(c - b, b - a), dot(d - b, b - a)) < 0.0
    )


@inline
def _shorter(a: complex, b: complex) -> complex:
    return a if dot(a, a) <= dot(b, b) else b


@inline
def segment_offset(a: complex, b: complex, c: complex, d: complex) -> complex:
    """The shortest vector from the segment `c`-`d` to the segment `a`-`b`."""
    if segments_cross(a, b, c, d):
        return 0j
    return _shorter(
        _shorter(offset_from(a, c, d), offset_from(b, c, d)),
        -_shorter(offset_from(c, a, b), offset_from(d, a, b)),
    )


@inline
def crosses_ray(a: complex, b: complex, origin: complex) -> bool:
    """Whether the segment crosses the ray from `origin` along +x. A shared end counts once."""
    if (a.imag > origin.imag) == (b.imag > origin.imag):
        return False
    return (cross(b - a, origin - a) > 0.0) == (b.imag > a.imag)
