"""Plan a scenario.

examples:
  tfdp plan room -o room_plan.json
  tfdp plan floor.yaml --refine --time-limit 2
"""

import argparse
from pathlib import Path

from tfdp_ros import formats
from tfdp_ros.cli.arguments import add_scenario, add_settings, check_output, load, read_settings
from tfdp_ros.cli.terminal import (
    NO_VALID_PLAN,
    SUCCESS,
    Stopwatch,
    deliver,
    ended_by_ctrl_c,
    summary,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument("-o", "--output", metavar="PLAN.json", help="where to save it; - prints it")
    add_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    options = read_settings(arguments)
    scenario, output = formats.find_scenario(arguments.scenario), arguments.output
    problem = load(scenario, arguments.robots)
    if output not in (None, "-"):
        check_output(Path(output), scenario)

    with ended_by_ctrl_c():
        from tfdp_ros import planner

        with Stopwatch() as stopwatch:
            result = planner.plan(problem, options, progress=stopwatch.report)
    deliver(result, output, summary(result, stopwatch.seconds()))
    return SUCCESS if result.solved else NO_VALID_PLAN
