"""Simulate a scenario's robots: `ros2 run tfdp_ros simulator --scenario NAME_OR_FILE`."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from tfdp_ros.ros.process import exit_on_signal, run


def main() -> NoReturn:
    """Run the node until it is told to stop."""
    exit_on_signal()
    from rclpy.utilities import remove_ros_args

    from tfdp_ros.cli.arguments import check_output
    from tfdp_ros.formats import find_scenario, load_scenario
    from tfdp_ros.ros.simulator import SimulatorNode

    parser = argparse.ArgumentParser(prog="simulator", description=__doc__)
    parser.add_argument("--scenario", required=True, help="a bundled scenario's name, or a file")
    parser.add_argument("--stall", type=float, default=0.0, help="the longest stall, in seconds")
    parser.add_argument("--seed", type=int, default=0, help="of the noise and the stalls")
    parser.add_argument("--record", default="", help="a file for what the robots really did")
    given = parser.parse_args(remove_ros_args()[1:])

    def make_node() -> Any:
        scenario = find_scenario(given.scenario)
        if given.record:
            check_output(Path(given.record), scenario)
        return SimulatorNode(load_scenario(scenario), given.stall, given.seed, given.record)

    run(make_node)


if __name__ == "__main__":
    main()
