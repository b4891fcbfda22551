"""Test the PyTorch engine against the Numba one, time both, and find where a GPU starts to win."""

import math
from functools import partial

import numpy as np

from tfdp_ros.bench.floors import yard
from tfdp_ros.bench.report import median_seconds, milliseconds, print_table
from tfdp_ros.diffusion.annealing import anneal
from tfdp_ros.diffusion.chain import Chain, sample_chain
from tfdp_ros.diffusion.devices import named_engine
from tfdp_ros.diffusion.engine import Batch, Engine, Steps
from tfdp_ros.diffusion.numba_engine import NUMBA
from tfdp_ros.diffusion.sampler import batch_of, denoise
from tfdp_ros.diffusion.window import SLAB, Window
from tfdp_ros.model import DeviceUnavailable, Options, TfdpError
from tfdp_ros.planner import warm_up
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.search.first_guess import first_guess
from tfdp_ros.world.field import Field
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.walls import Walls

_ROBOTS, _WAYPOINTS, _STEPS = 300, 256, 250  # the paper's largest case
_AGREEMENT = 1e-4  # of a radius


def run(is_quick: bool) -> None:
    warm_up()
    engine, card = _pytorch()
    print(f"PyTorch runs on {card}")
    chain, walls, field = _scene(20 if is_quick else _ROBOTS, _WAYPOINTS)
    batch = batch_of(chain, Window(0, (chain.duration // SLAB + 1) * SLAB, 0.5), walls, field)[1]
    rounds = anneal(12 if is_quick else _STEPS, 0, 0)
    steps = Steps(*map(np.concatenate, zip(*(each.steps for each in rounds), strict=True)))
    error = _disagreement(engine, batch, rounds[0].steps) / float(chain.reaches.max())
    if not error < _AGREEMENT:
        raise TfdpError(f"{engine.name} and numba disagree by {error:.2g} radii")
    count, contacts = len(batch.keys), len(batch.obstacles) + len(batch.pairs)
    print(f"The engines agree to {error:.1g} radii, step by step and over a round.\n")
    print(f"{len(steps.keys)} steps of one draw, on {count:,} waypoints with {contacts:,} contacts")
    rows = []
    for each in (NUMBA, engine):
        seconds = median_seconds(lambda each=each: each.run(batch, steps, _at_rest(batch)), 3)  # type: ignore[misc]
        rows.append(
            [each.name, milliseconds(seconds), f"{1e9 * seconds / count / len(steps.keys):.1f} ns"]
        )
    print_table(["Engine (numba: one core)", "Time", "Per waypoint and step"], rows)
    _find_threshold(engine, (20,) if is_quick else (100, 300, 1_000, 3_000))


def _pytorch() -> tuple[Engine, str]:
    try:
        engine = named_engine("cuda")
    except DeviceUnavailable:
        return named_engine("torch-cpu"), "the CPU, since there is no GPU"
    import torch

    return engine, torch.cuda.get_device_name()


def _scene(robots: int, waypoints: int = 0) -> tuple[Chain, Walls, Field]:
    """A first guess as a chain, with about so many waypoints a robot unless that is 0."""
    fleet = Fleet.of(yard(1, robots))
    guess = first_guess(fleet, 0, 0, Budget(math.inf))
    tracks, trips = guess.tracks, guess.tracks.times[guess.tracks.first[1:] - 1]
    parts = max(1, round(waypoints / trips.mean()))
    tracks = tracks._replace(times=tracks.times * parts)
    return (
        sample_chain(fleet.slim_bodies, tracks, guess.tick / parts),
        fleet.world.walls,
        guess.field,
    )


def _at_rest(batch: Batch) -> np.ndarray:
    return np.zeros((2, 2, len(batch.keys)), np.float32)


def _disagreement(engine: Engine, batch: Batch, steps: Steps) -> float:
    """One step at a time from the same state, then all in one run, which a GPU replays."""
    moves, errors = _at_rest(batch), []
    for index in range(len(steps.keys)):
        step = Steps(steps.levels[index : index + 1], steps.keys[index : index + 1])
        theirs, moves = engine.run(batch, step, moves.copy()), NUMBA.run(batch, step, moves).copy()
        errors.append(abs(theirs - moves).max())
    return float(np.max([*errors, abs(engine.run(batch, steps, _at_rest(batch)) - moves).max()]))


def _find_threshold(engine: Engine, fleets: tuple[int, ...]) -> None:
    rounds, rows, threshold = anneal(Options().denoise_steps, 0, 0), [], None

    def denoise_copy(chain: Chain, walls: Walls, field: Field, engine: Engine) -> None:
        copy = chain._replace(points=chain.points.copy())
        denoise(copy, walls, field, engine, rounds, Budget(math.inf))

    for robots in fleets:
        scene = _scene(robots)
        waypoints = len(scene[0].points)
        ours, theirs = (
            median_seconds(partial(denoise_copy, *scene, each), 3) for each in (NUMBA, engine)
        )
        threshold = (threshold or waypoints) if theirs < ours else None
        rows.append([f"{waypoints:,}", milliseconds(ours), milliseconds(theirs)])
    print("\nAll of denoising with the default settings, contacts included")
    print_table(["Waypoints", "numba", engine.name], rows)
    if threshold is None:
        print(f"\n{engine.name} does not win at these sizes; use device cpu")
    else:
        print(
            f"\n{engine.name} wins from {threshold:,} waypoints; set gpu_threshold to {threshold}"
        )
