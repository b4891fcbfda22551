"""Joint steps keep discs apart also where nothing is on a lattice or of one size."""

from dataclasses import replace

import pytest
from oracle import faults
from scenes import AMPLE_TIME, lattice_crowd, loose_crowd, scanned

from tfdp_ros.model import Box, Options, Plan, Status
from tfdp_ros.motion.trajectories import trajectories_of
from tfdp_ros.planner import warm_up
from tfdp_ros.polish import polish
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.search.crowd import crowd_guess
from tfdp_ros.world.fleet import Fleet


def with_some_parked(problem):
    robots = [
        replace(each, start=each.goal, goal=None) if is_parked else each
        for index, each in enumerate(problem.robots)
        for is_parked in [index % 5 == 0 and is_apart(each.goal, problem.robots)]
    ]
    return replace(problem, robots=robots)


def is_apart(place, robots):
    return all(abs(complex(*place) - complex(*each.start)) > 0.6 for each in robots)


CROWDS = {
    "loose": lambda seed: loose_crowd(40, 10, seed),
    "round a wall": lambda seed: loose_crowd(30, 12, seed, (Box((6, 6), (0.2, 7)),)),
    "some parked": lambda seed: with_some_parked(loose_crowd(40, 12, seed)),
    "with a margin": lambda seed: replace(loose_crowd(30, 12, seed), margin=0.05),
    "on a ragged map": lambda seed: scanned(lattice_crowd(30, 12, seed), 0.4, 0.1),
}


@pytest.mark.parametrize("name", CROWDS)
@pytest.mark.parametrize("is_careful", [False, True])
def test_joint_steps_give_valid_plans_before_any_denoising(name, is_careful):
    warm_up()
    found = 0
    for seed in range(3):
        fleet, budget = Fleet.of(CROWDS[name](seed)), Budget(AMPLE_TIME)
        if guess := crowd_guess(fleet, seed, budget, is_careful):
            draft = polish(fleet, guess, Options(denoise_steps=0), 0, budget)
            tracks = trajectories_of(fleet, draft.tracks, draft.headings)
            assert faults(fleet.problem, Plan(Status.SOLVED, "", tracks)) == []
            found += 1
    assert found >= 2
