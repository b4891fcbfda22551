"""The robots as the kernels see them, and how much room each needs where."""

from typing import NamedTuple

import numpy as np

from tfdp_ros.model import Problem
from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import inline, kernel
from tfdp_ros.world.geometry import Indices, Points, Record, Records, norm, offset_from, record_type
from tfdp_ros.world.tracks import encounters, standing_tracks
from tfdp_ros.world.walls import Walls, clearance
from tfdp_ros.world.world import World

BODY = record_type(
    start="c16",
    departure="c16",  # where its prefix ends
    goal="c16",  # where it rests in the end
    radius="f8",
    speed="f8",
    committed="f8",  # when its prefix ends
    margin="f8",
    departure_margin="f8",  # as much of the margin as there is room for at that end
    goal_margin="f8",
)
TAPER_FROM, TAPER_TO = 2.0, 6.0  # radii from a tight end between which the margin grows back


class Gaps(NamedTuple):
    """The free space round standing robots, up to some reach; negative where they overlap."""

    to_wall: Floats  # [robots]
    pairs: Indices  # [pairs, 2]
    between: Floats  # [pairs]


def build_bodies(problem: Problem, world: World) -> Records:
    """One BODY for each robot."""
    origin, back, margin = world.frame.origin, world.frame.turn.conjugate(), problem.margin
    rows = [
        (
            (complex(*robot.start[:2]) - origin) * back,
            (complex(*robot.departure) - origin) * back,
            (complex(*robot.destination) - origin) * back,
            robot.radius,
            robot.max_speed,
            0.0 if robot.prefix is None else robot.prefix.times[-1],
            margin,
            margin,
            margin,
        )
        for robot in problem.robots
    ]
    bodies = np.array(rows, BODY)
    if margin > 0:
        for end in ("departure", "goal"):
            gaps = standing_gaps(world, bodies[end], bodies["radius"], margin)
            np.minimum.at(gaps.to_wall, gaps.pairs.ravel(), gaps.between.repeat(2) / 2)
            bodies[f"{end}_margin"] = gaps.to_wall.clip(0.0, margin)
    return bodies


def standing_gaps(world: World, points: Points, radii: Floats, reach: float) -> Gaps:
    """Gaps to walls up to `reach`, and between robots up to twice that."""
    tracks, reaches = standing_tracks(points), radii + reach
    pairs = encounters(tracks, reaches, world.low, world.high, 1.0, 1)[:, 1::-1]
    one, two = pairs.T
    to_wall = np.empty(len(points))
    _measure_walls(world.walls, tracks.points, reaches, to_wall)
    return Gaps(to_wall - radii, pairs, abs(points[one] - points[two]) - radii[one] - radii[two])


@kernel
def _measure_walls(walls: Walls, points: Points, reaches: Floats, distances: Floats) -> None:
    for index in range(len(points)):
        distances[index] = clearance(walls, points[index], points[index], reaches[index])


@inline
def is_tapered(body: Record) -> bool:
    return bool(min(body.departure_margin, body.goal_margin) < body.margin)


@inline
def radius_on(body: Record, a: complex, b: complex) -> float:
    """The radius, margin included, that a robot needs on one step from `a` to `b`."""
    if not is_tapered(body):
        return float(body.radius + body.margin)
    leaving = _tapered(body, body.departure_margin, norm(offset_from(body.departure, a, b)))
    arriving = _tapered(body, body.goal_margin, norm(offset_from(body.goal, a, b)))
    return float(body.radius + min(leaving, arriving))


@inline
def _tapered(body: Record, least: float, distance: float) -> float:
    share = (distance / body.radius - TAPER_FROM) / (TAPER_TO - TAPER_FROM)
    return float(least + (body.margin - least) * min(max(share, 0.0), 1.0))
