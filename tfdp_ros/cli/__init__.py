"""The `tfdp` command. The solver is imported only when needed, so a mistake is reported at once.

Each command is a module with `add_arguments` and `run`. Its docstring is its help.
"""

import argparse
import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence

from tfdp_ros.cli import bench, check, export, plan, show, simulate, tasks
from tfdp_ros.cli.terminal import BAD_INPUT, INTERRUPTED, PIPE_CLOSED, SUCCESS, tell
from tfdp_ros.model import TfdpError

_COMMANDS = (plan, check, show, tasks, simulate, export, bench)
_EXAMPLES = """examples:
  tfdp plan room -o room_plan.json
  tfdp check room room_plan.json
  tfdp show room room_plan.json -o room.html
  tfdp tasks --map floor.yaml --robots 20 -o shift.yaml
  tfdp export room room_plan.json --format crazyflie -o flight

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
        arguments = _parser().parse_args(words)
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except SystemExit as request:  # argparse has printed its help or its complaint
        return BAD_INPUT if request.code else SUCCESS
    except TfdpError as error:
        tell(str(error))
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
    for module in _COMMANDS:
        command = commands.add_parser(
            module.__name__.rpartition(".")[2],
            help=str(module.__doc__).partition("\n")[0],
            description=module.__doc__,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
