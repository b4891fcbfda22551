"""Give each robot the soonest arrival that its speed and the passing order allow."""

import math
from typing import NamedTuple

import numpy as np

from tfdp_ros.diffusion.chain import Chain, arrival_of
from tfdp_ros.model.checks import Floats
from tfdp_ros.motion.passing import WINDOW, PassingOrder
from tfdp_ros.runtime.jit import inline, kernel, routine
from tfdp_ros.world.geometry import norm

_BRIEFEST = 1e-3  # ticks that even a step of no length takes, so that times rise
_EASINGS = 3


class _Clock(NamedTuple):
    """All [waypoints], in ticks."""

    least: Floats  # when the waypoint would be reached with nobody else about
    times: Floats
    latest: Floats  # the time beyond which it would hold up another robot
    frontier: Floats  # [ticks]: a bound on the times of all robots at one tick


def retime(chain: Chain, order: PassingOrder, rounding: float) -> Floats:
    """The time of each waypoint in seconds. `rounding` is the error to allow for in a length."""
    count = len(chain.points)
    clock = _Clock(np.zeros(count), np.zeros(count), np.empty(count), np.zeros(len(order.first_rule)))
    _retime(chain, order, clock, rounding)
    return clock.times * chain.tick


@kernel
def _retime(chain: Chain, order: PassingOrder, clock: _Clock, rounding: float) -> None:
    for robot in range(len(chain.bodies)):
        pace = 1.0 / (chain.bodies[robot].speed * chain.tick)
        for step in range(chain.first[robot], arrival_of(chain, robot)):
            drive = (norm(chain.points[step + 1] - chain.points[step]) + rounding) * pace
            span = 1.0 if step < chain.departure[robot] else max(drive, _BRIEFEST)
            clock.least[step + 1] = clock.least[step] + span
    _hurry(chain, order, clock)
    for _ in range(_EASINGS):
        _find_latest(chain, order, clock)
        for robot in range(len(chain.bodies)):
            _ease(clock, chain.departure[robot], arrival_of(chain, robot))


@routine
def _hurry(chain: Chain, order: PassingOrder, clock: _Clock) -> None:
    """The earliest time of every waypoint, tick by tick."""
    times, ticks = clock.times, len(order.first_rule)
    for tick in range(ticks):
        floor = clock.frontier[tick - WINDOW] if tick > WINDOW else 0.0
        for robot in range(len(chain.bodies)):
            waypoint = chain.first[robot] + tick
            if tick > 0 and waypoint <= arrival_of(chain, robot):
                span = clock.least[waypoint] - clock.least[waypoint - 1]
                times[waypoint] = max(times[waypoint], times[waypoint - 1] + span, floor)
        changed = True
        while changed:  # rules within one tick may form rings, whose times all become equal
            changed = False
            for rule in range(order.first_rule[max(tick - 1, 0)], order.first_rule[min(tick + 1, ticks - 1)]):
                before, after = order.rules[rule, 0], order.rules[rule, 1]
                if times[after] < times[before]:
                    times[after], changed = times[before], True
        clock.frontier[tick] = clock.frontier[max(tick - 1, 0)]
        for robot in range(len(chain.bodies)):
            if chain.first[robot] + tick <= arrival_of(chain, robot):
                clock.frontier[tick] = max(clock.frontier[tick], times[chain.first[robot] + tick])


@routine
def _find_latest(chain: Chain, order: PassingOrder, clock: _Clock) -> None:
    soonest = clock.frontier
    for tick in range(len(soonest)):
        soonest[tick] = math.inf
    for robot in range(len(chain.bodies)):
        for tick in range(arrival_of(chain, robot) + 1 - chain.first[robot]):
            soonest[tick] = min(soonest[tick], clock.times[chain.first[robot] + tick])
    for waypoint in range(len(chain.points)):
        later = int(chain.ticks[waypoint]) + WINDOW
        clock.latest[waypoint] = soonest[later] if later < len(soonest) else math.inf
    for rule in range(len(order.rules)):
        before, after = order.rules[rule, 0], order.rules[rule, 1]
        clock.latest[before] = min(clock.latest[before], clock.times[after])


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
            latest = times[last] if waypoint == last else max(clock.latest[waypoint], times[waypoint])
            per_tick = 1.0 / (least[waypoint] - least[first])
            below, above = (times[waypoint] - times[first]) * per_tick, (latest - times[first]) * per_tick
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
