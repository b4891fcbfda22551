"""Time the paths under acceleration limits, by driving all robots along them sample by sample.

Every robot always holds a promise: samples that bring it to rest, clear of the promises of all
others. It may swap that for one that goes farther. It never promises to rest where a robot that
comes earlier in the chain has yet to pass, so the hindmost can always go on.
"""

import math
from typing import NamedTuple

import numpy as np

from tfdp_ros.diffusion.chain import Chain, arrival_of
from tfdp_ros.model import Status
from tfdp_ros.model.checks import Floats
from tfdp_ros.model.plan import LONGEST_SPAN
from tfdp_ros.motion.braking import DRIVER, Run, brake, leaves_circle, point_on
from tfdp_ros.motion.trajectories import Timed
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import inline, integer, kernel, routine
from tfdp_ros.search.refusal import NoPlan
from tfdp_ros.world.bodies import radius_on
from tfdp_ros.world.buckets import (
    Buckets,
    cells_near,
    empty_buckets,
    follow,
    insert,
    roll_back,
    rows_near,
)
from tfdp_ros.world.geometry import (
    Indices,
    Points,
    Records,
    closest_approach,
    norm,
    offset_from,
)
from tfdp_ros.world.walls import Walls, is_clear
from tfdp_ros.world.world import World

_MOST_SAMPLES = 10_000_000  # robots times the samples of the slowest
_ARRIVED, _GOING, _JAMMED = range(3)
_TRIES, _ROUNDS = 6, 3
_WORK_PER_CALL = 1_000_000  # samples tried


class _Road(NamedTuple):
    chain: Chain
    nominal: Floats  # [waypoints]: seconds; no robot runs ahead of these
    owners: Indices  # [waypoints]
    walls: Walls
    steps: Buckets  # by their middles
    reach: float  # the most that a step's disc reaches from its middle
    interval: float  # seconds between samples
    drivers: Records  # of DRIVER
    whereabouts: Buckets  # the robots now
    places: Floats  # [robots, samples]
    points: Points  # [robots, samples]
    trial: Run


def drive(
    chain: Chain, nominal: Floats, world: World, rounding: float, budget: Budget
) -> Timed | None:
    """The motion, or None if robots that have no room at all between them jam."""
    bodies, count = chain.bodies, len(chain.bodies)
    per_tick = math.ceil(chain.tick / LONGEST_SPAN)
    interval, drivers = chain.tick / per_tick, np.zeros(count, DRIVER)
    drivers["stride"] = bodies["speed"] * interval - rounding
    drivers["change"] = bodies["accel"] * interval**2 - 2 * rounding
    drivers["end"], drivers["nominal"] = chain.first[1:] - 2, chain.departure
    drivers["departure"] = drivers["resting"] = (chain.departure - chain.first[:-1]) * per_tick
    braking = 8 + int(4 * min((bodies["speed"] / bodies["accel"]).max() / interval, 1e6))
    strides = abs(np.diff(chain.points))
    strides[chain.first[1:-1] - 1] = 0.0
    reach = float(chain.reaches.max() + strides.max() / 2)
    road = _Road(
        chain,
        nominal,
        np.repeat(np.arange(count), np.diff(chain.first)),
        world.walls,
        empty_buckets(world.low, world.high, 2 * reach, len(chain.points), 1),
        reach,
        interval,
        drivers,
        empty_buckets(world.low, world.high, 12 * reach, count, 1),
        np.empty((count, 0)),
        np.empty((count, 0), np.complex128),
        Run(np.empty(braking), np.empty(braking, np.complex128)),
    )
    sample, outcome = 0, _GOING
    wanted = int(max(nominal.max() / interval, drivers["departure"].max())) + braking + 2
    while outcome == _GOING:
        budget.check()
        if sample + braking + 2 >= road.places.shape[1]:
            if (wanted := wanted * 3 // 2) * count > _MOST_SAMPLES:
                need = f"{count} robots would need {wanted:,} samples each for max_accel"
                raise NoPlan(
                    Status.INVALID_REQUEST, [f"{need}; the limit is {_MOST_SAMPLES:,} in all"]
                )
            road = road._replace(
                places=_wider(road.places, wanted), points=_wider(road.points, wanted)
            )
        sample, outcome = _drive(road, sample, float(nominal.max()))
    if outcome == _JAMMED:
        return None
    rows, moved = np.arange(count) * wanted, drivers["resting"] > drivers["departure"]
    last, points = rows + drivers["resting"], road.points.ravel()
    points[last + 1] = points[last]  # coming to rest takes one more interval
    last += moved & (bodies["accel"] < math.inf)
    return Timed(
        rows + drivers["departure"], last, np.tile(np.arange(wanted) * interval, count), points
    )


def _wider(rows: np.ndarray, columns: int) -> np.ndarray:
    wider = np.zeros((len(rows), columns), rows.dtype)
    wider[:, : rows.shape[1]] = rows
    return wider


@kernel
def _drive(road: _Road, sample: int, nominal_end: float) -> tuple[int, int]:
    """Go on from `sample` for a while. Returns the next one, and how things stand."""
    drivers, horizon = road.drivers, len(road.trial.places)
    if sample == 0:
        _line_up(road)
    pause = sample + 1 + _WORK_PER_CALL // (horizon * len(drivers))
    while sample < min(pause, road.places.shape[1] - horizon - 2):
        farthest = _take_stock(road, sample)
        is_moving, is_done = False, True
        for _ in range(_ROUNDS):
            is_held = has_gained = False
            for robot in range(len(drivers)):
                if sample >= drivers[robot].departure and _stop(road, robot) < drivers[robot].end:
                    gained, held = _go_farther(road, robot, sample, farthest)
                    has_gained, is_held = has_gained or gained, is_held or held
                    farthest = max(farthest, drivers[robot].ahead)
            if not (is_held and has_gained):
                break
        for robot in range(len(drivers)):
            is_moving |= drivers[robot].resting > sample
            is_done &= _stop(road, robot) == drivers[robot].end
        if is_done or (not is_moving and sample * road.interval > nominal_end):
            return sample, _ARRIVED if is_done else _JAMMED
        sample += 1
    return sample, _GOING


@inline
def _line_up(road: _Road) -> None:
    chain = road.chain
    for robot in range(len(road.drivers)):
        first, departure = chain.first[robot], road.drivers[robot].departure
        for sample in range(departure + 1):
            place = first + (chain.departure[robot] - first) * sample / max(departure, 1)
            road.places[robot, sample] = place
            road.points[robot, sample] = point_on(chain.points, place)
    for tick in range(chain.duration, -1, -1):  # so that each list runs from early to late
        for robot in range(len(road.drivers)):
            step = chain.first[robot] + tick
            if step < arrival_of(chain, robot):
                middle = (chain.points[step] + chain.points[step + 1]) * 0.5
                insert(road.steps, step, middle, middle, 0.0, 0)


@inline
def _stop(road: _Road, robot: int) -> float:
    return float(road.places[robot, road.drivers[robot].resting])


@inline
def _at(road: _Road, robot: int, sample: int) -> complex:
    return complex(road.points[robot, min(sample, road.drivers[robot].resting)])


@inline
def _take_stock(road: _Road, sample: int) -> float:
    """File the robots where they are. Returns how far any has promised to go from there."""
    roll_back(road.whereabouts, integer(0))
    farthest = 0.0
    for robot in range(len(road.drivers)):
        driver, point = road.drivers[robot], _at(road, robot, sample)
        if sample >= driver.departure:  # till then, the order of the chain keeps others clear
            insert(road.whereabouts, robot, point, point, 0.0, 0)
            driver.ahead = _spread(road.points[robot, sample : driver.resting + 1], point)
            farthest = max(farthest, driver.ahead)
    return farthest


@inline
def _spread(points: Points, center: complex) -> float:
    farthest = 0.0
    for index in range(len(points)):
        farthest = max(farthest, norm(points[index] - center))
    return farthest


@routine
def _go_farther(road: _Road, robot: int, sample: int, farthest: float) -> tuple[bool, bool]:
    """Try for a farther place at the next sample. Did it get one? Did others hold it back?"""
    driver, path, trial = road.drivers[robot], road.chain.points, road.trial
    point, low = _at(road, robot, sample), road.places[robot, min(sample + 1, driver.resting)]
    high = leaves_circle(path, low, _nominal_place(road, robot, sample + 1), point, driver.stride)
    if driver.change < math.inf:
        is_first = sample == driver.departure  # then only half an interval counts
        coasting = point if is_first else point + (point - _at(road, robot, sample - 1))
        high = leaves_circle(path, low, high, coasting, driver.change * (0.5 if is_first else 1.0))
    has_gained, is_held, place = False, False, high
    for attempt in range(4 * _TRIES):
        is_stranded = driver.resting <= sample and low + 1e-6 < place
        if place <= low or (attempt >= _TRIES and not is_stranded):
            break
        trial.places[0], trial.points[0] = place, point_on(path, place)
        last = brake(path, driver, point, trial)
        is_possible = last >= 0 and _keeps_off_walls(road, robot, sample, last)
        if is_possible and _keeps_off_others(road, robot, sample, last, farthest):
            _promise(road, robot, sample, last)
            has_gained, low = True, place
        else:
            is_held, high = is_held or is_possible, place
        # Only a sample right on a corner cuts nothing off it.
        is_corner_next = attempt == 0 and driver.resting <= sample + 1 and low < int(low) + 1 < high
        place = int(low) + 1.0 if is_corner_next else 0.5 * (low + high)
    return has_gained, is_held


@inline
def _nominal_place(road: _Road, robot: int, sample: int) -> float:
    driver, time, nominal = road.drivers[robot], sample * road.interval, road.nominal
    while driver.nominal < driver.end and nominal[driver.nominal + 1] <= time:
        driver.nominal += 1
    step = driver.nominal
    if step == driver.end:
        return float(step)
    return float(step + max(time - nominal[step], 0.0) / (nominal[step + 1] - nominal[step]))


@inline
def _promise(road: _Road, robot: int, sample: int, last: int) -> None:
    driver, places, points = road.drivers[robot], road.places[robot], road.points[robot]
    for waited in range(driver.resting + 1, sample + 1):
        places[waited], points[waited] = places[driver.resting], points[driver.resting]
    for index in range(last + 1):
        places[sample + 1 + index] = road.trial.places[index]
        points[sample + 1 + index] = road.trial.points[index]
    driver.resting = sample + 1 + last
    driver.ahead = _spread(road.trial.points[: last + 1], points[sample])


@inline
def _keeps_off_walls(road: _Road, robot: int, sample: int, last: int) -> bool:
    """The path is clear, so only a move that cuts a corner of it needs a test."""
    body, trial = road.chain.bodies[robot], road.trial
    place = road.places[robot, min(sample, road.drivers[robot].resting)]
    point = _at(road, robot, sample)
    for index in range(last + 1):
        following = trial.points[index]
        cuts_corner = int(place) + 1 < trial.places[index]
        if cuts_corner and not is_clear(
            road.walls, point, following, radius_on(body, point, following)
        ):
            return False
        place, point = trial.places[index], following
    return True


@inline
def _keeps_off_others(road: _Road, robot: int, sample: int, last: int, farthest: float) -> bool:
    if _would_block(road, robot, sample, road.trial.places[last], road.trial.points[last]):
        return False
    buckets, point = road.whereabouts, _at(road, robot, sample)
    reach = _spread(road.trial.points[: last + 1], point) + 2.0 * road.reach
    for row in rows_near(buckets, point, point, reach + farthest):
        for cell in cells_near(buckets, row, point, point, reach + farthest):
            link = buckets.head[cell, 0]
            while link >= 0:
                other, link = follow(buckets, link)
                is_near = norm(_at(road, other, sample) - point) < reach + road.drivers[other].ahead
                if other != robot and is_near and _would_touch(road, robot, other, sample, last):
                    return False
    return True


@inline
def _would_touch(road: _Road, robot: int, other: int, sample: int, last: int) -> bool:
    bodies, a, c = road.chain.bodies, _at(road, robot, sample), _at(road, other, sample)
    for index in range(max(last + 1, road.drivers[other].resting - sample)):
        b, d = road.trial.points[min(index, last)], _at(road, other, sample + 1 + index)
        needed = radius_on(bodies[robot], a, b) + radius_on(bodies[other], c, d)
        if norm(a - c) < bodies[robot].radius + bodies[other].radius:  # two that start overlapping
            needed = norm(a - c)
        if norm(closest_approach(a - c, b - d)) < needed * (1.0 - 1e-12):
            return True
        a, c = b, d
    return False


@inline
def _would_block(road: _Road, robot: int, sample: int, place: float, point: complex) -> bool:
    """Whether resting here is in the way of a robot that passes earlier in the chain."""
    chain, buckets = road.chain, road.steps
    radius, tick = radius_on(chain.bodies[robot], point, point), place - chain.first[robot]
    for row in rows_near(buckets, point, point, radius + road.reach):
        for cell in cells_near(buckets, row, point, point, radius + road.reach):
            link = buckets.head[cell, 0]
            while link >= 0:
                is_head = link == buckets.head[cell, 0]
                step, link = follow(buckets, link)
                other = road.owners[step]
                if step - chain.first[other] >= tick:
                    break
                now = road.places[other, min(sample, road.drivers[other].resting)]
                if is_head and step + 1 <= now:
                    buckets.head[cell, 0] = link  # passed for good
                    continue
                is_committed = sample < road.drivers[other].departure
                passed = now if is_committed else _stop(road, other)
                since, until = max(passed, step), min(chain.first[other] + tick, step + 1)
                if other != robot and since < until:
                    a, b = point_on(chain.points, since), point_on(chain.points, until)
                    pad = (
                        chain.reaches[other]
                        if is_committed
                        else radius_on(chain.bodies[other], a, b)
                    )
                    if norm(offset_from(point, a, b)) < (radius + pad) * (1.0 - 1e-12):
                        return True
    return False
