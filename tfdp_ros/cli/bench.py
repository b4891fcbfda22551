"""Measure the planner on generated cases, and print Markdown tables.

example:
  tfdp bench scaling
"""

import argparse
import importlib

from tfdp_ros.cli.terminal import SUCCESS, Stopwatch, ended_by_ctrl_c

_BENCHMARKS = ("interfaces", "stages", "scaling", "engines")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", choices=_BENCHMARKS, default=_BENCHMARKS[0])
    parser.add_argument("--quick", action="store_true", help="tiny cases, to see that it runs")


def run(arguments: argparse.Namespace) -> int:
    with ended_by_ctrl_c():
        from tfdp_ros import planner

        planner.warm_up(Stopwatch().report)
    importlib.import_module(f"tfdp_ros.bench.{arguments.name}").run(arguments.quick)
    return SUCCESS
