"""The robots as the kernels see them, and how much room each needs where."""

import numpy as np

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import inline, kernel
from tfdp_ros.world.geometry import Points, Record, Records, norm, offset_from, record_type
from tfdp_ros.world.tracks import encounters, standing_tracks
from tfdp_ros.world.walls import Walls, clearance
from tfdp_ros.world.world import World

BODY = record_type(
    start="c16",
    departure="c16",  # where the prefix that it was given ends
    goal="c16",  # where it rests in the end
    radius="f8",
    speed="f8",
    accel="f8",  # infinite if there is no limit
    committed="f8",  # when its prefix ends
    margin="f8",
    departure_margin="f8",  # as much of the margin as there is room for at that end
    goal_margin="f8",
    parked="?",  # it never moves after its prefix
)
TAPER_FROM, TAPER_TO = 2.0, 6.0  # radii from a tight end between which the margin grows back


def fit_margins(walls: Walls, bodies: Records, slim_bodies: Records) -> None:
    """Cut the margins at each end to the room that is there. Two robots share a gap equally."""
    radii, reaches = bodies["radius"], bodies["radius"] + bodies["margin"]
    for end in ("departure", "goal"):
        tracks, room = standing_tracks(bodies[end]), np.empty(len(bodies))
        _measure_walls(walls, tracks.points, reaches, room)
        room -= radii
        pairs = encounters(tracks, reaches, np.ones(len(bodies), np.bool_), 1.0, 0, 1)[:, :2]
        between = abs(np.diff(tracks.points[pairs])[:, 0]) - radii[pairs].sum(1)
        np.minimum.at(room, pairs.ravel(), between.repeat(2) / 2)
        is_roomy = room >= bodies["margin"] * (1 - 1e-9)
        margins = np.where(is_roomy, bodies["margin"], room.clip(0.0))
        bodies[f"{end}_margin"] = slim_bodies[f"{end}_margin"] = margins


def wall_distances(world: World, points: Points, reach: float) -> Floats:
    """From points in the world's frame to the nearest wall, up to `reach`."""
    local = world.frame.to_local(points)
    distances = np.empty(len(points))
    _measure_walls(world.walls, local, np.full(len(points), reach), distances)
    return distances


@kernel
def _measure_walls(walls: Walls, points: Points, reaches: Floats, distances: Floats) -> None:
    for index in range(len(points)):
        distances[index] = clearance(walls, points[index], points[index], reaches[index])


@inline
def is_tapered(body: Record) -> bool:
    return bool(min(body.departure_margin, body.goal_margin) < body.margin)


@inline
def radius_on(body: Record, a: complex, b: complex) -> float:
    """A radius, margin included, that is enough for every part of a move. Plans keep this."""
    if not is_tapered(body):
        return float(body.radius + body.margin)
    since = max(norm(a - body.departure), norm(b - body.departure))
    return _tapered(body, since, max(norm(a - body.goal), norm(b - body.goal)))


@inline
def least_radius_on(body: Record, a: complex, b: complex) -> float:
    """The radius that the certificate asks of a move, however the motion has been sampled."""
    if not is_tapered(body):
        return float(body.radius + body.margin)
    since = norm(offset_from(body.departure, a, b))
    return _tapered(body, since, norm(offset_from(body.goal, a, b)))


@inline
def growth_near(body: Record, point: complex, reach: float) -> float:
    """The most that the needed radius grows per metre moved, within `reach` of a point."""
    growth, span = 0.0, (TAPER_TO - TAPER_FROM) * body.radius
    for end, least in ((body.departure, body.departure_margin), (body.goal, body.goal_margin)):
        beyond = norm(point - end) - TAPER_FROM * body.radius
        if least < body.margin and -reach < beyond < span + reach:
            growth = max(growth, (body.margin - least) / span)
    return growth


@inline
def _tapered(body: Record, from_departure: float, from_goal: float) -> float:
    margin = body.margin
    for distance, least in ((from_departure, body.departure_margin), (from_goal, body.goal_margin)):
        share = (distance / body.radius - TAPER_FROM) / (TAPER_TO - TAPER_FROM)
        margin = min(margin, least + (body.margin - least) * max(share, 0.0))
    return float(body.radius + margin)
