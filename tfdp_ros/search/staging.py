"""Solve in stages what priorities cannot solve in one: first clear the way, then go to the goals.

Two robots that have to swap in a dead end must both drive away from their goals, which neither
would choose to do. So the robots that keep evicting each other are sent to random places nearby,
and the fleet tries again from there. Retiming later lets the others go ahead meanwhile.
"""

import math

import numpy as np

from tfdp_ros.runtime.budget import Budget
from tfdp_ros.search.guess import Guess, continued
from tfdp_ros.search.routes import Routes, distances_from, find_routes
from tfdp_ros.search.schedule import HASTY, Schedule
from tfdp_ros.search.terrain import Terrain
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Indices, Points
from tfdp_ros.world.tracks import standing_tracks

_MOST_STAGES = 4  # before it begins again from the starts
_POPS_PER_STAGE = 300_000


def staged_guess(
    fleet: Fleet, terrain: Terrain, failed: Schedule, seed: int, tries: int, budget: Budget
) -> Guess | None:
    """None if so many tries lead nowhere. `failed` says who is in trouble."""
    rng, troubled = np.random.default_rng(seed), failed.troubled
    pops = max(_POPS_PER_STAGE, 2 * failed.pops)
    before, stages = None, 0
    for _ in range(tries if len(troubled) else 0):
        here = fleet if before is None else after(fleet, before)
        aside = here.heading_for(_places_aside(here, terrain, troubled, rng, budget))
        routes = find_routes(aside, terrain, budget)
        if moved := followed(
            before, aside, routes, failed.tick, int(rng.integers(2**31)), pops, budget
        ):
            onward = after(fleet, moved)
            routes = find_routes(onward, terrain, budget)
            if guess := followed(moved, onward, routes, failed.tick, seed, pops, budget):
                return guess
            stages = (stages + 1) % _MOST_STAGES
            before = moved if stages else None
    return None


def after(fleet: Fleet, guess: Guess) -> Fleet:
    """The fleet, starting anew where a guess leaves it."""
    ends = standing_tracks(guess.tracks.points[guess.tracks.first[1:] - 1])
    return fleet.committed_to(ends, fleet.bodies["parked"])


def followed(
    before: Guess | None,
    fleet: Fleet,
    routes: Routes,
    tick: float,
    seed: int,
    pops: int,
    budget: Budget,
) -> Guess | None:
    """`before`, then a schedule for a fleet that starts where that ends. None if there is none."""
    if not np.isfinite(routes.routes["length"]).all():
        return None
    schedule = Schedule(fleet, routes, seed, HASTY, tick=tick)
    if not schedule.plan(4 * len(fleet.movers) + 10, pops, budget):
        return None
    guess = schedule.guess()
    if before is None:
        return guess
    delay = float(math.ceil(before.tracks.times.max()))
    return guess._replace(tracks=continued(before.tracks, 1.0, guess.tracks, delay))


def _places_aside(
    fleet: Fleet, terrain: Terrain, robots: Indices, rng: np.random.Generator, budget: Budget
) -> Points:
    """For these robots, free nodes within a random range, roomy ones most likely. Others stay."""
    places, nodes = fleet.origins.copy(), terrain.roadmap.nodes
    radii, distances = (
        fleet.bodies["radius"] + fleet.bodies["margin"],
        distances_from(fleet, terrain, robots, budget),
    )
    least, most = 4 * radii[robots].max(), distances[np.isfinite(distances)].max(initial=0.0)
    reach = least * max(2 * most / least, 1.0) ** rng.random()
    room, is_placed = np.diff(terrain.roadmap.first_edge) ** 2.0, np.ones(len(places), np.bool_)
    is_placed[robots] = False
    for row in rng.permutation(len(robots)):
        robot, near = robots[row], np.flatnonzero(distances[row] <= reach)
        for node in near[np.argsort(rng.exponential(size=len(near)) / (room[near] + 1))[:16]]:
            if (abs(places - nodes[node]) >= radii + radii[robot])[is_placed].all():
                places[robot] = nodes[node]
                break
        is_placed[robot] = True
    return places
