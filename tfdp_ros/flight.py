"""Turn a plan into polynomials that drones can fly, and certify those very polynomials."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tfdp_ros.certify import certify, find_faults
from tfdp_ros.model import Plan, Problem, TfdpError, Unsupported, checks
from tfdp_ros.model.checks import Floats
from tfdp_ros.motion.fitting import ROUNDS, fit
from tfdp_ros.motion.knots import Course, choose_knots, whole_grains
from tfdp_ros.motion.polynomials import POWERS, Curves, through_states
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.search.refusal import listed
from tfdp_ros.world.fleet import TOLERANCE, Fleet
from tfdp_ros.world.overlaps import describe, overlaps_at
from tfdp_ros.world.tracks import join_tracks

MOST_PIECES = 31  # that a Crazyflie has memory for
_LONGEST = 3600.0  # seconds; float32 keeps the knots exact for a little longer
# Shares of the smallest radius:
_GUARD = 0.01  # what the fit adds to the margin, for the next two
_CHORD, _MOST_ROUNDING = 0.002, 0.05  # how far chords and float32 may be from a curve
_FINE_CHORD = TOLERANCE / 4
_YAW_RATE = 1.5  # radians per second
_EASE = np.polynomial.Polynomial([0, 0, 0, 0, 35, -84, 70, -20])  # from 0 to 1, rest to rest
_FEWEST_ROUNDS = 5  # and more while the time scale still falls


class NoFlight(TfdpError):
    """The plan is not valid, or no curves that were fitted to it could be certified."""


@dataclass(frozen=True, eq=False)
class Flight:
    """Certified curves, in the order of the problem's robots."""

    names: tuple[str, ...]
    positions: Curves  # x + iy
    yaws: Curves
    time_scale: float  # how many times slower than the plan it is flown
    detour: float  # the farthest that a robot is from its place in the plan, so slowed

    @property
    def duration(self) -> float:
        return float(self.positions.knots[0, -1])


def fit_flight(
    problem: Problem,
    plan: Plan,
    max_accel: float = 2.0,
    progress: Callable[[str, float], None] | None = None,
) -> Flight:
    """`max_accel` holds for the robots that have none of their own. Raises `NoFlight`."""
    max_accel = checks.positive("max_accel", max_accel)
    guard = _GUARD * min(robot.radius for robot in problem.robots)
    fleet = Fleet.of(replace(problem, margin=problem.margin + guard))
    _check_plan(fleet, problem, plan)
    accels = np.array([robot.max_accel or max_accel for robot in problem.robots])
    by_name = {each.name: each for each in plan.trajectories}
    names = tuple(robot.name for robot in problem.robots)
    course = Course.of(fleet, [by_name[name] for name in names], accels)
    _check_duration(course.duration)
    knots = choose_knots(course, MOST_PIECES)
    yaws, scale = _yaws(problem, knots), math.inf
    fewest: list[str] = []
    for index, positions in enumerate(fit(course, knots, accels)):
        if progress is not None:
            progress("fitting", index / (index + 2))  # most fits end after a few rounds
        earlier, scale = scale, _time_scale(positions, yaws, fleet.bodies["speed"], accels)
        if index < _FEWEST_ROUNDS or (scale < 0.98 * earlier and index < ROUNDS // 2):
            continue
        slowed = positions.slowed(scale), yaws.slowed(scale)
        if not (faults := curve_faults(problem, *slowed, accels)):
            _check_duration(scale * course.duration)
            return Flight(names, *slowed, scale * course.scale, _detour(course, positions))
        fewest = min(fewest or faults, faults, key=len)
    raise NoFlight(
        f"no curves could be certified; in the best ones, {listed(fewest)}. A gap may be too "
        f"narrow, or the flight too long for {MOST_PIECES} pieces: plan again with a margin of "
        f"{problem.margin + 10 * guard:.3g} in the scenario, or in shorter legs"
    )


def curve_faults(problem: Problem, positions: Curves, yaws: Curves, accels: Floats) -> list[str]:
    """What is wrong with the curves at any instant.

    The plans' certificate judges chords of the curves, with a margin that is wider by as much as
    a curve can be from its chords, and float32 from the curve. A robot that has no room for that
    at an end gets chords so short that the certificate's tolerance covers them.
    """
    smallest, rounding = min(robot.radius for robot in problem.robots), positions.float32_error()
    if not rounding.max() <= _MOST_ROUNDING * smallest:
        name = problem.robots[rounding.argmax()].name
        return [f"float32 can put {name} {rounding.max():.2g} m off: it is too far from the origin"]
    fleet = Fleet.of(replace(problem, margin=problem.margin + rounding.max() + _CHORD * smallest))
    bodies = fleet.bodies
    faults = [
        f"{fleet.name(robot)} reaches {peaks[robot]:.7g} {unit}; its limit is {limits[robot]:g}"
        for peaks, limits, unit in zip(
            _peaks(positions), (bodies["speed"], accels), ("m/s", "m/s^2"), strict=True
        )
        for robot in np.flatnonzero(~(peaks <= limits)).tolist()
    ]
    is_tight = np.minimum(bodies["departure_margin"], bodies["goal_margin"]) < bodies["margin"]
    times = positions.chord_times(np.where(is_tight, _FINE_CHORD, _CHORD * smallest))
    robots = range(len(times))
    tracks = join_tracks(times, list(map(positions.at, robots, times)))
    headings = np.concatenate(list(map(yaws.at, robots, times)))
    unlimited = bodies.copy()  # limits hold for the curves themselves, above
    unlimited["accel"], unlimited["speed"] = math.inf, math.inf
    tolerance = TOLERANCE - 2 * _FINE_CHORD
    judged = replace(fleet, bodies=unlimited)
    return faults + certify(judged, tracks, headings, tolerance, Budget(math.inf))


def _check_plan(fleet: Fleet, problem: Problem, plan: Plan) -> None:
    if any(robot.prefix for robot in problem.robots):
        raise Unsupported("a flight begins at rest, so its robots cannot have prefixes")
    if not plan.solved:
        raise NoFlight(f"the plan is not solved ({plan.status}): {plan.message}".rstrip(": "))
    if faults := find_faults(problem, plan.trajectories):
        raise NoFlight(f"the plan is not valid for this scenario: {listed(faults)}")
    if overlaps := [describe(fleet, "start", each) for each in overlaps_at(fleet, "start")]:
        raise NoFlight(f"a drone cannot start in an overlap: {listed(overlaps)}")


def _check_duration(seconds: float) -> None:
    if seconds > _LONGEST:
        raise NoFlight(f"the flight would last {seconds:.0f} s; the limit is {_LONGEST:.0f} s")


def _yaws(problem: Problem, knots: Floats) -> Curves:
    """One even turn, the shorter way, from the start's heading (or 0) to the goal's (if any)."""
    states, duration = np.zeros((*knots.shape, 4)), knots[0, -1]
    for robot, times, own in zip(problem.robots, knots, states, strict=True):
        first = robot.start[2] if len(robot.start) > 2 else 0.0
        last = robot.goal[2] if robot.goal and len(robot.goal) > 2 else first
        ease = math.remainder(first, math.tau) + math.remainder(last - first, math.tau) * _EASE
        for order in POWERS[:4].tolist():
            own[:, order] = ease.deriv(order)(times / duration) / duration**order
    return through_states(knots, states)


def _peaks(positions: Curves) -> list[Floats]:
    """Upper bounds on each robot's speed and on its acceleration, float32 included."""
    velocities = positions.derivative()
    return [
        each.peaks().max(axis=(1, 2)) + each.float32_error()
        for each in (velocities, velocities.derivative())
    ]


def _time_scale(positions: Curves, yaws: Curves, speeds: Floats, accels: Floats) -> float:
    """The least common slowing that keeps every limit. It cannot change who is where together."""
    speed, accel = _peaks(positions)
    turning = yaws.derivative().peaks().max() / _YAW_RATE
    needed = max((speed / speeds).max(), math.sqrt((accel / accels).max()), turning)
    return whole_grains(max(1.0, needed * (1 + 1e-9)))


def _detour(course: Course, positions: Curves) -> float:
    clock, frame = course.clock(), course.fleet.world.frame
    flown = positions.at(np.arange(len(positions.knots))[:, None], clock)
    return float(np.abs(flown - frame.to_world(course.points_at(clock))).max())
