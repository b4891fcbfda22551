"""Judge a plan against its scenario, exactly and in continuous time.

example:
  tfdp check room room_plan.json
"""

import argparse

from tfdp_ros import formats
from tfdp_ros.cli.arguments import add_scenario, load
from tfdp_ros.cli.terminal import (
    NO_VALID_PLAN,
    SUCCESS,
    Stopwatch,
    counted,
    ended_by_ctrl_c,
    failure,
    figures,
)

_MOST_FAULTS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument("plan", metavar="PLAN", help="a plan file")


def run(arguments: argparse.Namespace) -> int:
    problem = load(formats.find_scenario(arguments.scenario), arguments.robots)
    plan = formats.load_plan(arguments.plan)
    if not plan.solved:
        print(failure(plan))
        return NO_VALID_PLAN

    with ended_by_ctrl_c(), Stopwatch("checking"):
        from tfdp_ros.certify import find_faults

        faults = find_faults(problem, plan.trajectories)
    if not faults:
        print(f"valid: {figures(plan)}")
        return SUCCESS
    print(f"invalid: {counted(len(faults), 'fault')}", *faults[:_MOST_FAULTS], sep="\n  ")
    if len(faults) > _MOST_FAULTS:
        print(f"  and {len(faults) - _MOST_FAULTS} more")
    return NO_VALID_PLAN
