"""Reproduce the paper's experiments, or measure the planner, and print Markdown tables.

`paper` runs all of the experiments. They also write CSV files and figures, and after Ctrl-C the
same command goes on from where it was.

examples:
  tfdp bench paper --quick
  tfdp bench main --scenarios my_cases -o my_results
  tfdp bench scaling
"""

import argparse
import importlib
from pathlib import Path

from tfdp_ros.cli.terminal import SUCCESS, Stopwatch, ended_by_ctrl_c, tell
from tfdp_ros.model import InvalidInput

_BENCHMARKS = ("interfaces", "stages", "scaling", "engines")
EXPERIMENTS = (
    *("main", "maps", "sdf", "timeline", "step-size", "temperature", "first-guess", "noise"),
    *("passages", "joint-rrt", "large", "scores", "gaps"),
)
_FOR_EXPERIMENTS = ("output", "scenarios", "page", "jobs", "fresh")
_OUTPUT, _MOST_JOBS = Path("out/bench"), 256


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        metavar="NAME",
        choices=(*_BENCHMARKS, "paper", *EXPERIMENTS),
        help=f"paper, or one of its experiments: {', '.join(EXPERIMENTS)}; or one of "
        f"{', '.join(_BENCHMARKS)} (default: {_BENCHMARKS[0]}, or main with --scenarios)",
    )
    parser.add_argument("--quick", action="store_true", help="tiny cases, to see that it runs")
    add = parser.add_argument_group("for the paper's experiments").add_argument
    add("-o", "--output", type=Path, metavar="DIR", help=f"where to write (default: {_OUTPUT})")
    add("--scenarios", type=Path, metavar="DIR", help="take these cases; a row for each folder")
    add("--page", type=Path, metavar="PAGE.md", help="renew this page's tables and figures")
    add("--jobs", type=int, metavar="N", help="processes (default: one for each core)")
    add("--fresh", action="store_true", default=None, help="forget the runs that are done")


def run(arguments: argparse.Namespace) -> int:
    name = arguments.name or ("main" if arguments.scenarios else _BENCHMARKS[0])
    if name not in _BENCHMARKS:
        _reproduce(name, arguments)
        return SUCCESS
    for flag in _FOR_EXPERIMENTS:
        if getattr(arguments, flag) is not None:
            raise InvalidInput(f"--{flag} is for the paper's experiments, not for {name}")
    with ended_by_ctrl_c():
        from tfdp_ros import planner

        planner.warm_up(Stopwatch().report)
    importlib.import_module(f"tfdp_ros.bench.{name}").run(arguments.quick)
    return SUCCESS


def _reproduce(name: str, arguments: argparse.Namespace) -> None:
    jobs, output, page = arguments.jobs, arguments.output or _OUTPUT, arguments.page
    if jobs is not None and not 1 <= jobs <= _MOST_JOBS:
        raise InvalidInput(f"--jobs must be between 1 and {_MOST_JOBS}, not {jobs}")
    if page is not None and page.suffix.lower() != ".md":
        raise InvalidInput(f"{page}: the name of a page must end in .md")
    if page is not None and page.resolve() == (output / f"{name}.md").resolve():
        raise InvalidInput(f"{page}: the report would replace this page; name another output")
    with ended_by_ctrl_c():
        from tfdp_ros import plot
        from tfdp_ros.bench import trials
        from tfdp_ros.bench.reproduction.command import Reproduction

    def warm_up() -> None:
        with ended_by_ctrl_c():
            trials.warm_up(Stopwatch().report)

    is_quick, is_fresh = arguments.quick, bool(arguments.fresh)
    work = Reproduction(name, output, is_quick, is_fresh, jobs or 0, arguments.scenarios, page)
    print(work.run(plot.draw, warm_up), end="")
    tell(f"wrote {output / name}.md, and the files beside it")
