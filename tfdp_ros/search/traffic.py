"""Where the robots that have a plan will be, and when a further robot can move among them.

Time is counted in ticks. Motion is stored in short pieces, so that few of them are near a query
in both space and time.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import inline, kernel, routine
from tfdp_ros.world.bodies import is_tapered, radius_on
from tfdp_ros.world.buckets import Buckets, cells_near, follow, insert, overflowed, rows_near
from tfdp_ros.world.geometry import (
    Points,
    Record,
    Records,
    closest_approach,
    dot,
    norm,
    record_type,
)

PIECE = record_type(
    a="c16", velocity="c16", begin="f8", end="f8", radius="f8", owner="i4", kind="i4"
)
# What it takes to get past a piece. A FIXED one is never crossed, and a MOVING one only if its
# owner is marked as yielding. The others can be crossed for a toll: their owner has to give way.
FIXED, MOVING, RESTING, UNPLANNED = range(4)
FOREVER = 1e15


class Traffic(NamedTuple):
    pieces: Records  # of PIECE; a withdrawn one ends before time 0
    buckets: Buckets
    tolls: Floats  # [robots]: the ticks that it is worth not to disturb each
    yielding: NDArray[np.bool_]  # [robots]


class Move(NamedTuple):
    """A straight, steady motion."""

    a: complex
    b: complex
    ticks: int


@inline
def _ticks_per_piece(traffic: Traffic, body: Record, length: float, ticks: float) -> float:
    if is_tapered(body) and length > 0.0:
        return 1.0  # each step has a radius of its own
    return float(math.ceil(ticks / max(1.0, length * traffic.buckets.scale)))


@kernel
def reserve(
    traffic: Traffic,
    bodies: Records,
    owner: int,
    times: Floats,
    points: Points,
    kind: int,
    count: int,
) -> int:
    """Add a timed polyline after the first `count` pieces. Returns the new count; -1 if full.

    A last leg that lasts for ever is RESTING, unless it is FIXED.
    """
    body = bodies[owner]
    for leg in range(len(times) - 1):
        a, begin, end = points[leg], times[leg], times[leg + 1]
        velocity = (points[leg + 1] - a) * (1.0 / (end - begin))
        stride = _ticks_per_piece(traffic, body, norm(points[leg + 1] - a), end - begin)
        if kind == FIXED and is_tapered(body):
            stride = end - begin  # the certificate sees a prefix in its own steps
        while begin < end:
            if count == len(traffic.pieces):
                return -1
            piece = traffic.pieces[count]
            piece.a, piece.velocity = a + velocity * (begin - times[leg]), velocity
            piece.begin, piece.end = begin, min(begin + stride, end)
            b = piece.a + velocity * (piece.end - begin)
            piece.radius, piece.owner = radius_on(body, piece.a, b), owner
            piece.kind = RESTING if end == FOREVER and kind == MOVING else kind
            insert(traffic.buckets, count, piece.a, b, piece.radius)
            begin, count = piece.end, count + 1
    return -1 if overflowed(traffic.buckets) else count


@inline
def _is_hard(traffic: Traffic, piece: Record) -> bool:
    return bool(piece.kind == FIXED or (piece.kind == MOVING and not traffic.yielding[piece.owner]))


@inline
def _collides(piece: Record, a: complex, velocity: complex, begin: float, end: float, radius: float) -> bool:
    """Whether a disc that leaves `a` at `begin` and moves until `end` overlaps the piece."""
    since, until = max(begin, piece.begin), min(end, piece.end)
    if since >= until:
        return False
    before = a + velocity * (since - begin) - piece.a - piece.velocity * (since - piece.begin)
    gap = closest_approach(before, before + (velocity - piece.velocity) * (until - since))
    return bool(dot(gap, gap) < (radius + piece.radius) ** 2)


@routine
def busy_spells(traffic: Traffic, point: complex, radius: float, spells: Floats) -> int:
    """Write the times at which a disc cannot stand at `point`, as sorted rows of (from, to).

    Returns how many there are, or -1 if `spells` is too short.
    """
    buckets, count = traffic.buckets, 0
    for row in rows_near(buckets, point, point, radius):
        for cell in cells_near(buckets, row, point, point, radius):
            link = buckets.head[cell]
            while link >= 0:
                index, link = follow(buckets, link)
                piece = traffic.pieces[index]
                offset, rate = point - piece.a, dot(piece.velocity, piece.velocity)
                depth = (radius + piece.radius) ** 2 - dot(offset, offset)
                since, until = piece.begin, piece.end
                if rate > 0.0:
                    nearest = dot(offset, piece.velocity) / rate
                    depth += nearest * nearest * rate
                    if depth > 0.0:
                        half = math.sqrt(depth / rate)
                        until = min(until, since + nearest + half)
                        since = max(since, since + nearest - half)
                if depth > 0.0 and since < until and _is_hard(traffic, piece):
                    count = _add_spell(spells, count, since, until)
                    if count == len(spells):
                        return -1
    return count


@inline
def _add_spell(spells: Floats, count: int, since: float, until: float) -> int:
    place = count
    while place > 0 and spells[place - 1, 0] > since:
        place -= 1
    if place > 0 and spells[place - 1, 1] >= since:
        spells[place - 1, 1] = max(spells[place - 1, 1], until)
        return count
    if place < count and spells[place, 0] <= until:
        spells[place, 0], spells[place, 1] = since, max(spells[place, 1], until)
        return count
    for later in range(count, place, -1):
        spells[later, 0], spells[later, 1] = spells[later - 1, 0], spells[later - 1, 1]
    spells[place, 0], spells[place, 1] = since, until
    return count + 1


@routine
def try_move(
    traffic: Traffic, body: Record, move: Move, departure: float, crossed: NDArray[np.bool_]
) -> tuple[float, float]:
    """Test one departure. Returns it and its toll if the move is possible.

    Otherwise the first number is a later tick before which it certainly is not. The owners of
    the pieces that are crossed for a toll are marked in `crossed`, unless that is empty.
    """
    buckets, toll, last_owner = traffic.buckets, 0.0, -1
    velocity = (move.b - move.a) * (1.0 / move.ticks)
    stride = _ticks_per_piece(traffic, body, 0.5 * norm(move.b - move.a), move.ticks)
    for offset in range(0, move.ticks, int(stride)):
        ticks = min(stride, move.ticks - offset)
        a, b = move.a + velocity * offset, move.a + velocity * (offset + ticks)
        begin, radius = departure + offset, radius_on(body, a, b)
        for row in rows_near(buckets, a, b, radius):
            for cell in cells_near(buckets, row, a, b, radius):
                link = buckets.head[cell]
                while link >= 0:
                    index, link = follow(buckets, link)
                    piece = traffic.pieces[index]
                    if not _collides(piece, a, velocity, begin, begin + ticks, radius):
                        continue
                    if _is_hard(traffic, piece):
                        begin += 1.0
                        if piece.velocity == 0:
                            begin = max(begin, math.floor(piece.end - ticks))
                        while _collides(piece, a, velocity, begin, begin + ticks, radius):
                            begin += 1.0
                        return begin - offset, 0.0
                    if piece.owner != last_owner:
                        last_owner = piece.owner
                        toll += traffic.tolls[piece.owner]
                    if len(crossed) and piece.kind != UNPLANNED:
                        crossed[piece.owner] = True
    return departure, toll


@kernel
def mark_crossed(
    traffic: Traffic,
    bodies: Records,
    robot: int,
    times: Floats,
    points: Points,
    crossed: NDArray[np.bool_],
) -> int:
    """Mark the planned robots that a found path runs into. Returns how many are marked."""
    for leg in range(len(times) - 1):
        move = Move(points[leg], points[leg + 1], int(times[leg + 1] - times[leg]))
        try_move(traffic, bodies[robot], move, times[leg], crossed)
    count = 0
    for other in range(len(crossed)):
        count += crossed[other]
    return count
