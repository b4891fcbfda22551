"""What each step may run into: the tangents of the nearest walls and robots.

The tangent is taken where a step comes closest. A step with both ends on its free side is clear
all the way, so the scores guard the motion between waypoints too.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.diffusion.chain import Chain, arrival_of, is_free, step_at, step_radius
from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import inline, kernel, routine
from tfdp_ros.world.buckets import cells_near, follow, rows_near
from tfdp_ros.world.field import Field, sure_clearance
from tfdp_ros.world.geometry import (
    Indices,
    Records,
    closest_approach,
    dot,
    norm,
    offset_from,
    record_type,
    segment_offset,
)
from tfdp_ros.world.tracks import encounters
from tfdp_ros.world.walls import Walls, wall_is_far
from tfdp_ros.world.world import World

# `head` and `tail` are the gaps at the two ends of the step, along the normal (x, y).
# `other` is the other robot's step, and `size` the radius that sigma is counted in.
CONTACT = record_type(x="f4", y="f4", head="f4", tail="f4", size="f4", other="i4")
_WALL_SLOTS, _ROBOT_SLOTS = 3, 6
_SLAB = 8  # ticks
_ALIKE = 0.7  # of two walls whose normals have this cosine, only the nearer is kept


class Slots(NamedTuple):
    count: NDArray[np.int8]  # [steps]
    contacts: Records  # [slots, steps] of CONTACT


class Contacts(NamedTuple):
    walls: Slots
    robots: Slots
    depth: Floats  # [steps]: how far each overlaps anything; 0 if it does not


def empty_contacts(steps: int) -> Contacts:
    walls, robots = (
        Slots(np.zeros(steps, np.int8), np.empty((slots, steps), CONTACT))
        for slots in (_WALL_SLOTS, _ROBOT_SLOTS)
    )
    return Contacts(walls, robots, np.zeros(steps))


def measure(
    contacts: Contacts, chain: Chain, world: World, field: Field, skin: float, budget: Budget
) -> None:
    """Find all that a step could touch if every waypoint moved by `skin` radii."""
    bodies, robots = chain.bodies, len(chain.bodies)
    cost = 50 * len(chain.points) / robots
    budget.spread(_measure_walls, robots, cost, contacts, chain, world.walls, field, skin)
    reaches = bodies["radius"] * (1.0 + skin) + bodies["margin"] + chain.bulge
    slabs = int(chain.ticks.max()) // _SLAB + 1
    near = encounters(chain.tracks, reaches, world.low, world.high, float(_SLAB), slabs)
    _measure_robots(contacts, chain, near, skin)


@kernel
def _measure_walls(
    first: int, stop: int, contacts: Contacts, chain: Chain, walls: Walls, field: Field, skin: float
) -> None:
    for robot in range(first, stop):
        size = chain.bodies[robot].radius
        for step in range(chain.departure[robot], arrival_of(chain, robot)):
            contacts.walls.count[step], contacts.robots.count[step], contacts.depth[step] = 0, 0, 0.0
            a, b, radius = chain.points[step], chain.points[step + 1], step_radius(chain, robot, step)
            reach = radius + skin * size
            if sure_clearance(field, a, b) >= reach:
                continue
            for row in rows_near(walls.buckets, a, b, reach):
                for cell in cells_near(walls.buckets, row, a, b, reach):
                    link = walls.buckets.head[cell, 0]
                    while link >= 0:
                        index, link = follow(walls.buckets, link)
                        wall = walls.segments[index]
                        if wall_is_far(wall, a, b, reach):
                            continue
                        offset = segment_offset(a, b, wall.a, wall.b)
                        distance = norm(offset)
                        if distance - wall.pad >= reach:
                            continue
                        depth = radius + wall.pad - distance
                        contacts.depth[step] = max(contacts.depth[step], depth)
                        if distance > 0.0:
                            normal = offset * (1.0 / distance)
                            edge = max(dot(normal, wall.a), dot(normal, wall.b)) + wall.pad + radius
                            head, tail = dot(normal, a) - edge, dot(normal, b) - edge
                            _keep(contacts.walls, step, normal, head, tail, size, -1)


@kernel
def _measure_robots(contacts: Contacts, chain: Chain, near: Indices, skin: float) -> None:
    for index in range(len(near)):
        one, two, slab = near[index, 0], near[index, 1], near[index, 2]
        size = 0.5 * (chain.bodies[one].radius + chain.bodies[two].radius)
        for tick in range(slab * _SLAB, (slab + 1) * _SLAB):
            own, other = step_at(chain, one, tick), step_at(chain, two, tick)
            before = chain.points[own] - chain.points[other]
            after = chain.points[own + 1] - chain.points[other + 1]
            offset = closest_approach(before, after)
            distance, needed = norm(offset), step_radius(chain, one, own) + step_radius(chain, two, other)
            if distance >= needed + 2.0 * skin * size:
                continue
            normal = offset * (1.0 / max(distance, 1e-300))
            head, tail = dot(normal, before) - needed, dot(normal, after) - needed
            for robot, step, partner, sign in ((one, own, other, 1.0), (two, other, own, -1.0)):
                if is_free(chain, robot, step):
                    contacts.depth[step] = max(contacts.depth[step], needed - distance)
                    _keep(contacts.robots, step, normal * sign, head, tail, size, partner)


@routine
def _keep(
    slots: Slots, step: int, normal: complex, head: float, tail: float, size: float, other: int
) -> None:
    """Store a contact, in place of a wider one if there is no room or that one is its like."""
    count = int(slots.count[step])
    slot, rival = count, -math.inf
    for held in range(count):
        contact = slots.contacts[held, step]
        gap = min(contact.head, contact.tail)
        if other < 0 and contact.x * normal.real + contact.y * normal.imag > _ALIKE:
            slot, rival = held, gap
            break
        if count == len(slots.contacts) and gap > rival:
            slot, rival = held, gap
    if slot == count:
        slots.count[step] += 1
    elif rival <= min(head, tail):
        return
    contact = slots.contacts[slot, step]
    contact.x, contact.y, contact.head, contact.tail = normal.real, normal.imag, head, tail
    contact.size, contact.other = size, other
