"""The noise schedule: a quiet one, since the first guess is already free of contact."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tfdp_ros.diffusion.engine import Steps
from tfdp_ros.diffusion.scores import Level
from tfdp_ros.runtime.hashing import scramble

TUNE: dict = dict(
    per=12,
    rate=0.5,
    temp=1e-3,
    s0=0.3,
    s1=0.06,
    k0=0.4,
    k1=0.01,
    b0=0.15,
    b1=0.03,
    speed=0.3,
    mom=0.5,
    l0=0.6,
    l1=0.2,
    hold=0.5,
)


class Round(NamedTuple):
    """Steps that share one measurement of the contacts."""

    steps: Steps
    leash: float  # radii by which a waypoint may move


@lru_cache(maxsize=16)
def anneal(count: int, seed: int, draw: int) -> list[Round]:
    """`count` Langevin steps, in rounds."""
    T = TUNE
    cooled = np.interp(np.linspace(0, 1, count), [T["hold"], 1], [0, 1])

    def falling(first: float, last: float) -> np.ndarray:
        return first * (last / first) ** cooled

    level = Level(
        sigma=falling(T["s0"], T["s1"]),
        jitter=np.sqrt(2 * T["rate"] * falling(T["temp"], 1e-4)),
        kinetic=falling(T["k0"], T["k1"]),
        bending=falling(T["b0"], T["b1"]),
        speed=T["speed"],
        rate=T["rate"],
        momentum=T["mom"],
    )
    levels = np.column_stack(np.broadcast_arrays(*level)).astype(np.float32)
    keys = scramble(scramble(scramble(seed) + draw) + np.arange(count))
    leashes, per = falling(T["l0"], T["l1"]).tolist(), T["per"]
    return [
        Round(Steps(levels[first : first + per], keys[first : first + per]), leashes[first])
        for first in range(0, count, per)
    ]
