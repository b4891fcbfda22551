"""Draw a scenario and its plan as a picture, an animation or a page that plays it.

examples:
  tfdp show room -o room.png
  tfdp show room room_plan.json -o room.html
  tfdp show room room_plan.json -o room.gif
"""

import argparse
from pathlib import Path

from tfdp_ros import formats, plot
from tfdp_ros.cli.arguments import add_scenario, check_output, load
from tfdp_ros.cli.terminal import SUCCESS, Stopwatch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument("plan", metavar="PLAN", nargs="?", help="a plan file")
    parser.add_argument(
        "-o", "--output", metavar="FILE", required=True, help="a .png, a .gif or an .html"
    )


def run(arguments: argparse.Namespace) -> int:
    scenario = formats.find_scenario(arguments.scenario)
    problem = load(scenario, arguments.robots)
    plan_files = [] if arguments.plan is None else [Path(arguments.plan)]
    plan = formats.load_plan(arguments.plan) if plan_files else None
    check_output(Path(arguments.output), scenario, *plan_files)
    with Stopwatch("drawing") as stopwatch:
        plot.draw(problem, plan, arguments.output, stopwatch.report)
    print(f"wrote {arguments.output}")
    return SUCCESS
