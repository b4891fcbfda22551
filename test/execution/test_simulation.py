"""Whole runs on the simulated fleet, judged by the oracle."""

import json
from dataclasses import replace

import numpy as np
import oracle
import pytest
from scenes import HALL, robot, solved

from tfdp_ros import bench
from tfdp_ros.cli import main
from tfdp_ros.execution.simulated_fleet import SimulatedFleet
from tfdp_ros.execution.simulation import simulate
from tfdp_ros.formats import find_scenario, load_plan, load_scenario
from tfdp_ros.model import InvalidInput, Problem


def planned(problem):
    problem = replace(problem, margin=0.1)
    return problem, solved(problem)


@pytest.mark.parametrize("generate", [bench.room_floor, bench.standoff_floor, bench.warehouse])
@pytest.mark.parametrize("seed", range(2))
def test_stalls_cause_no_contact_and_every_robot_arrives(generate, seed):
    problem, plan = planned(generate(seed))
    motion, contacts = simulate(problem, plan, stall=15, seed=seed)
    assert (motion.message, contacts) == ("", [])
    assert oracle.run_faults(problem, motion.trajectories) == []


@pytest.mark.parametrize("release", ["clock", "all"])
def test_without_the_order_the_same_robots_collide(release):
    problem, plan = planned(bench.standoff_floor())
    motion, contacts = simulate(problem, plan, stall=15, release=release)
    assert "too close" in contacts[0]
    assert oracle.run_faults(problem, motion.trajectories)


def test_the_order_costs_little_when_nobody_stalls():
    problem, plan = planned(bench.room_floor())
    ordered, free = (
        sum(each.times[-1] for each in simulate(problem, plan, release=how).motion.trajectories)
        for how in ("order", "all")
    )
    assert ordered < 1.15 * free


def test_headings_parked_robots_and_limits_on_acceleration():
    robots = (
        robot("turns", (1, 1, 0), (1, 1, 2.0)),
        robot("gentle", (1, 5, 3.0), (9, 5, -1.0), max_accel=0.5),
        robot("parked", (5, 5), None),
    )
    problem, plan = planned(Problem(HALL, robots))
    driven = simulate(problem, plan).motion.trajectories
    assert oracle.run_faults(problem, driven) == []
    assert [each.headings[-1] for each in driven[:2]] == pytest.approx([2.0, -1.0], abs=0.1)
    assert driven[2].length == 0


def test_a_robot_drives_up_to_a_tiny_path_ahead_of_it():
    fleet = SimulatedFleet([robot("a", (1, 1), (2, 1))], [0.0], 0, 0)
    fleet.follow(0, np.array([1.1 + 1j, 1.104 + 1j]), np.zeros(2))
    for _ in range(60):
        fleet.step()
    assert fleet.positions[0].real == pytest.approx(1.1, abs=0.04)


def test_a_seed_fixes_the_run():
    problem, plan = planned(bench.room_floor(robots=3))
    one, same, other = (simulate(problem, plan, 2, seed).motion.to_dict() for seed in (1, 1, 2))
    assert one == same != other


def test_a_plan_with_no_margin_is_refused():
    problem = bench.room_floor(robots=2)
    with pytest.raises(InvalidInput, match="need a margin"):
        simulate(problem, solved(problem))


def test_the_command_writes_the_run_as_a_plan_file(tmp_path, capsys):
    run = tmp_path / "run.json"
    assert main(["simulate", "standoff_floor", "--stall", "5", "-o", str(run)]) == 0
    problem = load_scenario(find_scenario("standoff_floor"))
    assert oracle.run_faults(problem, load_plan(run).trajectories) == []
    assert "0 contacts" in capsys.readouterr().out
    assert main(["simulate", "standoff_floor", "--release", "all", "-o", "-"]) == 1
    assert np.isfinite(json.loads(capsys.readouterr().out)["robots"][0]["positions"]).all()
    for flag in ("--stall=-1", "--stall=nan", "--margin=0", "--margin=-1"):
        assert main(["simulate", "standoff_floor", flag, "-o", str(run)]) == 2
    assert load_plan(run).solved
