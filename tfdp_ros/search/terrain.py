"""The static world as the searches see it."""

import math
from typing import NamedTuple

from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import inline, kernel, routine
from tfdp_ros.world.bodies import is_tapered, radius_on
from tfdp_ros.world.field import sure_clearance
from tfdp_ros.world.fleet import SLACK, Fleet
from tfdp_ros.world.geometry import Record, Records, norm
from tfdp_ros.world.roadmap import Roadmap
from tfdp_ros.world.walls import Walls, is_clear

END_CELLS = 2  # a start or goal joins the nodes within this many cells
_TABLE_ENTRIES = 1_000_000_000  # of two bytes, for all robots; beyond, the lattice is made coarser


class Terrain(NamedTuple):
    walls: Walls
    roadmap: Roadmap


def radii_of(fleet: Fleet) -> tuple[float, float]:
    """The least and the most room that a robot that moves needs anywhere."""
    return _radii(fleet.slim_bodies, len(fleet.movers) == 0)


@kernel
def _radii(bodies: Records, with_parked: bool) -> tuple[float, float]:
    least, most = math.inf, 0.0
    for robot in range(len(bodies)):
        body = bodies[robot]
        if with_parked or not body.parked:
            least = min(least, body.radius + min(body.departure_margin, body.goal_margin))
            most = max(most, body.radius + body.margin)
    return least, most


def spacings_for(fleet: Fleet, radii: float = 2.0) -> list[float]:
    """Lattice spacings to try, from so many of the smallest radius to ever finer."""
    radius = radii_of(fleet)[0] + SLACK * fleet.tolerance
    return fleet.world.spacings(radii * radius, _TABLE_ENTRIES // max(len(fleet.movers), 1))


def terrain_for(fleet: Fleet, spacing: float, budget: Budget) -> Terrain:
    return Terrain(fleet.world.walls, fleet.world.roadmap(spacing, *radii_of(fleet), budget))


@inline
def can_drive(terrain: Terrain, body: Record, a: complex, b: complex, steps: int) -> bool:
    """Whether the line is clear of walls. A tapering margin is judged in `steps` equal steps."""
    if sure_clearance(terrain.roadmap.field, a, b) >= body.radius + body.margin:
        return True
    return _is_clear_for(terrain.walls, body, a, b, steps)


@routine
def _is_clear_for(walls: Walls, body: Record, a: complex, b: complex, steps: int) -> bool:
    if is_clear(walls, a, b, body.radius + body.margin):
        return True
    if not is_tapered(body):
        return False
    for step in range(steps):
        begin, end = a + (b - a) * (step / steps), a + (b - a) * ((step + 1) / steps)
        if not is_clear(walls, begin, end, radius_on(body, begin, end)):
            return False
    return True


@inline
def in_sight(terrain: Terrain, body: Record, a: complex, b: complex) -> bool:
    return can_drive(terrain, body, a, b, int(norm(b - a) / body.radius) + 1)
