"""How a stage reports that a well-formed problem has no plan."""

from collections.abc import Sequence

from tfdp_ros.model import Status

_MOST_LISTED = 5


class NoPlan(Exception):
    """The planner turns this into a `Plan` with the same status and message."""

    def __init__(self, status: Status, reasons: Sequence[str]) -> None:
        super().__init__(listed(reasons))
        self.status = status


def listed(sentences: Sequence[str]) -> str:
    """The first few sentences on one line."""
    rest = len(sentences) - _MOST_LISTED
    return "; ".join(sentences[:_MOST_LISTED]) + (f"; and {rest} more" if rest > 0 else "")
