"""How time and memory grow with the fleet, and what replanning one robot costs."""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

from tfdp_ros.bench.floors import large, yard
from tfdp_ros.bench.report import median_seconds, milliseconds, print_table
from tfdp_ros.model import Prefix, Problem
from tfdp_ros.planner import clear_caches, plan, warm_up


def run(is_quick: bool) -> None:
    header = "Robots", "Waypoints", "Time", "Per waypoint", "Peak memory", "Per waypoint"
    print_table(header, map(_in_a_new_process, (100,) if is_quick else (1_000, 3_000, 10_000)))
    whole, one = _replanning(large(1, 30 if is_quick else 300))
    print(
        f"\nReplanning one robot while the others keep their plans: {milliseconds(one)}, "
        f"{one / whole:.0%} of the {milliseconds(whole)} for the whole fleet"
    )


def _in_a_new_process(robots: int) -> list[str]:
    """Since a process's peak of memory never falls."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, robots).result()


def _peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def _measure(robots: int) -> list[str]:
    problem = yard(1, robots)
    warm_up()
    before, began = _peak_bytes(), time.perf_counter()
    result = plan(problem, time_limit=300)
    seconds, peak = time.perf_counter() - began, _peak_bytes()
    if not result.solved:
        return [f"{robots:,}", result.message, "", "", "", ""]
    waypoints = sum(len(each.times) for each in result.trajectories)
    return [
        f"{robots:,}",
        f"{waypoints:,}",
        f"{seconds:.2f} s",
        f"{1e6 * seconds / waypoints:.1f} µs",
        f"{peak / 1e6:,.0f} MB",
        f"{(peak - before) / waypoints:,.0f} B",
    ]


def _replanning(problem: Problem) -> tuple[float, float]:
    """Seconds for the whole fleet on a new map, and for one robot on a known one."""

    def plan_all() -> None:
        clear_caches()
        plan(problem)

    whole, standing = median_seconds(plan_all, 5), plan(problem).trajectories
    bound = [
        replace(robot, goal=None, prefix=Prefix(kept.times, kept.positions))
        for robot, kept in zip(problem.robots, standing, strict=True)
    ]
    problems = iter(
        [
            replace(problem, robots=(*bound[:free], problem.robots[free], *bound[free + 1 :]))
            for free in range(15)
        ]
    )
    return whole, median_seconds(lambda: plan(next(problems)), 15)
