"""The exported files are read back with no code of the package, sampled, and judged."""

from dataclasses import replace

import numpy as np
import oracle
import pytest
from scenes import HALL, bundled, robot, solved, turned, with_robots

from tfdp_ros import planner
from tfdp_ros.flight import NoFlight, curve_faults, fit_flight
from tfdp_ros.formats.crazyflie import save_crazyflie
from tfdp_ros.model import (
    Box,
    Circle,
    Plan,
    Prefix,
    Problem,
    Status,
    Trajectory,
    Unsupported,
    Workspace,
)
from tfdp_ros.motion.polynomials import through_states


def circle(count):
    spots = 0.06 * count * np.exp(2j * np.pi * (np.arange(count) + 0.3) / count)
    ends, side = spots.view(float).reshape(-1, 2), 0.06 * count + 0.2
    return Problem.from_arrays(Workspace((-side, -side, side, side)), ends, -ends, 0.15, 1.0)


def slalom():
    posts = [Box((x, 1.5 + (-1) ** index), (0.2, 3)) for index, x in enumerate(range(4, 60, 4))]
    return Problem(Workspace((0, 0, 60, 3), None, posts), [robot("a", (1, 1), (59, 1), 0.15, 0.5)])


ROW = [robot(f"r{x}", (1 + x / 2, 0.25), (3 - x / 2, 3)) for x in range(5)]
PROBLEMS = {
    "a crowded circle": lambda: with_robots(circle(24), max_accel=2.0),
    "corners": lambda: circle(12),
    "fast corners": lambda: with_robots(circle(8), max_speed=5.0),
    "one robot": lambda: Problem(HALL, [robot("a", (1, 1), (9, 8), max_accel=0.5)]),
    "a tiny hop": lambda: Problem(HALL, [robot("a", (1, 1), (1.001, 1))]),
    "only hovering": lambda: Problem(
        HALL, [robot("a", (1, 1), (1, 1)), robot("b", (1.5, 1), None)]
    ),
    "only parked": lambda: Problem(HALL, [robot("a", (1, 1), None)]),
    "past a parked one": lambda: Problem(
        HALL, [robot("a", (1, 1), (5, 1)), robot("b", (3, 1), None)]
    ),
    "headings": lambda: Problem(
        HALL, [robot("a", (1, 1, 3), (1, 1, -1)), robot("b", (3, 3), (4, 4, 7))]
    ),
    "touching ends": lambda: Problem(HALL, ROW),
    "obstacles": lambda: bundled("room"),
    "a turned map": lambda: turned(bundled("warehouse"), 0.7, (-20, 5)),
    "a long way": slalom,
}


def read(path, kind=float):
    """Values [x y z yaw, times] at 100 Hz, as the firmware finds them, and the times."""
    table = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(33)).astype(kind)
    assert 2 <= len(table) <= 31
    knots = np.append(kind(0), table[:, 0].cumsum())
    times = (
        np.append(np.arange(0, knots[-1] - 1e-3, 0.01), knots[-1]).astype(np.float32).astype(kind)
    )
    pieces = (np.searchsorted(knots, times) - 1).clip(0)
    terms = table[pieces, 1:].reshape(-1, 4, 8).T
    return np.polynomial.polynomial.polyval(times - knots[pieces], terms, tensor=False), times


def flown(problem, folder, **settings):
    flight = fit_flight(problem, solved(problem), **settings)
    save_crazyflie(flight, folder, 1.5)
    tracks = []
    for each in problem.robots:
        values, times = read(folder / f"{each.name}.csv")
        assert (values[2] == 1.5).all()
        tracks.append(Trajectory(each.name, times, values[:2].T, values[3]))
    return flight, Plan(Status.SOLVED, trajectories=tuple(tracks))


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_files_solve_the_problem(tmp_path, name):
    problem = PROBLEMS[name]()
    flight, sampled = flown(problem, tmp_path)
    limited = [replace(each, max_accel=each.max_accel or 2.0) for each in problem.robots]
    assert oracle.faults(replace(problem, robots=limited), sampled) == []
    for each, bound in zip(sampled.trajectories, flight.positions.float32_error(), strict=True):
        rounded, times = read(tmp_path / f"{each.name}.csv", np.float32)
        assert np.array_equal(times, each.times)
        assert np.hypot(*(rounded[:2] - each.positions.T)).max() <= bound


def test_a_plan_within_its_limits_is_hardly_slowed_or_moved():
    problem = with_robots(circle(20), max_accel=2.0)
    plan = solved(problem)
    flight = fit_flight(problem, plan)
    assert 1 <= flight.time_scale < 1.1
    assert plan.makespan < flight.duration < 1.2 * plan.makespan
    assert 0 < flight.detour < 0.15
    nanoseconds = np.floor(flight.positions.durations * 1e9) / 1e9
    assert np.array_equal(nanoseconds.astype(np.float32), flight.positions.durations)


def test_the_margin_and_a_lower_limit_are_kept(tmp_path):
    ends = (1, 5), (9, 5)
    hall = replace(HALL, obstacles=(Circle((5, 5), 1),))
    problem = Problem(hall, [robot("a", *ends), robot("b", *ends[::-1])], margin=0.2)
    _, sampled = flown(problem, tmp_path, max_accel=0.3)
    assert oracle.faults(with_robots(problem, radius=0.45, max_accel=0.3), sampled) == []


def straight(problem, seconds, bulge=0.0):
    """From rest to rest in two pieces. `bulge` bends both, and leaves the knot where it is."""
    ends = np.array([[complex(*each.start), complex(*each.goal)] for each in problem.robots])
    states = np.zeros((len(ends), 3, 4), complex)
    states[:, ::2, 0], states[:, 1, 0] = ends, ends.mean(axis=1)
    states[:, 1, 1] = 2 * np.diff(ends)[:, 0] / seconds + bulge
    knots = np.tile([0, seconds / 2, seconds], (len(ends), 1))
    return through_states(knots, states), through_states(knots, 0 * states.real)


@pytest.mark.parametrize(
    ("lane", "seconds", "bulge", "accel", "complaint"),
    [
        (5.51, 20, 0, 1, None),
        (5.4999, 20, 0, 1, "a and b are"),
        (5.50001, 20, 0, 1, "a and b are"),  # no room for float32
        (8, 10, 0, 1, "m/s; its limit is 1"),
        (8, 20, 0, 0.05, "m/s^2; its limit is 0.05"),
        (9.7, 200, 0.01j, 1, "too close to an obstacle or the border"),
    ],
)
def test_a_fault_between_the_knots_is_found(lane, seconds, bulge, accel, complaint):
    problem = Problem(HALL, [robot("a", (1, 5), (9, 5)), robot("b", (8, lane), (2, lane))])
    found = curve_faults(problem, *straight(problem, seconds, bulge), np.full(2, accel))
    assert complaint in found[0] if complaint else found == []


GATE = Workspace((0, 0, 6, 3), None, (Box((3, 0.5), (1, 1.5)), Box((3, 2.5), (1, 1.5))))


@pytest.mark.parametrize(
    ("problem", "complaint"),
    [
        (Problem(GATE, [robot("a", (1, 1), (5, 2))]), "plan again with a margin"),
        (Problem(HALL, [robot("a", (0.22, 5), (5, 5))]), "cannot start in an overlap"),
        (Problem(HALL, [robot("a", (1, 1), (9, 9), max_speed=0.002)]), "the limit is 3600 s"),
        (
            Problem(Workspace((4e6, 0, 4e6 + 9, 9)), [robot("a", (4e6 + 1, 1), (4e6 + 5, 5))]),
            "float32",
        ),
    ],
)
def test_what_cannot_be_flown_is_refused(problem, complaint):
    with pytest.raises(NoFlight, match=complaint):
        fit_flight(problem, planner.plan(problem))


def test_only_a_valid_plan_from_rest_is_fitted():
    mover = robot("a", (1, 1), (5, 5))
    plan = solved(Problem(HALL, [mover]))
    with pytest.raises(NoFlight, match="a misses its goal"):
        fit_flight(Problem(HALL, [replace(mover, goal=(6, 5))]), plan)
    with pytest.raises(NoFlight, match=r"not solved \(timeout\)"):
        fit_flight(Problem(HALL, [mover]), Plan(Status.TIMEOUT))
    with pytest.raises(Unsupported, match="prefixes"):
        fit_flight(Problem(HALL, [replace(mover, prefix=Prefix([0], [[1, 1]]))]), plan)
