"""Give each robot the soonest arrival that its speed and the passing order allow."""

import math
from typing import NamedTuple

import numpy as np

from tfdp_ros.diffusion.chain import Chain, arrival_of
from tfdp_ros.model.checks import Floats
from tfdp_ros.motion.passing import Ledger, file_step, find_rules, new_ledger, settle_step
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import inline, kernel
from tfdp_ros.world.geometry import Records, norm
from tfdp_ros.world.world import World

_BRIEFEST = 1e-3  # ticks that even a step of no length takes, so that times rise
_EASINGS = 3
_STEPS_PER_CALL = 30_000


class _Clock(NamedTuple):
    """All [waypoints], in ticks."""

    least: Floats  # when the waypoint would be reached with nobody else about
    times: Floats
    bound: Floats  # the time up to which the rules are complete
    latest: Floats  # the time beyond which it would hold up another robot


def retime(chain: Chain, world: World, rounding: float, leeway: float, budget: Budget) -> Floats:
    """The time of each waypoint in seconds. `rounding` is the error to allow for in a length.

    A robot that has to wait starts to slow down up to `leeway` ticks ahead.
    """
    rules = 16 * len(chain.points)  # what is not used is never touched
    while True:
        clock = _Clock(*np.zeros((4, len(chain.points))))
        ledger, tick = new_ledger(chain, world, rules, leeway), 0
        while tick <= chain.duration and ledger.counts[1] <= rules:
            budget.check()
            tick = _hurry(chain, ledger, clock, rounding, tick)
        if ledger.counts[1] <= rules:
            _ease_all(chain, ledger.rules[: ledger.counts[1]], clock, ledger.leeway)
            return clock.times
        rules *= 4


@kernel
def _hurry(chain: Chain, ledger: Ledger, clock: _Clock, rounding: float, tick: int) -> int:
    """The earliest time of every waypoint, tick by tick. Returns the tick at which it paused."""
    times, rules, counts = clock.times, ledger.rules, ledger.counts
    pause = counts[0] + _STEPS_PER_CALL
    while tick <= chain.duration and counts[0] < pause and counts[1] <= len(rules):
        first_step, first_rule = counts[0], counts[1]
        for is_committed in (True, False):  # so that the free steps see the committed ones
            for robot in ledger.longest_first:
                step = chain.first[robot] + tick
                if step >= arrival_of(chain, robot):
                    break
                if (step < chain.departure[robot]) == is_committed:
                    if not is_committed:
                        find_rules(chain, ledger, times, robot, step)
                    file_step(chain, ledger, robot, step)
        _obey(rules[counts[3] : min(counts[1], len(rules))], times)
        for index in range(counts[2], first_step):
            settle_step(ledger, index, times)
        for index in range(first_step, counts[0]):
            robot, step = ledger.steps[index].robot, ledger.steps[index].waypoint
            length = norm(chain.points[step + 1] - chain.points[step]) + rounding
            span = max(length / (chain.bodies[robot].speed * chain.tick), _BRIEFEST)
            span = 1.0 if step < chain.departure[robot] else span
            clock.least[step + 1] = clock.least[step] + span
            times[step + 1] = times[step] + span
        counts[2], counts[3], tick = first_step, first_rule, tick + 1
    return tick


@inline
def _obey(rules: Records, times: Floats) -> None:
    changed = True
    while changed:  # rules within one tick may form rings, whose times all become equal
        changed = False
        for index in range(len(rules)):
            rule = rules[index]
            if times[rule.after] < times[rule.before] - rule.lead:
                times[rule.after], changed = times[rule.before] - rule.lead, True


@kernel
def _ease_all(chain: Chain, rules: Records, clock: _Clock, leeway: float) -> None:
    """Also turns the times into seconds."""
    times, latest, has_prefix = clock.times, clock.latest, False
    for robot in range(len(chain.bodies)):
        has_prefix |= chain.departure[robot] > chain.first[robot]
    for waypoint in range(len(times)):
        # A committed robot waits for nobody, but it is safe from all that keep the chain's clock.
        limit = chain.ticks[waypoint] if has_prefix else math.inf
        clock.bound[waypoint] = min(times[waypoint] + leeway, limit)
    for _ in range(_EASINGS):
        for waypoint in range(len(times)):
            latest[waypoint] = clock.bound[waypoint]
        for index in range(len(rules)):
            rule = rules[index]
            latest[rule.before] = min(latest[rule.before], times[rule.after] + rule.lead)
        for robot in range(len(chain.bodies)):
            _ease(clock, chain.departure[robot], arrival_of(chain, robot))
    for waypoint in range(len(times)):
        times[waypoint] *= chain.tick


@inline
def _ease(clock: _Clock, first: int, last: int) -> None:
    """Spread a robot's waits into slower driving, without delaying its arrival or anyone else.

    Its delay over the distance is pulled taut, like a string, between the present and the latest.
    """
    least, times = clock.least, clock.times
    while first < last:
        low, high, low_at, high_at, corner = -math.inf, math.inf, last, last, last
        rate = 0.0
        for waypoint in range(first + 1, last + 1):
            latest = (
                times[last] if waypoint == last else max(clock.latest[waypoint], times[waypoint])
            )
            per_tick = 1.0 / (least[waypoint] - least[first])
            below, above = (
                (times[waypoint] - times[first]) * per_tick,
                (latest - times[first]) * per_tick,
            )
            if below > high:
                corner, rate = high_at, high
                break
            if above < low:
                corner, rate = low_at, low
                break
            if below >= low - 1e-12:
                low, low_at = max(low, below), waypoint
            if above <= high:
                high, high_at = above, waypoint
            rate = below
        for waypoint in range(first + 1, min(corner + 1, last)):
            times[waypoint] = times[first] + rate * (least[waypoint] - least[first])
        first = corner
