"""Who goes first wherever the steps of two robots come too close.

Any timing that keeps these rules is as free of contact as the chain, and the chain's own clock is
one such timing, so the rules can always be met.
"""

import math
from typing import NamedTuple

import numpy as np

from tfdp_ros.diffusion.chain import Chain, step_radius
from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import inline, kernel
from tfdp_ros.world.buckets import Buckets, cells_near, empty_buckets, follow, insert, rows_near
from tfdp_ros.world.geometry import (
    Indices,
    Record,
    Records,
    closest_approach,
    cross,
    dot,
    norm,
    offset_from,
    record_type,
    segment_offset,
)
from tfdp_ros.world.world import World

# The waypoint `after` may be reached at most `lead` ticks sooner than the waypoint `before`.
_RULE = record_type(before="u4", after="u4", lead="f8")
_STEP = record_type(
    middle="c16",
    reach="f8",
    radius="f8",
    ends="f8",  # its time of arrival; infinite until that is settled
    ceiling="f8",  # the latest of that and of all earlier steps in its cell
    waypoint="i4",
    robot="i4",
    tick="i4",
)


class Ledger(NamedTuple):
    """The steps so far, filed by their middles in the order of their ticks, and their rules."""

    steps: Records  # of _STEP
    buckets: Buckets
    widest: float  # the largest reach of any step
    leeway: float  # ticks; a rule that holds by more than this is left out
    rules: Records  # of _RULE
    counts: Indices  # the steps, the rules, and how many of both there were a tick earlier
    covered: Indices  # [robots]: for the step in hand, the latest step of each that has a rule
    longest_first: Indices  # [robots]


def new_ledger(chain: Chain, world: World, rules: int, leeway: float) -> Ledger:
    count, robots = len(chain.points), len(chain.bodies)
    widest = _widest_step(chain)
    buckets = empty_buckets(world.low, world.high, 2.0 * widest, count, 1)
    return Ledger(
        np.empty(count, _STEP),
        buckets,
        widest,
        leeway,
        np.empty(rules, _RULE),
        np.zeros(4, np.int64),
        np.zeros(robots, np.int64),
        (chain.first[:-1] - chain.first[1:]).argsort(kind="stable"),
    )


@kernel
def _widest_step(chain: Chain) -> float:
    widest = 0.0
    for robot in range(len(chain.bodies)):
        longest = 0.0
        for step in range(chain.first[robot], chain.first[robot + 1] - 1):
            stride = chain.points[step + 1] - chain.points[step]
            longest = max(longest, dot(stride, stride))
        widest = max(widest, chain.reaches[robot] + 0.5 * math.sqrt(longest))
    return widest


@inline
def _describe(chain: Chain, ledger: Ledger, robot: int, waypoint: int) -> Record:
    """The next free entry, filled in."""
    a, b, step = chain.points[waypoint], chain.points[waypoint + 1], ledger.steps[ledger.counts[0]]
    step.waypoint, step.robot, step.tick = waypoint, robot, waypoint - chain.first[robot]
    step.middle, step.radius = (a + b) * 0.5, step_radius(chain, robot, waypoint)
    step.reach, step.ends, step.ceiling = step.radius + 0.5 * norm(b - a), math.inf, math.inf
    return step


@inline
def file_step(chain: Chain, ledger: Ledger, robot: int, waypoint: int) -> None:
    middle = _describe(chain, ledger, robot, waypoint).middle
    insert(ledger.buckets, ledger.counts[0], middle, middle, 0.0, 0)
    ledger.counts[0] += 1


@inline
def settle_step(ledger: Ledger, index: int, times: Floats) -> None:
    """Note when a step ends. Each step has one link, so they share their numbers."""
    step, earlier = ledger.steps[index], follow(ledger.buckets, index)[1]
    step.ends = times[step.waypoint + 1]
    step.ceiling = max(step.ends, ledger.steps[earlier].ceiling) if earlier >= 0 else step.ends


@inline
def find_rules(chain: Chain, ledger: Ledger, times: Floats, robot: int, waypoint: int) -> None:
    """Add the rules between a step and the filed ones that end late enough to matter."""
    own, buckets = _describe(chain, ledger, robot, waypoint), ledger.buckets
    middle, reach, since = own.middle, own.reach, times[waypoint] - ledger.leeway
    stamp = (ledger.counts[0] + 1) << 32  # outranks all that earlier steps left in `covered`
    for row in rows_near(buckets, middle, middle, reach + ledger.widest):
        for cell in cells_near(buckets, row, middle, middle, reach + ledger.widest):
            link = buckets.head[cell, 0]
            while link >= 0 and ledger.steps[link].ceiling > since:
                index, other = link, ledger.steps[link]
                link, apart = follow(buckets, link)[1], middle - other.middle
                if (
                    dot(apart, apart) < (reach + other.reach) ** 2
                    and other.robot != robot
                    and ledger.covered[other.robot] < stamp + index
                ):
                    apart = chain.points[other.waypoint + 1] - chain.points[waypoint]
                    lead = _time_to_close(chain, own, other, apart)
                    if other.ends - lead <= since or not _are_close(chain, own, other):
                        continue
                    if other.tick < own.tick:  # this rule covers the robot's earlier steps too
                        ledger.covered[other.robot] = stamp + index
                        _add(ledger, other.waypoint + 1, waypoint, lead)
                    else:
                        _keep_abreast(chain, ledger, own, other)


@inline
def _time_to_close(chain: Chain, own: Record, other: Record, apart: complex) -> float:
    """The ticks that the faster of two robots needs to reach the other, from so far `apart`."""
    speed = max(chain.bodies[own.robot].speed, chain.bodies[other.robot].speed)
    return float(max(norm(apart) - own.radius - other.radius, 0.0) / (speed * chain.tick))


@inline
def _are_close(chain: Chain, own: Record, other: Record) -> bool:
    gap, needed = own.middle - other.middle, (own.radius + other.radius) ** 2
    if dot(gap, gap) >= needed:
        points, one, two = chain.points, own.waypoint, other.waypoint
        gap = segment_offset(points[one], points[one + 1], points[two], points[two + 1])
    return bool(dot(gap, gap) < needed)


@inline
def _keep_abreast(chain: Chain, ledger: Ledger, own: Record, other: Record) -> None:
    """The rules for two steps of the same tick."""
    points, one, two, needed = chain.points, own.waypoint, other.waypoint, own.radius + other.radius
    gap = closest_approach(points[one] - points[two], points[one + 1] - points[two + 1])
    lead = _time_to_close(chain, own, other, gap)
    for leader, follower in ((one, two), (two, one)):
        if not _may_lead(chain, leader, follower, needed):
            _add(ledger, follower, leader, lead)
            _add(ledger, follower + 1, leader + 1, lead)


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
def _add(ledger: Ledger, before: int, after: int, lead: float) -> None:
    count = ledger.counts[1]
    if count < len(ledger.rules):
        rule = ledger.rules[count]
        rule.before, rule.after, rule.lead = before, after, lead
    ledger.counts[1] += 1
