"""The noise schedule: a quiet one, since the first guess is already free of contact."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.diffusion.engine import Singles, Steps
from tfdp_ros.diffusion.scores import Level
from tfdp_ros.runtime.hashing import scramble

_STEPS_PER_ROUND = 12
_HELD = 0.35  # the share of the steps for which the settings keep their first values
_RATE, _MOMENTUM, _SPEED = 0.6, 0.75, 0.3


class _Settings(NamedTuple):
    """Those that fall geometrically from the first step to the last. Lengths are in radii."""

    sigma: float
    temperature: float
    kinetic: float
    bending: float
    leash: float


_FIRST = _Settings(0.5, 3e-4, 0.45, 0.12, 0.8)
_TAUT = _Settings(0.05, 1e-4, 0.03, 0.08, 0.3)
_ROUNDED = _Settings(0.08, 1e-5, 0.0005, 0.25, 0.4)


class Round(NamedTuple):
    """Steps that share one measurement of the contacts."""

    steps: Steps
    leash: float  # radii by which a waypoint may move


def anneal(count: int, seed: int, draw: int) -> list[Round]:
    """`count` Langevin steps, in rounds. Even draws end taut, and odd ones with wider corners."""
    levels, leashes = _cooling(count, _ROUNDED if draw % 2 else _TAUT)
    keys = step_keys(count, seed, draw)
    spans = [slice(first, first + _STEPS_PER_ROUND) for first in range(0, count, _STEPS_PER_ROUND)]
    return [Round(Steps(levels[span], keys[span]), leashes[span.start]) for span in spans]


def step_keys(count: int, seed: int, draw: int) -> NDArray[np.int64]:
    """What the noise of each step is made from."""
    return np.arange(count) * 0x9E3779B1 + scramble(scramble(seed) + draw)


@lru_cache(maxsize=8)
def _cooling(count: int, last: _Settings) -> tuple[Singles, list[float]]:
    cooled = np.interp(np.linspace(0, 1, count), [_HELD, 1], [0, 1])[:, None]
    sigma, temperature, kinetic, bending, leash = (_FIRST * np.divide(last, _FIRST) ** cooled).T
    jitter = np.sqrt(2 * _RATE * temperature)
    level = Level(sigma, jitter, kinetic, bending, _SPEED, _RATE, _MOMENTUM)
    return np.column_stack(np.broadcast_arrays(*level)).astype(np.float32), leash.tolist()
