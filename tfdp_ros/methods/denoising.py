"""The paper's loop: a fixed number of steps on one horizon, with no check and no repair."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tfdp_ros.diffusion.annealing import step_keys
from tfdp_ros.methods.horizon import Horizon
from tfdp_ros.methods.langevin import Push, langevin_step
from tfdp_ros.methods.mppi import LONGEST_SAMPLE, Sampling, mppi_step
from tfdp_ros.methods.recipe import Recipe
from tfdp_ros.methods.surroundings import Surveyor
from tfdp_ros.model import Options
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.world.fleet import Fleet

_WAYPOINT_COST = 60  # nanoseconds for each look at its surroundings


def denoise(
    fleet: Fleet, horizon: Horizon, options: Options, recipe: Recipe, budget: Budget
) -> Iterator[Horizon]:
    """The horizon as it is given, and after each step."""
    yield horizon
    surveyor = Surveyor(fleet, horizon, recipe.guards_steps)
    points, world = horizon.points, fleet.world
    looks = recipe.mppi_samples if options.method == "mppi" else 1
    cost = _WAYPOINT_COST * points.shape[1] * looks
    far, keys = 2 * abs(world.high), step_keys(recipe.steps, options.seed, 0).tolist()
    for level, key in zip(recipe.levels(), keys, strict=True):
        step, settings, reach = _step_of(options.method, recipe, level.sigma)
        scene, points = surveyor.scene(points, reach), points.copy()
        budget.spread(step, len(points), cost, scene, level, key, settings, points)
        coordinates = points.view(np.float64)
        if abs(coordinates).max() > far:  # too large a rate diverges
            coordinates.clip(-far, far, out=coordinates)
        yield Horizon(points, horizon.tick)


def _step_of(method: str, recipe: Recipe, sigma: float) -> tuple[Callable[..., None], Any, float]:
    """The kernel, its settings, and the gap in radii from which it ignores another robot."""
    if method == "mppi":
        sampling = Sampling(recipe.mppi_samples, recipe.mppi_softness)
        return mppi_step, sampling, sigma * (1 + LONGEST_SAMPLE)
    reach = recipe.sdf_band if method == "sdf" else sigma
    return langevin_step, Push(reach, method == "sdf", recipe.sdf_scale), reach
