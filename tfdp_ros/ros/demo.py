"""Plan a scenario through the real node, print a summary and write an animation."""

import argparse
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from tfdp_ros import plot
from tfdp_ros.certify import find_faults
from tfdp_ros.formats import find_scenario, load_scenario
from tfdp_ros.model import Plan, Problem, TfdpError


def main() -> int:
    """Exit with 0 for a valid plan, 1 for none and 2 for bad input."""
    parser = argparse.ArgumentParser(prog="demo", description=__doc__)
    parser.add_argument("scenario", help="a bundled scenario's name, or a file")
    parser.add_argument("--output", type=Path, required=True, help="the .gif to write")
    arguments = parser.parse_args()
    try:
        return _demo(load_scenario(find_scenario(arguments.scenario)), arguments.output)
    except TfdpError as error:
        print(f"demo: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _demo(problem: Problem, output: Path) -> int:
    if find_spec("rclpy") and find_spec("tfdp_ros.srv"):
        from tfdp_ros.ros.demo_client import plan_through_node

        route, (plan, seconds) = "through /tfdp/plan", plan_through_node(problem)
    else:
        print("There is no ROS 2 here, so this plans with the library and not the node.")
        route, (plan, seconds) = "in Python", _plan_directly(problem)
    if not plan.solved:
        print(f"{plan.status}: {plan.message}")
        return 1
    faults = find_faults(problem, plan.trajectories)
    if faults:
        print("The plan is not valid:", *faults, sep="\n  ")
        return 1
    count, length = len(plan.trajectories), sum(each.length for each in plan.trajectories)
    print(f"Solved {count} robots {route} in {seconds:.3f} s, and checked the answer.")
    print(f"They drive {length / count:.2f} m each; the last arrives after {plan.makespan:.1f} s.")
    output.parent.mkdir(parents=True, exist_ok=True)
    plot.draw(problem, plan, output)
    print(f"Wrote {output}")
    return 0


def _plan_directly(problem: Problem) -> tuple[Plan, float]:
    from tfdp_ros import planner

    planner.warm_up()
    began = time.monotonic()
    return planner.plan(problem), time.monotonic() - began


if __name__ == "__main__":
    sys.exit(main())
