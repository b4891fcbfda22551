"""How a stage reports that a well-formed problem has no plan."""

from collections.abc import Sequence

from tfdp_ros.model import Plan, Status
from tfdp_ros.runtime.budget import Cancelled, Stopped

MOST_LISTED = 5


class NoPlan(Exception):
    """The planner turns this into a `Plan` with the same status and message."""

    def __init__(self, status: Status, reasons: Sequence[str], left_out: int = 0) -> None:
        super().__init__(listed(reasons, left_out))
        self.status = status


def unsolved(cause: NoPlan | Stopped, time_limit: float) -> Plan:
    """The answer for a solve that has ended early."""
    if isinstance(cause, NoPlan):
        return Plan(cause.status, str(cause))
    if isinstance(cause, Cancelled):
        return Plan(Status.CANCELLED, "the request was cancelled")
    return Plan(Status.TIMEOUT, f"the plan was not finished within {time_limit:g} s")


def listed(sentences: Sequence[str], left_out: int = 0) -> str:
    """The first few sentences on one line."""
    rest = max(len(sentences) - MOST_LISTED, 0) + left_out
    return "; ".join(sentences[:MOST_LISTED]) + (f"; and {rest} more" if rest > 0 else "")
