"""Run a node as a process that Ctrl-C or SIGTERM ends quickly and quietly, at any moment."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

from tfdp_ros.model import TfdpError

SIGNAL_PERIOD = 0.1  # seconds; Python handles a signal only between two waits of the executor


def on_signal(action: Callable[[], object]) -> None:
    """Make SIGINT and SIGTERM call `action` and nothing else."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: action())


def exit_on_signal() -> None:
    """For before a node's imports, which take long enough to be interrupted."""
    on_signal(lambda: os._exit(0))


def run(make_node: Callable[[], Any]) -> NoReturn:
    """Spin until a signal comes (exit 0), a thread dies (1) or the settings are refused (2)."""
    import rclpy
    from rclpy.exceptions import ParameterException
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    exit_codes: list[int] = []
    on_signal(lambda: exit_codes.append(0))

    def thread_died(failure: threading.ExceptHookArgs) -> None:
        if not exit_codes:
            threading.__excepthook__(failure)
            exit_codes.append(1)

    threading.excepthook = thread_died
    # rclpy's own handlers would close the context before the open calls are answered.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = make_node()
    except (TfdpError, ParameterException) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not exit_codes:
        _spin_once(executor, node)
    node.destroy_node()
    rclpy.try_shutdown()
    # A thread may be deep in the compiler, where tearing down the interpreter could crash it.
    os._exit(exit_codes[0])


def _spin_once(executor: Any, node: Any) -> None:
    try:
        executor.spin_once(timeout_sec=SIGNAL_PERIOD)
    except Exception:  # such as text that is not UTF-8, or a client that has left
        node.get_logger().error(traceback.format_exc(), throttle_duration_sec=1.0)
