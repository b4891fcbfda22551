"""The `tfdp` command. The solver is imported only when needed, so a mistake is reported at once."""

import argparse
import atexit
import dataclasses
import gc
import importlib
import io
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tfdp_ros import formats, plot
from tfdp_ros.formats.files import blaming
from tfdp_ros.model import InvalidInput, Options, Plan, Problem, TfdpError, Unsupported

SUCCESS, NO_VALID_PLAN, BAD_INPUT = 0, 1, 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # what a shell reports for SIGINT and SIGPIPE

_RESERVED = ("simulate", "export")
_BENCHMARKS = ("interfaces", "stages", "scaling", "engines")
_MOST_FAULTS = 20
_EXAMPLES = """examples:
  tfdp plan room -o room_plan.json
  tfdp check room room_plan.json
  tfdp show room room_plan.json -o room.gif

exit status: 0 success, 1 no plan or an invalid plan, 2 bad input"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    if argv is None and words[:1] in (["plan"], ["check"]):
        gc.disable()  # a short life, of which collecting would take a fifth
        atexit.register(gc.freeze)
    logging.basicConfig(format="tfdp: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may be beyond the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if words and words[0] in _RESERVED:
            raise Unsupported(f"{words[0]} is not available in this version")
        arguments = _parser().parse_args(words)
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except SystemExit as request:  # argparse has printed its help or its complaint
        return BAD_INPUT if request.code else SUCCESS
    except TfdpError as error:
        _tell(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes again as it exits, and would print the same error then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tfdp",
        description="Plan timed, collision-free paths for a fleet of disc robots.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    scenario_help = (
        f"a JSON, YAML or MovingAI .scen file, or one of {', '.join(formats.scenario_names())}"
    )

    def command(name: str, run: Any) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        added.add_argument("scenario", metavar="SCENARIO", help=scenario_help)
        added.add_argument("--robots", type=int, metavar="N", help="take only its first N robots")
        added.set_defaults(run=run)
        return added

    plan = command("plan", _plan)
    plan.add_argument("-o", "--output", metavar="PLAN.json", help="where to write it; - prints it")
    _add_settings(plan)
    command("check", _check).add_argument("plan", metavar="PLAN", help="a plan file")
    show = command("show", _show)
    show.add_argument("plan", metavar="PLAN", nargs="?", help="a plan file")
    show.add_argument("-o", "--output", metavar="FILE", required=True, help="a .png or a .gif")
    bench = commands.add_parser("bench", help=_bench.__doc__, description=_bench.__doc__)
    bench.add_argument("name", nargs="?", choices=_BENCHMARKS, default=_BENCHMARKS[0])
    bench.add_argument("--quick", action="store_true", help="tiny cases, to see that it runs")
    bench.set_defaults(run=_bench)
    return parser


def _add_settings(parser: argparse.ArgumentParser) -> None:
    """A flag for each field of `Options`, which also checks the values."""
    group = parser.add_argument_group("solver settings")
    for setting in dataclasses.fields(Options):
        kind = type(setting.default)
        form: dict[str, Any] = {"type": kind, "choices": setting.metadata.get("choices")}
        if kind is bool:
            form = {"action": "store_false" if setting.default else "store_true"}
        elif not form["choices"]:
            form["metavar"] = "N"
        flag = "--no-" if setting.default is True else "--"
        meaning = setting.metadata["meaning"].replace("%", "%%")
        group.add_argument(
            flag + setting.name.replace("_", "-"),
            dest=setting.name,
            default=setting.default,
            help=meaning if kind is bool else f"{meaning} (default: {setting.default})",
            **form,
        )


def _plan(arguments: argparse.Namespace) -> int:
    """Plan a scenario."""
    names = [setting.name for setting in dataclasses.fields(Options)]
    options = Options(**{name: getattr(arguments, name) for name in names})
    scenario, output = formats.find_scenario(arguments.scenario), arguments.output
    problem = _load(scenario, arguments.robots)
    if output not in (None, "-"):
        _check_output(Path(output), scenario)

    with _ended_by_ctrl_c():
        from tfdp_ros import planner

        stopwatch = _Stopwatch()
        result = planner.plan(problem, options, progress=stopwatch.report)
    summary = _summary(result, stopwatch.seconds())
    if output == "-":
        sys.stdout.write(formats.plan_text(result))
    elif output is not None:
        replacing = ", in place of its earlier content" if Path(output).is_file() else ""
        # A failure is saved too: an earlier plan left there would be taken for this one.
        formats.save_plan(result, output)
        summary += f"\nwrote {output}" if result.solved else f"\n{output} records this{replacing}"
    print(summary, file=sys.stdout if result.solved and output != "-" else sys.stderr)
    return SUCCESS if result.solved else NO_VALID_PLAN


def _bench(arguments: argparse.Namespace) -> int:
    """Measure the planner on generated cases, and print Markdown tables."""
    with _ended_by_ctrl_c():
        from tfdp_ros import planner

        planner.warm_up(_Stopwatch().report)
    importlib.import_module(f"tfdp_ros.bench.{arguments.name}").run(arguments.quick)
    return SUCCESS


def _check(arguments: argparse.Namespace) -> int:
    """Judge a plan against its scenario, exactly and in continuous time."""
    problem = _load(formats.find_scenario(arguments.scenario), arguments.robots)
    plan = formats.load_plan(arguments.plan)
    if not plan.solved:
        print(_failure(plan))
        return NO_VALID_PLAN

    with _ended_by_ctrl_c():
        from tfdp_ros.certify import find_faults

        faults = find_faults(problem, plan.trajectories)
    if not faults:
        print(f"valid: {_figures(plan)}")
        return SUCCESS
    print(f"invalid: {_counted(len(faults), 'fault')}", *faults[:_MOST_FAULTS], sep="\n  ")
    if len(faults) > _MOST_FAULTS:
        print(f"  and {len(faults) - _MOST_FAULTS} more")
    return NO_VALID_PLAN


def _show(arguments: argparse.Namespace) -> int:
    """Draw a scenario and its plan as a picture or an animation."""
    scenario = formats.find_scenario(arguments.scenario)
    problem = _load(scenario, arguments.robots)
    plan_files = [] if arguments.plan is None else [Path(arguments.plan)]
    plan = formats.load_plan(arguments.plan) if plan_files else None
    _check_output(Path(arguments.output), scenario, *plan_files)
    plot.draw(problem, plan, arguments.output)
    print(f"wrote {arguments.output}")
    return SUCCESS


def _load(scenario: Path, robots: int | None) -> Problem:
    problem = formats.load_scenario(scenario)
    if robots is None:
        return problem
    if not 1 <= robots <= len(problem.robots):
        raise InvalidInput(f"--robots must be between 1 and {len(problem.robots)}, not {robots}")
    return dataclasses.replace(problem, robots=problem.robots[:robots])


def _check_output(output: Path, scenario: Path, *other_inputs: Path) -> None:
    """Refuse, before any long work, an output that has no place or would replace an input."""
    with blaming(output):
        if output.is_dir():
            raise InvalidInput("this is a folder; name a file")
        if not output.parent.is_dir():
            raise InvalidInput(f"there is no folder {output.parent}")
        if output.is_file():
            # A scenario that came through a pipe cannot be read a second time.
            inputs = formats.scenario_files(scenario) if scenario.is_file() else []
            if any(output.samefile(each) for each in (*inputs, *other_inputs)):
                raise InvalidInput("this is one of the inputs; name another file")


@contextmanager
def _ended_by_ctrl_c() -> Iterator[None]:
    """Let Ctrl-C end the process outright, in a block that writes no output.

    While Numba compiles, a `KeyboardInterrupt` is lost in a callback or becomes another error.
    """
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


class _Stopwatch:
    """Times a solve from the end of any compiling, which it announces."""

    def __init__(self) -> None:
        self._began = time.perf_counter()
        self._announced = False

    def report(self, stage: str, fraction: float) -> None:
        if stage == "compiling":
            if not self._announced:
                _tell("compiling or loading the solver; only the first run takes long")
            self._announced, self._began = True, time.perf_counter()

    def seconds(self) -> float:
        return time.perf_counter() - self._began


def _summary(plan: Plan, seconds: float) -> str:
    if not plan.solved:
        return _failure(plan)
    engine = f" ({plan.engine})" if plan.engine else ""
    return f"solved in {seconds:.3f} s{engine}: {_figures(plan)}\n{plan.message}".rstrip()


def _failure(plan: Plan) -> str:
    return f"no plan ({plan.status}): {plan.message}".rstrip(": ")


def _figures(plan: Plan) -> str:
    count = len(plan.trajectories)
    length = sum(each.length for each in plan.trajectories) / count
    fleet = _counted(count, "robot")
    return f"{fleet}, mean path {length:.2f} m, last arrival at {plan.makespan:.2f} s"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _tell(message: str) -> None:
    print(f"tfdp: {message}", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
