"""Who goes first wherever the footprints that two robots sweep come together.

Of two steps that meet, the one that the plan ends first goes first. Steps that overlap in time are
cut into pieces a tenth of the margin long. Pieces that overlap in time too cannot meet, since the
plan keeps the whole margin and footprints get nine tenths of it. So every rule points forward in
the plan's time, and there is no cycle. Where a plan lacks its margin that argument fails, so the
order is also run through before it is used.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tfdp_ros.execution.route import STEPS_PER_MARGIN, Route
from tfdp_ros.model import InvalidInput, Trajectory
from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import builder, inline, integer, kernel, routine
from tfdp_ros.world.buckets import Buckets, cells_near, empty_buckets, follow, insert, rows_near
from tfdp_ros.world.fleet import TOLERANCE
from tfdp_ros.world.geometry import (
    Indices,
    Record,
    Records,
    dot,
    norm,
    offset_from,
    record_type,
    segment_offset,
)

_PIECES = 5
ALLOWANCE = 1 - 1 / (STEPS_PER_MARGIN * _PIECES)  # of the margin: how far a robot may stray

_STEP = record_type(
    a="c16", b="c16", enters="f8", leaves="f8", begins="f8", ends="f8", radius="f8", robot="i8"
)
# `robot` may not go beyond the distance `at` until `leader` has covered `needed`.
_RULE = record_type(robot="i8", at="f8", leader="i8", needed="f8")


class Order:
    """The rules of one plan, and how many of them have been met."""

    def __init__(
        self, names: Sequence[str], routes: dict[int, Route], radii: Floats, margin: float
    ) -> None:
        """Raises `InvalidInput` if the robots would wait for each other in a ring."""
        steps = _steps(routes, radii)
        rules = np.empty(0, _RULE)
        if len(steps):
            points = steps["a"]
            low, high = (complex(end(points.real), end(points.imag)) for end in (np.min, np.max))
            rules = _find_rules(steps, low, high, float(radii.max()), margin, len(names))
        self._rules = rules[np.lexsort((rules["at"], rules["robot"]))]
        first = self._rules["robot"].searchsorted(np.arange(len(names) + 1))
        self._next, self._stop = first[:-1].copy(), first[1:]
        self.leaders = np.full(len(names), -1)  # whom each waits for at its limit, or -1
        beginnings = np.zeros(len(names))
        beginnings[list(routes)] = [route.along[0] for route in routes.values()]
        self._refuse_rings(names, beginnings)
        self._next[:] = first[:-1]

    def limits(self, progress: Floats) -> Floats:
        """How far along its route each robot may go. `progress` must never fall."""
        limits = np.empty(len(progress))
        _meet_rules(self._rules, self._next, self._stop, progress, limits, self.leaders)
        return limits

    def _refuse_rings(self, names: Sequence[str], progress: Floats) -> None:
        while not np.array_equal(progress, limits := self.limits(progress)):
            progress = limits
        if (self.leaders >= 0).any():
            chain = [int(self.leaders.argmax())]
            while (leader := int(self.leaders[chain[-1]])) not in chain:
                chain.append(leader)
            ring = [names[each] for each in (*chain[chain.index(leader) :], leader)]
            waits = ", which waits for ".join(ring[1:])
            raise InvalidInput(f"there is no room for any order: {ring[0]} waits for {waits}")


def compile_order() -> None:
    """Compile or load the kernels, which would otherwise happen while robots drive."""
    move = Trajectory("", np.arange(2.0), np.eye(2), np.zeros(2))
    Order([""], {0: Route.of(move, 1.0)}, np.ones(1), 1.0)


def _steps(routes: dict[int, Route], radii: Floats) -> Records:
    steps, used = np.empty(sum(len(route.times) for route in routes.values()), _STEP), 0
    for robot, route in routes.items():
        own, used = steps[used : used + len(route.times)], used + len(route.times)
        own["a"], own["b"] = route.points[:-1], route.points[1:]
        own["enters"], own["leaves"] = route.along[:-1], route.along[1:]
        own["begins"], own["ends"] = route.times.T
        own["radius"], own["robot"] = radii[robot], robot
    return steps


@kernel
def _meet_rules(
    rules: Records,
    unmet: Indices,
    stop: Indices,
    progress: Floats,
    limits: Floats,
    leaders: Indices,
) -> None:
    for robot in range(len(progress)):
        limits[robot], leaders[robot] = math.inf, -1
        while unmet[robot] < stop[robot]:
            rule = rules[unmet[robot]]
            if progress[rule.leader] < rule.needed:
                limits[robot], leaders[robot] = rule.at, rule.leader
                break
            unmet[robot] += 1


class _Found(NamedTuple):
    rules: Records
    used: Indices  # [1]: may exceed the room in `rules`
    known: Floats  # [robots]: what the robot in hand already needs of each
    pieces: Records  # [2] of _STEP


@builder
def _find_rules(
    steps: Records, low: complex, high: complex, widest: float, margin: float, robots: int
) -> Records:
    buckets = empty_buckets(low, high, widest + margin, len(steps), integer(1))
    for index in range(len(steps)):
        insert(buckets, index, steps[index].a, steps[index].a, 0.0, 0)
    known, pieces, room = np.empty(robots, np.float64), np.empty(2, _STEP), 2 * len(steps)
    while True:
        found = _Found(np.empty(room, _RULE), np.zeros(1, np.int64), known, pieces)
        for index in range(len(steps)):
            if index == 0 or steps[index].robot != steps[index - 1].robot:
                known.fill(-math.inf)
            if steps[index].ends > 0.0:  # what has been released waits for nobody
                _follow_leaders(steps, buckets, steps[index], widest, margin, found)
        if found.used[0] <= room:
            return found.rules[: found.used[0]]
        room = found.used[0]


@routine
def _follow_leaders(
    steps: Records, buckets: Buckets, own: Record, widest: float, margin: float, found: _Found
) -> None:
    spare = 2.0 * ALLOWANCE * margin
    reach = own.radius + widest + spare + 2.0 * margin / STEPS_PER_MARGIN
    for row in rows_near(buckets, own.a, own.a, reach):
        for cell in cells_near(buckets, row, own.a, own.a, reach):
            link = buckets.head[cell, 0]
            while link >= 0:
                index, link = follow(buckets, link)
                other = steps[index]
                if (
                    other.begins >= own.ends
                    or other.robot == own.robot
                    or other.leaves <= found.known[other.robot]
                    or not _meet(own, other, spare)
                ):
                    continue
                if other.ends <= own.begins:
                    found.known[other.robot] = other.leaves
                    _add(found, own, other)
                else:
                    _follow_in_pieces(own, other, spare, found)


@routine
def _follow_in_pieces(own: Record, other: Record, spare: float, found: _Found) -> None:
    mine, theirs = found.pieces[0], found.pieces[1]
    for part in range(_PIECES):
        _cut(own, part, mine)
        for other_part in range(_PIECES - 1, -1, -1):
            _cut(other, other_part, theirs)
            if theirs.ends <= mine.begins:
                leads = _meet(mine, theirs, spare)
            else:  # at the same time: that can happen only where the plan has next to no margin
                leads = (
                    theirs.begins < mine.ends
                    and _meet(mine, theirs, -TOLERANCE)
                    and (_room(theirs, mine), theirs.robot) > (_room(mine, theirs), mine.robot)
                )
            if leads:
                _add(found, mine, theirs)
                break


@inline
def _cut(step: Record, part: int, piece: Record) -> None:
    """Weighted so that the outer pieces end exactly as the step does."""
    u, v = part / _PIECES, (part + 1) / _PIECES
    piece.a, piece.b = step.a * (1 - u) + step.b * u, step.a * (1 - v) + step.b * v
    piece.enters = step.enters * (1 - u) + step.leaves * u
    piece.leaves = step.enters * (1 - v) + step.leaves * v
    piece.begins = step.begins * (1 - u) + step.ends * u
    piece.ends = step.begins * (1 - v) + step.ends * v
    piece.radius, piece.robot = step.radius, step.robot


@inline
def _meet(one: Record, two: Record, spare: float) -> bool:
    needed, apart = one.radius + two.radius + spare, one.a - two.a
    if dot(apart, apart) >= (needed + one.leaves - one.enters + two.leaves - two.enters) ** 2:
        return False
    return norm(segment_offset(one.a, one.b, two.a, two.b)) < needed


@inline
def _room(first: Record, second: Record) -> float:
    """The least distance between two robots that take their steps one after the other."""
    before = norm(offset_from(second.a, first.a, first.b))
    return min(before, norm(offset_from(first.b, second.a, second.b)))


@inline
def _add(found: _Found, own: Record, other: Record) -> None:
    if found.used[0] < len(found.rules):
        rule = found.rules[found.used[0]]
        rule.robot, rule.at, rule.leader, rule.needed = (
            own.robot,
            own.enters,
            other.robot,
            other.leaves,
        )
    found.used[0] += 1
