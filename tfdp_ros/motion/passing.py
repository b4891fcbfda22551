"""Who goes first wherever the steps of two robots come too close.

Any timing that keeps these rules is as free of contact as the chain, and the chain's own clock is
one such timing, so the rules can always be met.
"""

from typing import NamedTuple

import numpy as np

from tfdp_ros.diffusion.chain import Chain, arrival_of, is_free, step_radius
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import inline, kernel, routine
from tfdp_ros.world.buckets import (
    Buckets,
    cells_near,
    empty_buckets,
    enlarged,
    follow,
    insert,
    overflowed,
    rows_near,
)
from tfdp_ros.world.geometry import (
    Indices,
    Record,
    Records,
    cross,
    dot,
    norm,
    offset_from,
    record_type,
    segment_offset,
)
from tfdp_ros.world.world import World

WINDOW = 48  # ticks; steps that are farther apart get no rule, so no timing may swap them
_STEP = record_type(middle="c16", reach="f8", radius="f8", waypoint="i4", robot="i4", tick="i4")
_STEPS_PER_CALL = 50_000


class PassingOrder(NamedTuple):
    rules: Indices  # [rules, 2]: the second waypoint may not be reached before the first
    first_rule: Indices  # [ticks + 1]: the rules that each tick's steps gave rise to


class _Ledger(NamedTuple):
    steps: Records  # of _STEP, by tick
    buckets: Buckets
    latest: Indices  # [robots]: for the step in hand, the latest waypoint of each with a rule
    order: PassingOrder


def passing_order(chain: Chain, world: World, budget: Budget) -> PassingOrder:
    by_tick = np.argsort(chain.ticks.astype(np.int32), kind="stable")
    steps = np.empty(len(by_tick), _STEP)
    steps = steps[: _list_steps(chain, by_tick, steps)]
    side = 2.0 * float(steps["reach"].mean()) if len(steps) else 1.0
    buckets = empty_buckets(world.low, world.high, side, 6 * len(steps))
    first_rule, capacity = np.zeros(int(chain.ticks.max()), np.int64), 4 * len(steps)
    while True:
        order = PassingOrder(np.empty((capacity, 2), np.int64), first_rule)
        ledger, count = _Ledger(steps, buckets, np.full(len(chain.bodies), -1), order), 0
        for first in range(0, len(steps), _STEPS_PER_CALL):
            budget.check()
            count = _find_rules(chain, ledger, first, min(first + _STEPS_PER_CALL, len(steps)), count)
        if count <= capacity and not overflowed(buckets):
            return PassingOrder(order.rules[:count], first_rule)
        buckets, capacity = enlarged(buckets), max(count, capacity)


@kernel
def _list_steps(chain: Chain, by_tick: Indices, steps: Records) -> int:
    count, robot = 0, 0
    for index in range(len(by_tick)):
        waypoint = by_tick[index]
        if waypoint < chain.first[robot]:
            robot = 0
        while chain.first[robot + 1] <= waypoint:
            robot += 1
        if waypoint < arrival_of(chain, robot):
            a, b, step = chain.points[waypoint], chain.points[waypoint + 1], steps[count]
            step.waypoint, step.robot, step.tick = waypoint, robot, waypoint - chain.first[robot]
            step.middle, step.radius = (a + b) * 0.5, step_radius(chain, robot, waypoint)
            step.reach = step.radius + 0.5 * norm(b - a)
            count += 1
    return count


@kernel
def _find_rules(chain: Chain, ledger: _Ledger, first: int, stop: int, count: int) -> int:
    buckets = ledger.buckets
    for own_index in range(first, stop):
        own = ledger.steps[own_index]
        stamp = own_index << 32  # outranks all that earlier steps left in `latest`
        for row in rows_near(buckets, own.middle, own.middle, own.reach):
            for cell in cells_near(buckets, row, own.middle, own.middle, own.reach):
                link = buckets.head[cell, 0]
                while link >= 0:
                    index, link = follow(buckets, link)
                    other = ledger.steps[index]
                    if other.tick < own.tick - WINDOW:
                        break
                    if other.robot == own.robot or ledger.latest[other.robot] >= stamp + index:
                        continue
                    if _are_close(chain, own, other):
                        # A rule for this step covers the other robot's earlier ones, unless
                        # the two run at the same time.
                        if other.tick < own.tick:
                            ledger.latest[other.robot] = stamp + index
                        count = _add_rules(chain, ledger.order.rules, count, own, other)
        insert(buckets, own_index, own.middle, own.middle, own.reach, 0)
        ledger.order.first_rule[own.tick + 1] = count
    return count


@inline
def _are_close(chain: Chain, own: Record, other: Record) -> bool:
    apart = own.middle - other.middle
    if dot(apart, apart) >= (own.reach + other.reach) ** 2:
        return False
    if not (is_free(chain, own.robot, own.waypoint) or is_free(chain, other.robot, other.waypoint)):
        return False
    points, one, two = chain.points, own.waypoint, other.waypoint
    gap = segment_offset(points[one], points[one + 1], points[two], points[two + 1])
    return bool(dot(gap, gap) < (own.radius + other.radius) ** 2)


@routine
def _add_rules(chain: Chain, rules: Indices, count: int, own: Record, other: Record) -> int:
    if other.tick < own.tick:
        return _add(rules, count, other.waypoint + 1, own.waypoint)
    for leader, follower in ((own, other), (other, own)):
        if not _may_lead(chain, leader.waypoint, follower.waypoint, own.radius + other.radius):
            count = _add(rules, count, follower.waypoint, leader.waypoint)
            count = _add(rules, count, follower.waypoint + 1, leader.waypoint + 1)
    return count


@inline
def _may_lead(chain: Chain, leader: int, follower: int, needed: float) -> bool:
    """Whether one of two simultaneous steps may run ahead of the other by any amount.

    Their relative positions then fill a triangle, of which one side is known to be clear.
    """
    points = chain.points
    begin, end = points[leader] - points[follower], points[leader + 1] - points[follower + 1]
    ahead = points[leader + 1] - points[follower]
    turn = cross(begin, ahead)
    surrounds = turn * cross(ahead, end) > 0.0 and turn * cross(end, begin) > 0.0
    nearest = min(norm(offset_from(0j, begin, ahead)), norm(offset_from(0j, ahead, end)))
    return nearest >= needed and not surrounds


@inline
def _add(rules: Indices, count: int, before: int, after: int) -> int:
    if count < len(rules):
        rules[count, 0], rules[count, 1] = before, after
    return count + 1
