"""Plan a scenario.

examples:
  tfdp plan room -o room_plan.json
  tfdp plan floor.yaml --refine --time-limit 2
"""

import argparse
import sys
from pathlib import Path

from tfdp_ros import formats
from tfdp_ros.cli.arguments import add_scenario, add_settings, check_output, load, read_settings
from tfdp_ros.cli.terminal import NO_VALID_PLAN, SUCCESS, Stopwatch, ended_by_ctrl_c, summary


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
    report = summary(result, stopwatch.seconds())
    if output == "-":
        sys.stdout.write(formats.plan_text(result))
    elif output is not None:
        replacing = ", in place of its earlier content" if Path(output).is_file() else ""
        # A failure is saved too: an earlier plan left there would be taken for this one.
        formats.save_plan(result, output)
        report += f"\nwrote {output}" if result.solved else f"\n{output} records this{replacing}"
    print(report, file=sys.stdout if result.solved and output != "-" else sys.stderr)
    return SUCCESS if result.solved else NO_VALID_PLAN
