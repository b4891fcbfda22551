"""One step of MPPI on the annealed energy, whose slope the paper's scores are.

It uses no gradient. Each waypoint tries random moves of about sigma, and takes their mean,
weighted by the energy of each. Weighting whole trajectories would take far more samples.
"""

import math
from typing import NamedTuple

from tfdp_ros.diffusion.scores import Level, noise
from tfdp_ros.methods.surroundings import (
    Scene,
    Solid,
    neighbours_of,
    pair_depth,
    signed_distance,
    strides_round,
    wall_room,
)
from tfdp_ros.runtime.hashing import scramble
from tfdp_ros.runtime.jit import builder, inline, routine
from tfdp_ros.world.geometry import Points, dot, norm
from tfdp_ros.world.walls import solid_far_away

LONGEST_SAMPLE = 4.9  # sigmas; the noise is bounded


class Sampling(NamedTuple):
    samples: int
    softness: float  # the temperature of the weights, over sigma squared


@builder
def mppi_step(
    first: int, stop: int, scene: Scene, level: Level, key: int, sampling: Sampling, moved: Points
) -> None:
    """Write the next inner waypoints of these robots to `moved`."""
    solid = solid_far_away(scene.walls)
    for robot in range(first, stop):
        for waypoint in range(1, 0 if scene.bodies[robot].parked else moved.shape[1] - 1):
            move = _mean_move(scene, level, key, sampling, robot, waypoint, solid)
            moved[robot, waypoint] = scene.points[robot, waypoint] + move


@routine
def _mean_move(
    scene: Scene,
    level: Level,
    key: int,
    sampling: Sampling,
    robot: int,
    waypoint: int,
    solid: Solid,
) -> complex:
    sigma, own_key = level.sigma * scene.bodies[robot].radius, scramble(scramble(robot) + waypoint)
    coldness = 1.0 / (sampling.softness * sigma**2)
    least, weights, total = math.inf, 0.0, 0j
    for sample in range(sampling.samples):
        x, y = noise(scramble(own_key + sample), key)
        move = complex(x, y) * sigma
        cost = coldness * energy(scene, level, robot, waypoint, move, solid)
        if cost < least:  # weights are kept relative to the best, so that none overflows
            fading, least = math.exp(cost - least), cost
            weights, total = weights * fading + 1.0, total * fading + move
        else:
            weight = math.exp(least - cost)
            weights, total = weights + weight, total + move * weight
    return total * (1.0 / weights)


@inline
def energy(
    scene: Scene, level: Level, robot: int, waypoint: int, move: complex, solid: Solid
) -> float:
    """All the terms that change if one inner waypoint makes this move, times sigma squared."""
    body, point = scene.bodies[robot], scene.points[robot, waypoint] + move
    earlier, before, after, later = strides_round(scene, robot, waypoint)
    before, after, limit = before + move, after - move, body.speed * scene.tick
    total = 0.0
    for stride in (before, after):
        total += 0.5 * level.kinetic * dot(stride, stride)
        if dot(stride, stride) > limit**2:
            total += 0.5 * level.speed * (norm(stride) - limit) ** 2
    if level.bending > 0.0:
        bends = norm(after - before) ** 2 + (waypoint > 1) * norm(before - earlier) ** 2
        bends += (waypoint < scene.points.shape[1] - 2) * norm(later - after) ** 2
        total += 0.5 * level.bending * bends

    needed, sigma = wall_room(scene, robot, waypoint), level.sigma * body.radius
    probe = scene.probes[robot, waypoint]
    distance = signed_distance(scene.walls, probe, point, needed + sigma, solid)[0]
    total += _contact_energy(needed - distance, sigma)
    for index in neighbours_of(scene, robot, waypoint):
        other = scene.neighbours[index]
        offset = point - scene.points[other, waypoint]
        sigma = 0.5 * level.sigma * (body.radius + scene.bodies[other].radius)
        depth = pair_depth(scene, robot, other, waypoint, offset, level.sigma)
        total += _contact_energy(depth, sigma)
    return float(total)


@inline
def _contact_energy(depth: float, sigma: float) -> float:
    """The integral of psi."""
    if depth > 0.0:
        return 0.5 * depth * (depth + sigma) + sigma**2 / 6.0
    return (depth + sigma) ** 3 / (6.0 * sigma) if depth > -sigma else 0.0
