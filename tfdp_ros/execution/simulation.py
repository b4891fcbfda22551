"""Carry out a plan on the simulated fleet, with no ROS."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tfdp_ros.certify import find_faults
from tfdp_ros.execution.dispatcher import Dispatcher
from tfdp_ros.execution.settings import RELEASES
from tfdp_ros.execution.simulated_fleet import SPEED_NOISE, SimulatedFleet
from tfdp_ros.execution.stalls import describe_stalls
from tfdp_ros.model import InvalidInput, Plan, Problem, Status, Trajectory
from tfdp_ros.model.checks import Floats
from tfdp_ros.search.refusal import listed

MOST_SAMPLES = 50_000_000  # robots times ticks
_PATIENCE = 30.0  # seconds beyond the longest stall, after which a still fleet is stuck


class Run(NamedTuple):
    motion: Plan  # what the robots really did; solved if all have arrived, with contact or not
    contacts: list[str]


def simulate(
    problem: Problem,
    plan: Plan,
    stall: float = 0.0,
    seed: int = 0,
    release: str = "order",
    progress: Callable[[str, float], None] | None = None,
) -> Run:
    """Drive a solved plan of `problem`, with random stalls of up to `stall` seconds.

    For comparison, `release` can switch the passing order off: "clock" releases what the plan has
    covered by then, and "all" holds nothing back.
    """
    if release not in RELEASES:
        raise InvalidInput(f"release must be one of {', '.join(RELEASES)}, not {release!r}")
    robots, paths = problem.robots, plan.trajectories
    if [each.name for each in paths] != [robot.name for robot in robots]:
        raise InvalidInput("only a solved plan for the problem's robots can be simulated")
    radii, speeds = [each.radius for each in robots], [each.max_speed for each in robots]
    fleet = SimulatedFleet(robots, [each.headings[0] for each in paths], stall, seed)
    dispatcher = Dispatcher(fleet.names, radii)
    dispatcher.adopt(paths, radii, speeds, problem.margin)
    covered = [np.append(0.0, np.hypot(*np.diff(each.positions.T)).cumsum()) for each in paths]

    def limits() -> Floats | None:
        if release == "clock":
            ahead = zip(paths, covered, strict=True)
            return np.array([np.interp(fleet.time, p.times, c, right=np.inf) for p, c in ahead])
        return np.full(len(robots), np.inf) if release == "all" else None

    while not dispatcher.has_arrived or fleet.busy.any() or not fleet.ticks:
        for each in dispatcher.step(fleet.poses, fleet.time, limits=limits()):
            fleet.follow(*each)
        fleet.step()
        if fleet.ticks * len(robots) > MOST_SAMPLES:
            raise InvalidInput(f"the run would need more than {MOST_SAMPLES:,} poses")
        if progress is not None and fleet.ticks % 100 == 0:
            progress("driving", float(dispatcher.progress.sum() / (dispatcher.lengths.sum() or 1)))
        last = dispatcher.active.max(where=dispatcher.progress < dispatcher.lengths, initial=-1.0)
        last = max(last, fleet.stalled_until.max(), plan.makespan * (release == "clock"))
        if not dispatcher.has_arrived and fleet.time > last + _PATIENCE:
            stalls = listed(describe_stalls(dispatcher, fleet.time - _PATIENCE))
            stuck = Plan(Status.TIMEOUT, f"stuck at t={fleet.time:.0f} s: {stalls}")
            return Run(stuck, find_contacts(problem, fleet.trajectories()))
    driven = fleet.trajectories()
    contacts = find_contacts(problem, driven)
    return Run(Plan(Status.SOLVED, listed(contacts), driven), contacts)


def find_contacts(problem: Problem, driven: tuple[Trajectory, ...]) -> list[str]:
    """The certificate, for robots that wobble and do not stop exactly at their goals."""
    loose = tuple(
        replace(
            robot,
            start=robot.start[:2],
            goal=tuple(each.positions[-1]),
            max_speed=robot.max_speed * (1 + 4 * SPEED_NOISE),
            max_accel=None,
            prefix=None,
        )
        for robot, each in zip(problem.robots, driven, strict=True)
    )
    return find_faults(replace(problem, robots=loose, margin=0.0), driven)
