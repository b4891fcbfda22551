"""Draw random starts and goals on a map or in empty bounds, and write them as a scenario.

examples:
  tfdp tasks --bounds -3 -3 3 3 --robots 8 --radius 0.15 --max-accel 2 -o lab.yaml
  tfdp tasks --map floor.yaml --robots 20 -o shift.yaml
  tfdp tasks --scenario warehouse --robots 50 --seed 3 -o busy.json
"""

import argparse
from pathlib import Path

from tfdp_ros import formats
from tfdp_ros.cli.arguments import check_output
from tfdp_ros.cli.terminal import SUCCESS, Stopwatch, counted, ended_by_ctrl_c
from tfdp_ros.formats.files import with_home
from tfdp_ros.formats.maps import map_files
from tfdp_ros.model import InvalidInput, Workspace

_NUMBERS = {
    "--robots": (10, "how many"),
    "--radius": (0.22, "metres"),
    "--max-speed": (0.5, "m/s"),
    "--margin": (0.0, "metres added to every radius"),
    "--seed": (0, "seed of the draw"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--map", metavar="FILE", help="a map_server .yaml or a MovingAI .map")
    parser.add_argument(
        "--bounds",
        type=float,
        nargs=4,
        metavar=("XMIN", "YMIN", "XMAX", "YMAX"),
        help="metres; alone, or to take only this part of the map",
    )
    parser.add_argument("--scenario", help="take the map, bounds and obstacles of this scenario")
    for flag, (default, meaning) in _NUMBERS.items():
        hint = f"{meaning} (default: {default})"
        parser.add_argument(flag, type=type(default), default=default, metavar="N", help=hint)
    parser.add_argument("--max-accel", type=float, metavar="N", help="m/s^2 (default: no limit)")
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="a .yaml or a .json")
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")


def run(arguments: argparse.Namespace) -> int:
    workspace, map_file, inputs = _place(arguments)
    output = Path(arguments.output)
    check_output(output, None, *inputs)
    if output.suffix.lower() not in (".yaml", ".yml", ".json"):
        raise InvalidInput(f"{output}: the name of a scenario must end in .yaml or .json")
    if output.is_file() and not arguments.force:  # unlike a plan, it may have been written by hand
        raise InvalidInput(f"{output}: this file exists; name another, or add --force")

    with ended_by_ctrl_c(), Stopwatch("surveying the map"):
        from tfdp_ros.bench.random_tasks import random_tasks

        problem = random_tasks(
            workspace,
            arguments.robots,
            radius=arguments.radius,
            max_speed=arguments.max_speed,
            max_accel=arguments.max_accel,
            margin=arguments.margin,
            seed=arguments.seed,
        )
    formats.save_scenario(problem, output, map_file)
    print(f"wrote {output} with {counted(len(problem.robots), 'robot')}")
    return SUCCESS


def _place(arguments: argparse.Namespace) -> tuple[Workspace, Path | None, list[Path]]:
    """The workspace, the file of its map if it has one, and all the files that were read."""
    if (arguments.scenario is None) == (arguments.map is None and arguments.bounds is None):
        raise InvalidInput("say where: give --map, --bounds or both, or else --scenario")
    if arguments.scenario is not None:
        scenario = formats.find_scenario(arguments.scenario)
        workspace, files = (
            formats.load_scenario(scenario).workspace,
            formats.scenario_files(scenario),
        )
        return workspace, files[1] if workspace.grid else None, files
    if arguments.map is None:
        return Workspace(arguments.bounds), None, []
    file = with_home(arguments.map)
    return Workspace(arguments.bounds, formats.load_map(file)), file, map_files(file)
