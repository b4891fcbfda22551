"""Plan, then drive the plan on simulated robots that stall at random.

examples:
  tfdp simulate warehouse --stall 15 -o run.json
  tfdp simulate standoff_floor --stall 15 --release all
"""

import argparse
from dataclasses import replace
from pathlib import Path

from tfdp_ros import formats
from tfdp_ros.cli.arguments import add_scenario, add_settings, check_output, load, read_settings
from tfdp_ros.cli.terminal import (
    NO_VALID_PLAN,
    SUCCESS,
    Stopwatch,
    counted,
    deliver,
    ended_by_ctrl_c,
    failure,
    figures,
)
from tfdp_ros.execution.settings import DEFAULT_MARGIN, RELEASES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument(
        "-o", "--output", metavar="RUN.json", help="where to save what the robots did; - prints it"
    )
    parser.add_argument(
        "--stall", type=float, default=0.0, metavar="SECONDS", help="the longest stall (default: 0)"
    )
    parser.add_argument(
        "--margin", type=float, metavar="METRES", help="(default: the scenario's, or else 0.1)"
    )
    parser.add_argument(
        "--release",
        choices=RELEASES,
        default="order",
        help="release paths by the passing order (the default) or, to see what that prevents, "
        "by the plan's clock or all at once",
    )
    add_settings(parser)


def run(arguments: argparse.Namespace) -> int:
    options, output = read_settings(arguments), arguments.output
    scenario = formats.find_scenario(arguments.scenario)
    problem = load(scenario, arguments.robots)
    if output not in (None, "-"):
        check_output(Path(output), scenario)

    with ended_by_ctrl_c():
        from tfdp_ros import planner
        from tfdp_ros.execution.simulated_fleet import check_stall
        from tfdp_ros.execution.simulation import Run, simulate

        check_stall(arguments.stall)
        margin = problem.margin or DEFAULT_MARGIN if arguments.margin is None else arguments.margin
        problem = replace(problem, margin=margin)
        with Stopwatch() as stopwatch:
            plan = planner.plan(problem, options, progress=stopwatch.report)
            how = arguments.stall, options.seed, arguments.release, stopwatch.report
            motion, contacts = simulate(problem, plan, *how) if plan.solved else Run(plan, [])
    lines = [f"planned with a margin of {margin:g} m: {figures(plan)}"] if plan.solved else []
    lines.append(f"driven: {figures(motion)}" if motion.solved else failure(motion))
    if plan.solved:
        lines += [counted(len(contacts), "contact"), *(f"  {each}" for each in contacts[:5])]
    deliver(motion, output, "\n".join(lines))
    return SUCCESS if motion.solved and not contacts else NO_VALID_PLAN
