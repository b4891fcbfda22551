"""How a stage reports that a well-formed problem has no plan."""

from collections.abc import Iterable, Sequence

from tfdp_ros.model import Plan, Status, Trouble
from tfdp_ros.runtime.budget import Cancelled, Stopped

MOST_LISTED = 5


class NoPlan(Exception):
    """The planner answers with its `plan`."""

    def __init__(
        self,
        status: Status,
        reasons: Sequence[str],
        left_out: int = 0,
        troubles: Iterable[Trouble] = (),
    ) -> None:
        super().__init__(listed(reasons, left_out))
        self.plan = Plan(status, str(self), troubles=tuple(troubles))


def unsolved(cause: NoPlan | Stopped, time_limit: float) -> Plan:
    """The answer for a solve that has ended early."""
    if isinstance(cause, NoPlan):
        return cause.plan
    if isinstance(cause, Cancelled):
        return Plan(Status.CANCELLED, "the request was cancelled")
    return Plan(Status.TIMEOUT, f"the plan was not finished within {time_limit:g} s")


def listed(sentences: Sequence[str], left_out: int = 0) -> str:
    """The first few sentences on one line."""
    rest = max(len(sentences) - MOST_LISTED, 0) + left_out
    return "; ".join(sentences[:MOST_LISTED]) + (f"; and {rest} more" if rest > 0 else "")
