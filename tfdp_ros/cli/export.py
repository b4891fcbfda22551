"""Turn a plan into certified polynomials for Crazyswarm2, one CSV for each robot.

examples:
  tfdp export room room_plan.json --format crazyflie -o flight
  tfdp export lab.yaml plan.json --altitude 1.5 -o flight
"""

import argparse

from tfdp_ros import formats
from tfdp_ros.cli.arguments import add_scenario, load
from tfdp_ros.cli.terminal import NO_VALID_PLAN, SUCCESS, Stopwatch, counted, ended_by_ctrl_c, tell
from tfdp_ros.formats import crazyflie
from tfdp_ros.formats.folders import check_folder
from tfdp_ros.model import checks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument("plan", metavar="PLAN", help="a plan file")
    parser.add_argument("--format", choices=["crazyflie"], default="crazyflie")
    parser.add_argument("-o", "--output", metavar="DIR", required=True, help="a folder")
    parser.add_argument(
        "--altitude", type=float, default=1.0, metavar="M", help="metres (default: %(default)s)"
    )
    parser.add_argument(
        "--max-accel",
        type=float,
        default=2.0,
        metavar="A",
        help="m/s^2, for robots that have no max_accel in the scenario (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    altitude, folder = checks.positive("--altitude", arguments.altitude), arguments.output
    max_accel = checks.positive("--max-accel", arguments.max_accel)
    problem = load(formats.find_scenario(arguments.scenario), arguments.robots)
    plan = formats.load_plan(arguments.plan)
    crazyflie.check_destination([robot.name for robot in problem.robots], folder)
    earlier = check_folder(folder, [])

    from tfdp_ros.flight import NoFlight, fit_flight

    try:
        with ended_by_ctrl_c(), Stopwatch("fitting") as stopwatch:
            flight = fit_flight(problem, plan, max_accel, stopwatch.report)
    except NoFlight as refusal:
        tell(f"nothing was written: {refusal}")
        if earlier:
            tell(f"{folder} still holds an earlier export, which is not of this plan")
        return NO_VALID_PLAN
    crazyflie.save_crazyflie(flight, folder, altitude)

    count, pieces = flight.positions.durations.shape
    replacing = f", in place of {len(earlier)} of an earlier export" if earlier else ""
    print(
        f"certified: {counted(count, 'robot')}, {pieces} pieces each, "
        f"{flight.duration:.2f} s at an altitude of {altitude:g} m\n"
        f"time scale {flight.time_scale:.3f}, which the files include; "
        f"the curves are up to {flight.detour:.3f} m from the plan\n"
        f"wrote {counted(count, 'file')} in {folder}{replacing}"
    )
    return SUCCESS
