"""The planner process: `ros2 run tfdp_ros planner`."""

import os
from typing import NoReturn

from tfdp_ros.ros.process import exit_on_signal, run


def main() -> NoReturn:
    """Run the node until it is told to stop."""
    exit_on_signal()
    from tfdp_ros.ros.node import PlannerNode
    from tfdp_ros.ros.transport import widen_shared_memory

    widen_shared_memory(os.environ)
    run(PlannerNode)


if __name__ == "__main__":
    main()
