"""Turn what a caller passed into plain floats and arrays, or say what is wrong with it."""

import math
import reprlib
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model.errors import InvalidInput

Floats = NDArray[np.float64]

LARGEST = 1e8  # beyond this, float64 is too coarse for the certificate's micrometre
SMALLEST = 1e-5  # for lengths, speeds and times that have to be positive
_PLAIN = (float, int)  # asking whether any other type is a real number takes ten times as long


def number(what: str, value: Any) -> float:
    """A finite real number, as a float."""
    if type(value) in _PLAIN and -LARGEST <= value <= LARGEST:
        return float(value)
    if isinstance(value, bool) or not isinstance(value, Real):
        raise InvalidInput(f"{what} must be a number, not {reprlib.repr(value)}")
    size: Any = abs(value)
    if not size <= LARGEST:
        wanted = f"within ±{LARGEST:g}" if size < math.inf else "finite"
        raise InvalidInput(f"{what} must be {wanted}, not {reprlib.repr(value)}")
    return float(value)


def at_least(what: str, value: Any, least: float) -> float:
    """A finite number that is no smaller than `least`."""
    result = number(what, value)
    if result < least:
        wanted = "positive" if result <= 0 < least else f"at least {least:g}"
        raise InvalidInput(f"{what} must be {wanted}, not {result:g}")
    return result


def positive(what: str, value: Any) -> float:
    """A finite number that is safely above zero."""
    if type(value) is float and SMALLEST <= value <= LARGEST:
        return value
    return at_least(what, value, SMALLEST)


def numbers(what: str, values: Any, *lengths: int) -> tuple[float, ...]:
    """A list of finite numbers that has one of the given lengths."""
    listed = values.tolist() if isinstance(values, np.ndarray) else values
    if not isinstance(listed, (list, tuple)) or len(listed) not in lengths:
        count = " or ".join(map(str, lengths))
        raise InvalidInput(f"{what} must be a list of {count} numbers, not {reprlib.repr(values)}")
    for value in listed:
        if type(value) is not float or not -LARGEST <= value <= LARGEST:
            return tuple([number(what, each) for each in listed])
    return tuple(listed)


def array(what: str, values: Any, *columns: int) -> Floats:
    """A read-only copy of finite numbers, shaped [rows] or [rows, one of `columns`]."""
    try:
        given = np.asarray(values)
    except ValueError:  # ragged
        given = np.asarray(None)
    shaped = given.ndim == 2 and given.shape[1] in columns if columns else given.ndim == 1
    if given.dtype.kind not in "fiu" or not shaped:
        wanted = f"rows of {' or '.join(map(str, columns))} numbers" if columns else "numbers"
        raise InvalidInput(f"{what} must be a list of {wanted}, not {reprlib.repr(values)}")
    result = np.array(given, dtype=np.float64, order="C")
    if not (np.abs(result) <= LARGEST).all():
        raise InvalidInput(f"{what} must be finite and within ±{LARGEST:g}")
    result.flags.writeable = False
    return result


def timed_points(what: str, times: Any, positions: Any) -> tuple[Floats, Floats]:
    """Times that rise strictly from 0, with one position for each."""
    clock, points = array(f"times of {what}", times), array(f"positions of {what}", positions, 2)
    if len(clock) != len(points):
        raise InvalidInput(f"{what} has {len(clock)} times but {len(points)} positions")
    if not len(clock) or clock[0] != 0 or (np.diff(clock) <= 0).any():
        raise InvalidInput(f"times of {what} must rise strictly from 0")
    return clock, points


def settle(instance: object, **fields: Any) -> None:
    """Store checked values on a frozen dataclass, from its `__post_init__`."""
    instance.__dict__.update(fields)
