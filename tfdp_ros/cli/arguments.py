"""The arguments that several commands share."""

import argparse
import dataclasses
from pathlib import Path
from typing import Any

from tfdp_ros import formats
from tfdp_ros.formats.files import blaming
from tfdp_ros.formats.maps import map_files
from tfdp_ros.model import InvalidInput, Options, Problem


def add_scenario(parser: argparse.ArgumentParser) -> None:
    kinds = f"a JSON, YAML or MovingAI .scen file, or one of {', '.join(formats.scenario_names())}"
    parser.add_argument("scenario", metavar="SCENARIO", help=kinds)
    parser.add_argument("--robots", type=int, metavar="N", help="take only its first N robots")


def load(scenario: Path, robots: int | None) -> Problem:
    try:
        problem = formats.load_scenario(scenario)
    except InvalidInput:
        if _is_map(scenario):
            advice = "this is a map, not a scenario; tfdp tasks --map makes a scenario of it"
            raise InvalidInput(f"{scenario}: {advice}") from None
        raise
    if robots is None:
        return problem
    if not 1 <= robots <= len(problem.robots):
        raise InvalidInput(f"--robots must be between 1 and {len(problem.robots)}, not {robots}")
    return dataclasses.replace(problem, robots=problem.robots[:robots])


def _is_map(path: Path) -> bool:
    try:
        return path.is_file() and bool(map_files(path))
    except InvalidInput:
        return False


def add_settings(parser: argparse.ArgumentParser) -> None:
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


def read_settings(arguments: argparse.Namespace) -> Options:
    names = [setting.name for setting in dataclasses.fields(Options)]
    return Options(**{name: getattr(arguments, name) for name in names})


def check_output(output: Path, scenario: Path | None, *other_inputs: Path) -> None:
    """Refuse, before any long work, an output that has no place or would replace an input."""
    with blaming(output):
        if output.is_dir():
            raise InvalidInput("this is a folder; name a file")
        if not output.parent.is_dir():
            raise InvalidInput(f"there is no folder {output.parent}")
        if output.is_file():
            # A scenario that came through a pipe cannot be read a second time.
            inputs = formats.scenario_files(scenario) if scenario and scenario.is_file() else []
            if any(output.samefile(each) for each in (*inputs, *other_inputs)):
                raise InvalidInput("this is one of the inputs; name another file")
