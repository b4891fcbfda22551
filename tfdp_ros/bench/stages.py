"""What each stage of the pipeline adds to a plan."""

import math

import numpy as np

from tfdp_ros.bench import GENERATORS
from tfdp_ros.bench.quality import Quality, quality_of
from tfdp_ros.bench.report import print_table
from tfdp_ros.model import Problem
from tfdp_ros.motion.trajectories import trajectories_of
from tfdp_ros.planner import plan
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.search.first_guess import first_guess
from tfdp_ros.world.fleet import Fleet


def run(is_quick: bool) -> None:
    seeds, limit = range(1 if is_quick else 5), 0.2 if is_quick else 1.0
    print(
        f"Length / summed arrivals, over those of the first guess / roughness; {len(seeds)} seeds"
    )
    header = "Map", "First guess", "Retimed", "Denoised and retimed", f"Refined for {limit:g} s"
    rows = (
        [name, *_cells(np.array([_stages(generate(seed), limit) for seed in seeds]))]
        for name, generate in GENERATORS.items()
    )
    print_table(header, rows)


def _stages(problem: Problem, limit: float) -> list[Quality]:
    plans = (
        plan(problem, denoise_steps=0),
        plan(problem),
        plan(problem, refine=True, time_limit=limit),
    )
    fleet = Fleet.of(problem)
    guess = first_guess(fleet, 0, 0, Budget(math.inf))
    tracks = guess.tracks._replace(times=guess.tracks.times * guess.tick)
    guessed = trajectories_of(fleet, tracks, np.zeros(len(tracks.times)))
    unknown = Quality(math.nan, math.nan, math.nan)
    later = [quality_of(problem, each.trajectories) if each.solved else unknown for each in plans]
    return [quality_of(problem, guessed), *later]


def _cells(figures: np.ndarray) -> list[str]:
    """From [seeds, stages, fields of Quality]."""
    figures[..., :2] /= figures[:, :1, :2].copy()
    return ["{:.3f} / {:.3f} / {:.4f}".format(*stage) for stage in figures.mean(0)]
