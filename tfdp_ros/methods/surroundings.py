"""What each waypoint of a horizon has near it: the nearest wall, and other robots at that time.

The pipeline's contacts need a plan that is clear already. Here a waypoint may be deep in a wall.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.methods.horizon import Horizon
from tfdp_ros.runtime.jit import builder, inline, routine
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import (
    Indices,
    Points,
    Record,
    Records,
    dot,
    norm,
    offset_from,
    record_type,
)
from tfdp_ros.world.tracks import Tracks, encounters
from tfdp_ros.world.walls import Walls, in_solid, nearest_wall

Solid = NDArray[np.bool_]  # from `solid_far_away`; each thread needs its own

# Where the walls were last measured from. No wall is nearer than `clear` to that point.
_PROBE = record_type(at="c16", clear="f8", is_inside="?")
_PADDING = 0.02  # radii, by which tension may pull a waypoint into the room that it asks for
_WIDEST = math.sqrt(1.25) + _PADDING  # radii; the most that `_room` asks for
_SLAB = 8  # waypoints that share a list of neighbours


class Scene(NamedTuple):
    points: Points  # [robots, waypoints]
    tick: float
    bodies: Records
    walls: Walls
    probes: Records  # [robots, waypoints]
    first: Indices  # [robots * slabs + 1]: where the neighbours of a robot in a slab begin
    neighbours: Indices
    guards_steps: bool  # whether waypoints ask for enough room to clear the steps between them


class Surveyor:
    """Makes the scenes of one horizon as its waypoints move."""

    def __init__(self, fleet: Fleet, horizon: Horizon, guards_steps: bool = False) -> None:
        robots, count = horizon.points.shape
        self._fleet, self._tick, self._slabs = fleet, horizon.tick, (count - 1) // _SLAB + 1
        self._clock = np.arange(robots + 1) * count, np.tile(np.arange(float(count)), robots)
        self._probes, self._everyone = np.zeros((robots, count), _PROBE), np.ones(robots, np.bool_)
        self._radii, self._guards = fleet.bodies["radius"].copy(), guards_steps

    def scene(self, points: Points, gap: float) -> Scene:
        """Robots are neighbours if they may be less than `gap` radii apart."""
        tracks = Tracks(*self._clock, points.ravel())
        reaches = self._radii * (_WIDEST + gap / 2)
        pairs = encounters(tracks, reaches, self._everyone, float(_SLAB), 0, self._slabs)
        lists, fleet = _by_robot(pairs, len(points), self._slabs), self._fleet
        walls = fleet.world.walls
        return Scene(points, self._tick, fleet.bodies, walls, self._probes, *lists, self._guards)


@builder
def _by_robot(pairs: Indices, robots: int, slabs: int) -> tuple[Indices, Indices]:
    first, neighbours = np.zeros(robots * slabs + 1, np.int64), np.empty(2 * len(pairs), np.int64)
    for row in range(len(pairs)):
        for side in range(2):
            first[pairs[row, 2] * robots + pairs[row, side]] += 1
    for index in range(1, len(first)):
        first[index] += first[index - 1]
    for row in range(len(pairs)):  # each list is filled from its end
        for side in range(2):
            index = pairs[row, 2] * robots + pairs[row, side]
            first[index] -= 1
            neighbours[first[index]] = pairs[row, 1 - side]
    return first, neighbours


@inline
def neighbours_of(scene: Scene, robot: int, waypoint: int) -> range:
    """Where they are in `scene.neighbours`."""
    index = waypoint // _SLAB * len(scene.bodies) + robot
    return range(scene.first[index], scene.first[index + 1])


@inline
def strides_round(scene: Scene, robot: int, waypoint: int) -> tuple[complex, ...]:
    """The two steps before an inner waypoint and the two after it; beyond an end, none."""
    row = scene.points[robot]
    return (
        row[waypoint - 1] - row[max(waypoint - 2, 0)],
        row[waypoint] - row[waypoint - 1],
        row[waypoint + 1] - row[waypoint],
        row[min(waypoint + 2, len(row) - 1)] - row[waypoint + 1],
    )


@inline
def wall_room(scene: Scene, robot: int, waypoint: int) -> float:
    """How far from the walls an inner waypoint should be."""
    _, before, after, _ = strides_round(scene, robot, waypoint)
    return _room(scene, waypoint, scene.bodies[robot].radius, before, after)


@inline
def pair_depth(
    scene: Scene, robot: int, other: int, waypoint: int, offset: complex, reach: float
) -> float:
    """By how much two robots `offset` apart are too close; -inf from a gap of `reach` radii."""
    radii = scene.bodies[robot].radius + scene.bodies[other].radius
    if dot(offset, offset) > (radii * (_WIDEST + 0.5 * reach)) ** 2:
        return -math.inf
    own, others = strides_round(scene, robot, waypoint), strides_round(scene, other, waypoint)
    return _room(scene, waypoint, radii, own[1] - others[1], own[2] - others[2]) - norm(offset)


@inline
def _room(scene: Scene, waypoint: int, radius: float, before: complex, after: complex) -> float:
    """A step of length L clears a point by r if both its ends do by sqrt(r^2 + L^2 / 4).

    A start or goal cannot give way, so its step counts double.
    """
    if not scene.guards_steps:
        return radius
    before *= 2.0 if waypoint == 1 else 1.0
    after *= 2.0 if waypoint == scene.points.shape[1] - 2 else 1.0
    longest = min(max(dot(before, before), dot(after, after)), radius**2)
    return math.sqrt(radius**2 + 0.25 * longest) + _PADDING * radius


@inline
def signed_distance(
    walls: Walls, probe: Record, point: complex, reach: float, solid: Solid
) -> tuple[float, complex]:
    """To the nearest wall, negative in a solid, and its gradient. Beyond `reach` it may be less."""
    clear = probe.clear - norm(point - probe.at)
    if clear >= reach and not probe.is_inside:
        return clear, 0j
    if clear <= 0.0:  # it may have crossed a wall
        probe.is_inside = in_solid(walls, point, solid)
    return _measure(walls, probe, point, 1.5 * reach)


@routine
def _measure(walls: Walls, probe: Record, point: complex, sight: float) -> tuple[float, complex]:
    while True:
        distance, index = nearest_wall(walls, point, point, sight, -math.inf)
        if index >= 0 or not probe.is_inside:
            break
        sight *= 2.0
    probe.at, probe.clear = point, distance
    if index < 0:
        return distance, 0j
    wall = walls.segments[index]
    offset = offset_from(point, wall.a, wall.b)
    away = offset * (1.0 / max(norm(offset), 1e-300))
    return (
        (-abs(distance), -away if wall.pad == 0.0 else away)
        if probe.is_inside
        else (distance, away)
    )
