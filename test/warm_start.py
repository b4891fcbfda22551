"""Run by a test in a fresh process: warm up, then use every feature, and see that none compiles."""

import sys
from dataclasses import replace

from random_worlds import draw_crowded, draw_problem
from scenes import HALL, bundled, floor, lattice_crowd, loose_crowd, robot, with_robots

from tfdp_ros.certify import find_faults
from tfdp_ros.formats import load_plan, save_plan
from tfdp_ros.model import Prefix, Problem
from tfdp_ros.planner import plan, warm_up
from tfdp_ros.runtime.jit import KERNELS


def signatures():
    return {(each.__module__, each.__name__, key) for each in KERNELS for key in each.signatures}


def problems():
    room, lane = bundled("room"), floor(".....")
    committed = robot("a", (1, 1), (9, 9), prefix=Prefix([0, 2], [[1, 1], [2, 1]]))
    too_fast = robot("a", (1, 1), None, prefix=Prefix([0, 1], [[1, 1], [5, 1]]))
    swap = robot("a", (0.5, 0.5), (4.5, 0.5), 0.4), robot("b", (4.5, 0.5), (0.5, 0.5), 0.4)
    yield from (room, replace(room, margin=0.01), with_robots(room, max_accel=1.0))
    yield from (bundled("warehouse"), lattice_crowd(), loose_crowd(40, 9), Problem(lane, swap))
    yield Problem(HALL, [committed, robot("b", (5, 5), None)], margin=0.1)
    yield Problem(HALL, [replace(committed, max_accel=20.0)])
    yield Problem(HALL, [too_fast])
    yield Problem(HALL, [robot("a", (5, 5), (1, 1)), robot("b", (5.45, 5), (9, 9))])
    yield Problem(floor("..#.."), swap[:1])
    yield from (draw_problem(seed)[0] for seed in range(5))
    yield draw_crowded(0)[0]


def main(plan_file):
    told = []
    warm_up(lambda stage, share: told.append(share))
    assert told == sorted(told), told
    assert 0 <= told[0] < told[-1] == 1.0, told
    ready = signatures()
    unused = [each.__name__ for each in KERNELS if not each.signatures]
    assert not unused, f"warm_up does not call {unused}"
    for problem in problems():
        if (result := plan(problem, time_limit=0.3)).solved:
            save_plan(result, plan_file)
            assert not find_faults(problem, load_plan(plan_file).trajectories)
    for problem in (bundled("room"), lattice_crowd()):
        plan(problem, time_limit=0.5, refine=True, threads=2)
    assert signatures() == ready, f"compiled late: {signatures() - ready}"


if __name__ == "__main__":
    main(sys.argv[1])
