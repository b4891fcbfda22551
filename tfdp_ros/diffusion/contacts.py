"""What each step may run into: the tangents of the walls and robots within its leash.

A tangent is taken where a step comes closest. A step that keeps both ends on the free side of all
its tangents is clear all the way, so the scores guard the motion between waypoints too.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.diffusion.chain import Chain, is_free, step_at, step_radius
from tfdp_ros.diffusion.engine import CONTACT, LEASH, PAD, Batch, Singles
from tfdp_ros.diffusion.window import SLAB, Window, describe, lay_out, waypoints_in
from tfdp_ros.runtime.jit import builder, inline, routine
from tfdp_ros.runtime.lanes import WIDTH
from tfdp_ros.world.buckets import cells_near, follow, rows_near
from tfdp_ros.world.field import Field, sure_clearance
from tfdp_ros.world.geometry import (
    Indices,
    Records,
    closest_approach,
    dot,
    norm,
    record_type,
    segment_offset,
)
from tfdp_ros.world.walls import Walls, wall_distance, wall_is_far

# Both steps at a waypoint push on it, and both robots of a pair give way.
_OBSTACLE_WEIGHT, _SEPARATION_WEIGHT = 0.6, 0.35
_CANDIDATE = record_type(distance="f8", wall="i8")


class _Survey(NamedTuple):
    chain: Chain
    window: Window
    offsets: Indices
    batch: Batch
    counts: Indices  # [2]: the obstacles and the pairs found, which may be more than fit


@builder
def make_batch(
    chain: Chain, window: Window, walls: Walls, field: Field, near: Indices
) -> tuple[Indices, Singles, NDArray[np.uint32], Records, Records]:
    """The offsets of `lay_out`, then the fields of a `Batch`. `near` is from `encounters`."""
    offsets = np.empty(len(chain.bodies), np.int64)
    count = lay_out(chain, window, offsets)
    padded, obstacles, pairs = -(-count // WIDTH) * WIDTH + 2 * PAD, 3 * count, 3 * count
    candidates = np.empty(len(walls.buckets.links), _CANDIDATE)
    while True:
        rows, keys = np.zeros((8, padded), np.float32), np.zeros(padded, np.uint32)
        batch = Batch(rows, keys, np.empty(obstacles, CONTACT), np.empty(pairs, CONTACT))
        survey = _Survey(chain, window, offsets, batch, np.zeros(2, np.int64))
        describe(chain, window, offsets, batch)
        _find_walls(survey, walls, field, candidates)
        _find_robots(survey, near)
        obstacles, pairs = survey.counts[0], survey.counts[1]
        if obstacles <= len(batch.obstacles) and pairs <= len(batch.pairs):
            return offsets, rows, keys, batch.obstacles[:obstacles], batch.pairs[:pairs]


@inline
def _may_move(batch: Batch, index: int) -> bool:
    return bool(batch.waypoints[LEASH, index] > 0.0 or batch.waypoints[LEASH, index + 1] > 0.0)


@inline
def _reach(survey: _Survey, robot: int) -> float:
    """How much nearer to anything a step can get, by moving and by needing more of its margin."""
    body = survey.chain.bodies[robot]
    return float(survey.window.leash * (1.001 * body.radius + 0.25 * body.margin))


@routine
def _find_walls(survey: _Survey, walls: Walls, field: Field, candidates: Records) -> None:
    chain, buckets = survey.chain, walls.buckets
    for robot in range(len(chain.bodies)):
        waypoints, size = waypoints_in(chain, robot, survey.window), chain.bodies[robot].radius
        for step in range(waypoints.start, waypoints.stop - 1):
            a, b, index = chain.points[step], chain.points[step + 1], step + survey.offsets[robot]
            radius = step_radius(chain, robot, step)
            reach = radius + _reach(survey, robot)
            if not _may_move(survey.batch, index) or sure_clearance(field, a, b) >= reach:
                continue
            count, middle, around = 0, (a + b) * 0.5, reach + 0.5 * norm(b - a)
            for row in rows_near(buckets, a, b, reach):
                for cell in cells_near(buckets, row, a, b, reach):
                    link = buckets.head[cell, 0]
                    while link >= 0:
                        wall, link = follow(buckets, link)
                        if not wall_is_far(walls.segments[wall], a, b, reach):
                            distance = wall_distance(walls.segments[wall], middle)
                            candidates[count].distance, candidates[count].wall = distance, wall
                            count += distance < around
            _add_tangents(survey, walls, candidates[:count], index, (a, b), (radius, reach, size))


@inline
def _add_tangents(
    survey: _Survey,
    walls: Walls,
    candidates: Records,
    index: int,
    step: tuple[complex, complex],
    lengths: tuple[float, float, float],
) -> None:
    """The nearest wall first. A wall that lies behind a tangent needs none of its own."""
    (a, b), (radius, reach, size) = step, lengths
    count, last_normal, weight = len(candidates), 0j, _OBSTACLE_WEIGHT
    while count > 0:
        nearest = 0
        for rival in range(1, count):
            if candidates[rival].distance < candidates[nearest].distance:
                nearest = rival
        wall = walls.segments[candidates[nearest].wall]
        count -= 1
        candidates[nearest] = candidates[count]
        offset = segment_offset(a, b, wall.a, wall.b)
        distance = norm(offset)
        if distance - wall.pad >= reach:
            continue
        normal = offset * (1.0 / max(distance, 1e-300))
        edge = max(dot(normal, wall.a), dot(normal, wall.b)) + wall.pad
        gaps = dot(normal, a) - edge - radius, dot(normal, b) - edge - radius
        # The corners of a ragged wall push as one.
        weight = 0.5 * weight if dot(normal, last_normal) > 0.7 else _OBSTACLE_WEIGHT
        _add(survey, index, 0, normal, gaps, size, weight)
        last_normal, kept = normal, 0
        for rival in range(count):
            other = walls.segments[candidates[rival].wall]
            candidates[kept] = candidates[rival]
            front = max(dot(normal, other.a), dot(normal, other.b)) + other.pad
            kept += front > edge + 1e-12 * size
        count = kept


@routine
def _find_robots(survey: _Survey, near: Indices) -> None:
    chain, window = survey.chain, survey.window
    for row in range(len(near)):
        one, two, slab = near[row, 0], near[row, 1], near[row, 2]
        size = 0.5 * (chain.bodies[one].radius + chain.bodies[two].radius)
        reach = _reach(survey, one) + _reach(survey, two)
        has_one, has_two = (
            len(waypoints_in(chain, one, window)),
            len(waypoints_in(chain, two, window)),
        )
        for tick in range(slab * SLAB, (slab + 1) * SLAB if has_one or has_two else 0):
            own, other = step_at(chain, one, tick), step_at(chain, two, tick)
            before = chain.points[own] - chain.points[other]
            after = chain.points[own + 1] - chain.points[other + 1]
            offset = closest_approach(before, after)
            needed = step_radius(chain, one, own) + step_radius(chain, two, other)
            if dot(offset, offset) >= (needed + reach) ** 2:
                continue
            normal = offset * (1.0 / max(norm(offset), 1e-300))
            gaps = dot(normal, before) - needed, dot(normal, after) - needed
            own = own + survey.offsets[one] if has_one and is_free(chain, one, own) else 0
            other = other + survey.offsets[two] if has_two and is_free(chain, two, other) else 0
            if own and other:
                _add(survey, own, other, normal, gaps, size, _SEPARATION_WEIGHT)
            elif own or other:
                _add(
                    survey, own + other, 0, normal if own else -normal, gaps, size, _OBSTACLE_WEIGHT
                )


@inline
def _add(
    survey: _Survey,
    index: int,
    other: int,
    normal: complex,
    gaps: tuple[float, float],
    size: float,
    weight: float,
) -> None:
    batch, kind = survey.batch, int(other > 0)
    if min(gaps[0], gaps[1]) < -1e-9 * size:  # beside a prefix, whose steps are drawn too wide
        for fixed in (index, index + 1, other, other + 1):
            batch.waypoints[LEASH, fixed] = 0.0
    contacts = batch.pairs if kind else batch.obstacles
    if survey.counts[kind] < len(contacts):
        contact = contacts[survey.counts[kind]]
        contact.index, contact.other, contact.x, contact.y = index, other, normal.real, normal.imag
        contact.head, contact.tail = max(gaps[0], 0.0), max(gaps[1], 0.0)
        contact.size, contact.weight = size, weight
    survey.counts[kind] += 1
