"""From a first guess to samples that are ready for the certificate: denoise, retime, finish."""

import math
from typing import NamedTuple

from tfdp_ros.diffusion.annealing import anneal
from tfdp_ros.diffusion.chain import Chain, sample_chain
from tfdp_ros.diffusion.devices import choose_engine
from tfdp_ros.diffusion.sampler import denoise
from tfdp_ros.model import Options, Status
from tfdp_ros.model.checks import LARGEST, Floats
from tfdp_ros.model.plan import LONGEST_SPAN
from tfdp_ros.motion.drive import drive
from tfdp_ros.motion.retime import retime
from tfdp_ros.motion.trajectories import Timed, finish
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.search.guess import Guess, continued
from tfdp_ros.search.refusal import NoPlan
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.tracks import Tracks

_FINEST = 4  # parts into which a step is cut for robots that must not be jolted
_LEEWAY, _HASTY_LEEWAY = 10.0, 3.0  # ticks; more eases waits better, but takes longer in a crowd
_HASTY_FROM = 50  # robots, in a first plan


class Draft(NamedTuple):
    """A plan that has not been certified yet, in the world's frame."""

    tracks: Tracks
    headings: Floats
    engine: str  # empty if nothing denoised it


def polish(
    fleet: Fleet, guess: Guess, options: Options, draw: int, budget: Budget, grace: float = 0.0
) -> Draft | None:
    """None if the robots cannot drive the paths within their acceleration limits.

    If time runs out, denoising stops where it is, and the rest has `grace` more seconds.
    """
    chain, world = sample_chain(fleet.slim_bodies, guess.tracks, guess.tick), fleet.world
    if (seconds := chain.duration * chain.tick) > LARGEST:
        too_long = f"the plan would last {seconds:.3g} s; the limit is {LARGEST:g} s"
        raise NoPlan(Status.INVALID_REQUEST, [too_long])
    engine = choose_engine(options, len(chain.points), budget)
    rounds = anneal(options.denoise_steps, options.seed, draw)
    engine = denoise(chain, world.walls, guess.field, engine, rounds, budget)
    if is_limited := any(robot.max_accel for robot in fleet.problem.robots):
        chain = _finer(fleet, chain)
        rounds = anneal(2 * options.denoise_steps, options.seed, draw | 1)
        engine = denoise(chain, world.walls, guess.field, engine, rounds, budget)
    budget = budget.changed(grace)
    rounding = 4 * math.ulp(abs(world.frame.origin) + abs(world.high))
    is_hasty = draw == 0 and len(fleet.movers) >= _HASTY_FROM
    times = retime(chain, world, rounding, _HASTY_LEEWAY if is_hasty else _LEEWAY, budget)
    timed: Timed | None = Timed(chain.departure, chain.first[1:] - 2, times, chain.points)
    if is_limited:
        timed = drive(chain, times, world, rounding, budget)
    if timed is None:
        return None
    return Draft(*finish(fleet, timed, chain.tick), engine.name if rounds else "")


def _finer(fleet: Fleet, chain: Chain) -> Chain:
    parts = min(math.ceil(chain.tick / LONGEST_SPAN), _FINEST)
    tick, tracks = chain.tick / parts, chain.tracks._replace(times=chain.ticks * parts)
    return sample_chain(fleet.slim_bodies, continued(fleet.committed, tick, tracks), tick)
