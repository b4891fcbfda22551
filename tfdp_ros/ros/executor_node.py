"""The executor process: `ros2 run tfdp_ros executor`."""

from typing import NoReturn

from tfdp_ros.ros.process import exit_on_signal, run


def main() -> NoReturn:
    """Run the node until it is told to stop."""
    exit_on_signal()
    from tfdp_ros.ros.executor import ExecutorNode

    run(ExecutorNode)


if __name__ == "__main__":
    main()
