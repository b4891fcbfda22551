"""Refining never makes a plan worse, says how far it is, and can be cancelled."""

import time
from dataclasses import replace

import pytest
from scenes import AMPLE_TIME, arrival, bundled, lattice_crowd, solved, with_robots

from tfdp_ros.model import Prefix, Status
from tfdp_ros.planner import plan, warm_up

PROBLEMS = {
    "room": lambda: bundled("room"),
    "lattice crowd": lattice_crowd,
    "limited": lambda: replace(with_robots(bundled("basic"), max_accel=2.0), margin=0.01),
}


def totals(result):
    tracks = result.trajectories
    return sum(map(arrival, tracks)), sum(each.length for each in tracks)


def limit_after_first_plan(problem):
    """The first plan, and a time limit that leaves room to refine it even on a busy machine."""
    warm_up()
    began, first = time.monotonic(), plan(problem, time_limit=AMPLE_TIME)
    return first, 0.7 + 5 * (time.monotonic() - began)


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("threads", [1, 2])
def test_a_refined_plan_is_never_later_or_longer(name, threads):
    problem = PROBLEMS[name]()
    first, limit = limit_after_first_plan(problem)
    refined = solved(problem, refine=True, time_limit=limit, threads=threads)
    for before, after in zip(totals(first), totals(refined), strict=True):
        assert after <= before * (1 + 1e-9)


def test_refining_improves_a_congested_plan_and_reports_its_progress():
    problem, told = bundled("bottleneck"), []
    first, limit = limit_after_first_plan(problem)
    refined = solved(problem, refine=True, time_limit=limit, progress=lambda *r: told.append(r))
    stages, shares = zip(*told, strict=True)
    assert totals(refined)[0] < totals(first)[0]
    assert stages[-1] == "refining"
    assert list(shares) == sorted(shares)
    assert 0 <= shares[0] < shares[-1] <= 1


@pytest.mark.parametrize("threads", [1, 3])
def test_refining_can_be_cancelled(threads):
    stages = []
    warm_up()
    began = time.monotonic()
    result = plan(
        bundled("room"),
        refine=True,
        time_limit=2 * AMPLE_TIME,
        threads=threads,
        progress=lambda stage, _: stages.append(stage),
        cancelled=lambda: stages.count("refining") > 1,
    )
    assert (result.status, result.trajectories) == (Status.CANCELLED, ())
    assert time.monotonic() - began < AMPLE_TIME


def test_refining_a_crowd_with_a_prefix_ends():
    crowd = lattice_crowd()
    first, *others = crowd.robots
    shuffle = Prefix([0, 1], [first.start, (first.start[0] + 0.1, first.start[1])])
    problem = replace(crowd, robots=[replace(first, prefix=shuffle), *others])
    assert plan(problem, refine=True, time_limit=1.0, threads=2).solved
