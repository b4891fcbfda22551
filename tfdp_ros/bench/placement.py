"""Place obstacles and tasks at random.

Draws come from `RandomState`, whose stream NumPy has frozen: a seed gives the same problem on
every version. Shapes here are circles and boxes that are not turned.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike, NDArray

from tfdp_ros.model import Box, Circle, InvalidInput
from tfdp_ros.model.checks import Floats

Shape = Circle | Box
Mask = NDArray[np.bool_]
GoalRule = Callable[[Floats, Floats], Mask]  # start [2], spots [n, 2] -> which may be its goal

ROUNDING = 1e-9  # lets a length that is right on a limit pass, however it was rounded
_TRIES = 2000  # positions offered to one obstacle


def block(xmin: float, ymin: float, xmax: float, ymax: float) -> Box:
    """The box with these sides."""
    x, y, width, height = tidy([(xmin + xmax) / 2, (ymin + ymax) / 2, xmax - xmin, ymax - ymin])
    return Box((x, y), (width, height))


def tidy(lengths: ArrayLike) -> Floats:
    """Lengths without rounding noise or negative zeros, so that saved files read well."""
    return np.asarray(np.asarray(lengths).round(6) + 0.0, dtype=np.float64)


def clearance(points: Floats, shapes: Sequence[Shape], half_size: ArrayLike = 0.0) -> Floats:
    """The gap to the nearest shape from each of `points` [n, 2], or from a box around each."""
    nearest = np.full(len(points), np.inf)
    for shape in shapes:
        core, rim = _core_and_rim(shape)
        apart = np.maximum(np.abs(points - shape.center) - core - np.asarray(half_size), 0)
        nearest = np.minimum(nearest, np.hypot(*apart.T) - rim)
    return nearest


def scatter(
    rng: RandomState,
    shapes: Sequence[Shape],
    bounds: Sequence[float],
    gap: float,
    spacing: float = 0.0,
) -> tuple[Shape, ...]:
    """Move shapes to random places, `gap` from each other and the walls, centres `spacing` apart.

    The shapes are convex, so a robot no wider than `gap` can reach every place where it fits.
    """
    placed: list[Shape] = []
    # The largest go first, while there is most room.
    for shape in sorted(shapes, key=lambda each: -_reach(each).sum()):
        core, rim = _core_and_rim(shape)
        inset = _reach(shape) + gap
        low, high = np.add(bounds[:2], inset), np.subtract(bounds[2:], inset)
        offers = tidy(rng.uniform(low, high, (_TRIES, 2)).round(2))
        fits = clearance(offers, placed, core) >= rim + gap - ROUNDING
        for other in placed:
            fits &= np.hypot(*(offers - other.center).T) >= spacing - ROUNDING
        if not fits.any():
            raise InvalidInput(f"only {len(placed)} of {len(shapes)} obstacles fit; try a new seed")
        placed.append(replace(shape, center=tuple(offers[fits.argmax()])))
    return tuple(placed)


def cell_centers(bounds: Sequence[float], pitch: float) -> Floats:
    """The centres [rows, columns, 2] of the square cells that tile `bounds`."""
    xs, ys = (np.arange(bounds[axis] + pitch / 2, bounds[axis + 2], pitch) for axis in (0, 1))
    return tidy(np.stack(np.meshgrid(xs, ys), axis=-1))


def free_spots(
    bounds: Sequence[float], shapes: Sequence[Shape], pitch: float, radius: float
) -> Floats:
    """The cell centres [n, 2] where a robot fits. `pitch` is at least its diameter."""
    centers = cell_centers(bounds, pitch).reshape(-1, 2)
    return centers[clearance(centers, shapes) >= radius - ROUNDING]


def trip_between(shortest: float, longest: float = np.inf) -> GoalRule:
    """Goals at a straight-line distance in this range."""

    def allowed(start: Floats, spots: Floats) -> Mask:
        distance = np.hypot(*(spots - start).T)
        return (distance >= shortest - ROUNDING) & (distance <= longest + ROUNDING)

    return allowed


def draw_tasks(
    rng: RandomState, spots: Floats, count: int, *rules: GoalRule
) -> tuple[Floats, Floats]:
    """Starts and goals [count, 2] that keep every rule. No two starts or goals share a spot."""
    if count < 1:
        raise InvalidInput(f"a problem needs at least 1 robot, not {count}")
    vacant = np.ones(len(spots), dtype=np.bool_)
    starts, goals = [], []
    for start in rng.permutation(len(spots)):
        allowed = np.logical_and.reduce([vacant, *(rule(spots[start], spots) for rule in rules)])
        if allowed.any():
            starts.append(start)
            goals.append(rng.choice(np.flatnonzero(allowed)))
            vacant[goals[-1]] = False
            if len(starts) == count:
                return spots[starts], spots[goals]
    raise InvalidInput(f"this map has room for {len(starts)} robots, not {count}")


def _core_and_rim(shape: Shape) -> tuple[Floats, float]:
    """Either shape is a box with half-sides `core`, grown all round by `rim`."""
    if isinstance(shape, Circle):
        return np.zeros(2), shape.radius
    return np.array(shape.size) / 2, 0.0


def _reach(shape: Shape) -> Floats:
    core, rim = _core_and_rim(shape)
    return core + rim
