"""Denoise a chain in rounds: measure contacts, take Langevin steps, and accept what is clear."""

import logging

import numpy as np

from tfdp_ros.diffusion.annealing import Round
from tfdp_ros.diffusion.chain import Chain
from tfdp_ros.diffusion.contacts import make_batch
from tfdp_ros.diffusion.engine import Batch, Engine, EngineFull
from tfdp_ros.diffusion.numba_engine import NUMBA
from tfdp_ros.diffusion.repair import accept
from tfdp_ros.diffusion.window import SLAB, Window, borders
from tfdp_ros.runtime.budget import Budget, OutOfTime
from tfdp_ros.world.field import Field
from tfdp_ros.world.geometry import Indices
from tfdp_ros.world.tracks import encounters
from tfdp_ros.world.walls import Walls

_SETTLED = 0.02  # radii; the longest move in a round after which the hot ones are skipped
_log = logging.getLogger(__name__)


def denoise(
    chain: Chain, walls: Walls, field: Field, engine: Engine, rounds: list[Round], budget: Budget
) -> Engine:
    """Smooth a chain in place, and return the engine that did so.

    The chain is free of contact after every round, so this simply stops if time runs out.
    """

    def run(first: int, stop: int, ticks: list[int], current: Round) -> float:
        longest = 0.0
        for number in range(first, stop):
            window = Window(ticks[number], ticks[number + 1], current.leash)
            offsets, batch = batch_of(chain, window, walls, field)
            moves = engine.run(batch, current.steps, np.zeros((2, 2, len(batch.keys)), np.float32))
            longest = max(longest, accept(chain, window, offsets, batch, moves[0]))
        return longest

    has_settled = False
    for index, current in enumerate(rounds):
        if has_settled and index < len(rounds) - 2:  # the last ones take out the noise
            continue
        ticks = borders(chain, engine.window, index * 0.618 % 1.0)
        cost = len(chain.points) * (200 + 8 * len(current.steps.keys)) / (len(ticks) - 1)
        try:
            has_settled = max(budget.spread(run, len(ticks) - 1, cost, ticks, current)) < _SETTLED
        except OutOfTime:
            break
        except EngineFull as error:
            _log.warning("%s; denoising on the CPU instead", error)
            return denoise(chain, walls, field, NUMBA, rounds[index:], budget)
    return engine


def batch_of(chain: Chain, window: Window, walls: Walls, field: Field) -> tuple[Indices, Batch]:
    """A window as the engines take it, and where each robot's waypoints are in it."""
    reaches = chain.reaches * (1.0 + 1.01 * window.leash)
    slabs = window.begin // SLAB, window.end // SLAB
    near = encounters(chain.tracks, reaches, chain.has_free_steps, float(SLAB), *slabs)
    made = make_batch(chain, window, walls, field, near)
    return made[0], Batch(*made[1:])
