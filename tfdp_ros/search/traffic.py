"""Where the robots that have a plan will be, and when a further robot can move among them.

Time is counted in ticks. Motion is stored in short pieces, filed by place and by slab of time, so
a query costs the same however long the plans are.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import inline, routine
from tfdp_ros.world.bodies import is_tapered, radius_on
from tfdp_ros.world.buckets import Buckets, cells_near, follow, insert, rows_near
from tfdp_ros.world.geometry import Indices, Record, Records, closest_approach, dot, record_type

PIECE = record_type(
    a="c16", velocity="c16", begin="f8", end="f8", radius="f8", owner="i4", kind="i4"
)
# What it takes to get past a piece. A FIXED one is never crossed, and a MOVING one only if its
# owner is marked as yielding. The next two can be crossed for a toll: the owner has to give way.
FIXED, MOVING, RESTING, UNPLANNED, WITHDRAWN = range(5)
FOREVER = 1e15
SLAB = 8  # ticks


class Traffic(NamedTuple):
    pieces: Records  # of PIECE
    buckets: Buckets  # layer 0 has the long stays; slabs share the others, a power of two, in turn
    largest: float  # radius; pieces are filed that much wider, so a query needs only a line
    tolls: Floats  # [robots]: the ticks that it is worth not to disturb each
    yielding: NDArray[np.bool_]  # [robots]


class Move(NamedTuple):
    """A straight, steady motion."""

    a: complex
    b: complex
    ticks: int


@inline
def _layer(traffic: Traffic, slab: int) -> int:
    return int(1 + (slab & (traffic.buckets.head.shape[1] - 2)))


@inline
def _is_long(traffic: Traffic, ticks: float) -> bool:
    return bool(ticks >= SLAB * (traffic.buckets.head.shape[1] - 1))


@inline
def _piece_end(traffic: Traffic, body: Record, moving: bool, begin: float, end: float) -> float:
    """Where the piece of a leg that starts at `begin` ends."""
    if not moving and _is_long(traffic, end - begin):
        return end
    if moving and is_tapered(body):  # each step has a radius of its own
        return min(end, math.floor(begin) + 1.0)
    return min(end, (int(begin) // SLAB + 1.0) * SLAB)


@routine
def add_leg(
    traffic: Traffic,
    count: int,
    body: Record,
    owner: int,
    kind: int,
    leg: tuple[complex, complex, float, float],
) -> int:
    """Store the leg (a, b, begin, end) after the first `count` pieces, and return the new count."""
    a, b, begin, end = leg
    velocity, since = (b - a) * (1.0 / (end - begin)), begin
    while since < end:
        until = _piece_end(traffic, body, a != b, since, end)
        piece = traffic.pieces[count]
        piece.a, piece.velocity = a + velocity * (since - begin), velocity
        piece.begin, piece.end, piece.owner, piece.kind = since, until, owner, kind
        if kind == FIXED:  # the certificate sees a prefix in its own steps
            piece.radius = radius_on(body, a, b)
        else:
            piece.radius = radius_on(body, piece.a, piece.a + velocity * (until - since))
        file_piece(traffic, count)
        since, count = until, count + 1
    return count


@routine
def file_piece(traffic: Traffic, index: int) -> None:
    piece = traffic.pieces[index]
    ticks = piece.end - piece.begin
    layer = 0 if _is_long(traffic, ticks) else _layer(traffic, int(piece.begin) // SLAB)
    b = piece.a + piece.velocity * ticks
    insert(traffic.buckets, index, piece.a, b, piece.radius + traffic.largest, layer)


@inline
def _is_hard(traffic: Traffic, piece: Record) -> bool:
    return bool(piece.kind == FIXED or (piece.kind == MOVING and not traffic.yielding[piece.owner]))


@inline
def _collides(
    piece: Record, a: complex, velocity: complex, begin: float, end: float, radius: float
) -> bool:
    """Whether a disc that leaves `a` at `begin` and moves until `end` overlaps the piece."""
    since, until = max(begin, piece.begin), min(end, piece.end)
    if since >= until:
        return False
    before = a + velocity * (since - begin) - piece.a - piece.velocity * (since - piece.begin)
    gap = closest_approach(before, before + (velocity - piece.velocity) * (until - since))
    return bool(dot(gap, gap) < (radius + piece.radius) ** 2)


@inline
def _covers(piece: Record, point: complex, radius: float) -> tuple[float, float]:
    """From when until when the piece overlaps a standing disc; an empty span if it never does."""
    offset, rate = point - piece.a, dot(piece.velocity, piece.velocity)
    depth = (radius + piece.radius) ** 2 - dot(offset, offset)
    if rate == 0.0:
        return (piece.begin, piece.end) if depth > 0.0 else (0.0, 0.0)
    along = dot(offset, piece.velocity)
    depth = depth * rate + along * along
    if depth <= 0.0:
        return 0.0, 0.0
    half = math.sqrt(depth)
    since, until = piece.begin + (along - half) / rate, piece.begin + (along + half) / rate
    return max(since, piece.begin), min(until, piece.end)


@inline
def _cell_at(buckets: Buckets, point: complex) -> int:
    return cells_near(buckets, rows_near(buckets, point, point, 0.0).start, point, point, 0.0).start


@inline
def safe_until(traffic: Traffic, point: complex, radius: float, time: float) -> float:
    """The last tick up to which a disc that stands at `point` from `time` on is left alone."""
    buckets, closes, first = traffic.buckets, FOREVER, int(time) // SLAB
    cell = _cell_at(buckets, point)
    for turn in range(buckets.head.shape[1]):
        if (first + turn - 1) * SLAB > closes:
            break
        link = buckets.head[cell, _layer(traffic, first + turn - 1) if turn else 0]
        while link >= 0:
            index, link = follow(buckets, link)
            piece = traffic.pieces[index]
            if piece.end > time and piece.begin < closes and _is_hard(traffic, piece):
                since, until = _covers(piece, point, radius)
                if since < until and until > time:
                    closes = min(closes, np.floor(max(since, time)))
    return closes


@routine
def safe_from(traffic: Traffic, point: complex, radius: float) -> float:
    """The first tick from which a disc at `point` is left alone for ever."""
    buckets, opens = traffic.buckets, 0.0
    cell = _cell_at(buckets, point)
    for layer in range(buckets.head.shape[1]):
        link = buckets.head[cell, layer]
        while link >= 0:
            index, link = follow(buckets, link)
            since, until = _covers(traffic.pieces[index], point, radius)
            if since < until and _is_hard(traffic, traffic.pieces[index]):
                opens = max(opens, np.ceil(until))
    return opens


@inline
def try_move(
    traffic: Traffic, body: Record, move: Move, departure: float, crossed: Indices
) -> tuple[float, float]:
    """Test one departure. Returns it and its toll if the move is possible.

    Otherwise the first number is a later tick before which it certainly is not. Unless it is
    empty, `crossed` gets the number plus 1 of a piece that is crossed for a toll, by its owner.
    """
    buckets, toll, last_owner = traffic.buckets, 0.0, -1
    velocity, end = (move.b - move.a) * (1.0 / move.ticks), departure + move.ticks
    begin, b = departure, move.a
    while begin < end:
        until = _piece_end(traffic, body, move.a != move.b, begin, end)
        a, b = b, move.a + velocity * (until - departure)
        radius, layer = radius_on(body, a, b), _layer(traffic, int(begin) // SLAB)
        turns = buckets.head.shape[1] if _is_long(traffic, until - begin) else 2
        for row in rows_near(buckets, a, b, 0.0):
            for cell in cells_near(buckets, row, a, b, 0.0):
                for turn in range(turns):
                    link = buckets.head[cell, _layer(traffic, layer + turn - 2) if turn else 0]
                    while link >= 0:
                        index, link = follow(buckets, link)
                        piece = traffic.pieces[index]
                        if piece.kind == WITHDRAWN or not _collides(
                            piece, a, velocity, begin, until, radius
                        ):
                            continue
                        if _is_hard(traffic, piece):
                            delay = (
                                1.0
                                if piece.velocity != 0
                                else max(1.0, np.floor(piece.end - until))
                            )
                            while _collides(
                                piece, a, velocity, begin + delay, until + delay, radius
                            ):
                                delay += 1.0
                            return departure + delay, 0.0
                        if piece.owner != last_owner:
                            last_owner = piece.owner
                            toll += traffic.tolls[piece.owner]
                        if len(crossed) and piece.kind != UNPLANNED:
                            crossed[piece.owner] = index + 1
        begin = until
    return departure, toll
