"""Denoise a chain, then put back the stretches where that made contact."""

import numpy as np

from tfdp_ros.diffusion.annealing import anneal
from tfdp_ros.diffusion.chain import Chain, arrival_of
from tfdp_ros.diffusion.contacts import empty_contacts, measure
from tfdp_ros.diffusion.engine import PAD, Batch, Engine, Singles
from tfdp_ros.diffusion.scores import Level
from tfdp_ros.runtime.hashing import scramble
from tfdp_ros.model import Options
from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import kernel
from tfdp_ros.world.field import Field
from tfdp_ros.world.geometry import Points
from tfdp_ros.world.world import World

_RAMP = 0.2  # how much more of the denoised path each tick away from a fault keeps
STATS = {}


def denoise(
    guess: Chain, world: World, field: Field, engine: Engine, options: Options, budget: Budget
) -> Chain:
    """A smoother chain with the same ends, which is free of contact if `guess` is."""
    chain = guess._replace(points=guess.points.copy())
    batch = make_batch(chain)
    for steps in anneal(options.denoise_steps, options.seed):
        level = Level(*steps.levels[0].tolist())
        measure(batch.contacts, chain, world, field, level.leash + 0.5 * level.sigma, budget)
        moves = engine.run(batch, steps, np.zeros((2, *batch.strides.shape), np.float32), budget)
        _apply(chain, batch, moves[0])
    denoised, kept = chain.points.copy(), np.ones(len(chain.points))
    while True:
        measure(batch.contacts, chain, world, field, 0.0, budget)
        if not _put_back(chain, guess.points, denoised, kept, batch.contacts.depth):
            STATS["back"] = 1 - kept.mean()
            return chain


def make_batch(chain: Chain) -> Batch:
    """The chain as the engines take it, with no contacts measured yet."""
    padded = len(chain.points) + 2 * PAD
    singles = np.zeros((6, padded), np.float32)
    contacts = empty_contacts(len(chain.points))
    batch = Batch(singles[:2], *singles[2:], np.zeros(padded, np.int64), contacts)
    _describe(chain, batch)
    _apply(chain, batch, np.zeros_like(batch.strides))
    return batch


@kernel
def _describe(chain: Chain, batch: Batch) -> None:
    for robot in range(len(chain.bodies)):
        body, first, arrival = chain.bodies[robot], chain.first[robot], arrival_of(chain, robot)
        for waypoint in range(first, arrival + 2):
            index = waypoint + PAD
            batch.free[index] = chain.departure[robot] < waypoint < arrival
            batch.bends[index] = first < waypoint < arrival
            batch.radius[index], batch.limit[index] = body.radius, body.speed * chain.tick
            batch.keys[index] = scramble(scramble(robot) + waypoint - first)


@kernel
def _apply(chain: Chain, batch: Batch, moves: Singles) -> None:
    """Move the waypoints, and make that the batch's new point of departure."""
    for waypoint in range(len(chain.points)):
        index = waypoint + PAD
        chain.points[waypoint] += complex(moves[0, index], moves[1, index])
        stride = chain.points[waypoint] - chain.points[max(waypoint - 1, 0)]
        batch.strides[0, index - 1], batch.strides[1, index - 1] = stride.real, stride.imag


@kernel
def _put_back(chain: Chain, guess: Points, denoised: Points, kept: Floats, depth: Floats) -> bool:
    """Blend toward the guess round each step that overlaps. False if nothing had to change.

    `kept` is each waypoint's share of `denoised`. It only falls, so this ends at the guess at worst.
    """
    changed = False
    for robot in range(len(chain.bodies)):
        first, arrival = chain.first[robot], arrival_of(chain, robot)
        for step in range(first, arrival):
            share = max(kept[step], kept[step + 1])
            if depth[step] <= 0.0 or share == 0.0:
                continue
            changed, share, ramp = True, max(share - 0.34, 0.0), int(1.0 / _RAMP)
            for waypoint in range(max(step - ramp, first), min(step + 1 + ramp, arrival) + 1):
                away = max(step - waypoint, waypoint - step - 1)
                kept[waypoint] = min(kept[waypoint], share + _RAMP * away)
                change = denoised[waypoint] - guess[waypoint]
                chain.points[waypoint] = guess[waypoint] + change * kept[waypoint]
    return changed
