"""One annealed Langevin step on a whole horizon, with the paper's scores or with SDF guidance."""

from typing import NamedTuple

from tfdp_ros.diffusion.scores import Level, langevin, noise, psi, smoothness_score, speed_score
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
from tfdp_ros.world.geometry import Points, norm
from tfdp_ros.world.walls import solid_far_away


class Push(NamedTuple):
    """How walls and robots repel a waypoint. Lengths are in radii."""

    reach: float  # the gap from which there is no push
    is_sdf: bool  # otherwise it is psi
    sdf_scale: float


@inline
def sdf_slope(depth: float, band: float) -> float:
    """The slope of CHOMP's cost: 1 in an obstacle, and falling to 0 across a band round it."""
    return min(max(1.0 + depth / band, 0.0), 1.0)


@builder
def langevin_step(
    first: int, stop: int, scene: Scene, level: Level, key: int, push: Push, moved: Points
) -> None:
    """Write the next inner waypoints of these robots to `moved`."""
    solid = solid_far_away(scene.walls)
    for robot in range(first, stop):
        if not scene.bodies[robot].parked:
            _move_robot(scene, level, key, push, robot, solid, moved)


@routine
def _move_robot(
    scene: Scene, level: Level, key: int, push: Push, robot: int, solid: Solid, moved: Points
) -> None:
    body, last = scene.bodies[robot], scene.points.shape[1] - 1
    for waypoint in range(1, last):
        earlier, before, after, later = strides_round(scene, robot, waypoint)
        bends = 1.0 * (waypoint > 1), 1.0 * (waypoint < last - 1)
        score = smoothness_score(earlier, before, after, later, bends[0], bends[1], level)
        limit = body.speed * scene.tick
        x, y = speed_score(before.real, before.imag, after.real, after.imag, limit, level)
        score += complex(x, y) + _repulsion(scene, push, robot, waypoint, solid)
        x, y = noise(scramble(scramble(robot) + waypoint), key)
        now = scene.points[robot, waypoint]
        moved[robot, waypoint] = langevin(now, now, score, complex(x, y), body.radius, level)


@inline
def _repulsion(scene: Scene, push: Push, robot: int, waypoint: int, solid: Solid) -> complex:
    """From the nearest wall, and from every robot in reach."""
    point, radius = scene.points[robot, waypoint], scene.bodies[robot].radius
    needed, probe = wall_room(scene, robot, waypoint), scene.probes[robot, waypoint]
    distance, away = signed_distance(scene.walls, probe, point, needed + push.reach * radius, solid)
    total = away * _strength(push, needed - distance, radius)
    for index in neighbours_of(scene, robot, waypoint):
        other = scene.neighbours[index]
        offset = point - scene.points[other, waypoint]
        size = 0.5 * (radius + scene.bodies[other].radius)
        depth = pair_depth(scene, robot, other, waypoint, offset, push.reach)
        if depth > -push.reach * size:
            total += offset * (_strength(push, depth, size) / max(norm(offset), 1e-30))
    return total


@inline
def _strength(push: Push, depth: float, size: float) -> float:
    if push.is_sdf:
        return push.sdf_scale * size * sdf_slope(depth, push.reach * size)
    return float(psi(depth, push.reach * size))
