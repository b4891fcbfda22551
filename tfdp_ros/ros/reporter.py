"""Tell people what the node is doing, in the log and on `/diagnostics`."""

import threading
from collections import Counter, deque
from collections.abc import Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from tfdp_ros.model import Plan, Status

RECENT_PLANS = 10


def diagnostics_message(
    node: Node, role: str, text: str, is_bad: bool, values: Mapping[str, object]
) -> DiagnosticArray:
    """A node's state, as of now."""
    status = DiagnosticStatus(
        level=DiagnosticStatus.WARN if is_bad else DiagnosticStatus.OK,
        name=f"{node.get_name()}: {role}",
        hardware_id=node.get_fully_qualified_name(),
        message=text,
        values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
    )
    message = DiagnosticArray(status=[status])
    message.header.stamp = node.get_clock().now().to_msg()
    return message


class Reporter:
    """Any thread may call it."""

    def __init__(self, node: Node) -> None:
        self._node, self._log = node, node.get_logger()
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        grid, shapes = node.resolve_topic_name("map"), node.resolve_topic_name("~/obstacles")
        self.no_map = f"waiting for a map on {grid} or for bounds on {shapes}"
        self._lock = threading.RLock()
        self._compiling: str | None = "starting"
        self._planning = False
        self._waiting = {"map": self.no_map}  # by cause
        self._troubles: dict[str, str] = {}  # by source, until that source next succeeds
        self._counts: Counter[str] = Counter()
        self._last_plan: dict[str, str] = {}
        self._recent: deque[str] = deque(maxlen=RECENT_PLANS)

    def compiling(self, stage: str, fraction: float) -> None:
        """The kernels are being compiled or loaded."""
        if stage != self._compiling or fraction == 0:
            self._log.info(f"compiling or loading kernels, not ready yet: {stage} ({fraction:.0%})")
        self._compiling = stage

    def ready(self) -> None:
        """Requests are served from now on."""
        with self._lock:
            self._compiling = None
            self._log.info("; ".join(["ready", *self._waiting.values()]))
            self.publish()

    def waiting(self, cause: str, message: str | None) -> None:
        """Something that the node needs is missing, or with None, no longer is."""
        with self._lock:
            if message is None:
                self._waiting.pop(cause, None)
            else:
                self._waiting[cause] = message

    def map_changed(self) -> None:
        """The node has a workspace, and it differs from the last."""
        with self._lock:
            self._waiting.pop("map", None)
            self._counts["map changes"] += 1
            self.publish()

    def refused(self, source: str, reason: str) -> None:
        """A message or a call was not taken. A stream of like messages is logged once."""
        with self._lock:
            self._counts["refused messages"] += 1
            if self._troubles.get(source) != reason:
                self._log.error(f"refused: {reason}")
                self._trouble(source, reason)

    def misspelt(self, complaints: list[str]) -> None:
        """Some parameters that the user has given do not exist."""
        for complaint in complaints:
            self._log.warning(complaint)
        if complaints:
            self._trouble("parameters", complaints[0])

    def accepted(self, source: str) -> None:
        """The source has sent something valid."""
        with self._lock:
            self._troubles.pop(source, None)

    def planning(self) -> None:
        """A solve begins."""
        self._planning = True
        self.publish()

    def planned(self, plan: Plan, seconds: float) -> None:
        """A solve has ended, one way or another."""
        with self._lock:
            self._planning = False
            self._counts[f"requests {plan.status}"] += 1
            self._recent.appendleft(f"{plan.status} in {seconds:.3f} s")
            self._last_plan = {
                "last status": str(plan.status),
                "last message": plan.message,
                "last engine": plan.engine,
                "last robots": str(len(plan.trajectories)),
                "last seconds": f"{seconds:.3f}",
                "recent plans": ", ".join(self._recent),
            }
            if plan.solved:
                count, note = len(plan.trajectories), plan.message and f"; {plan.message}"
                self._log.info(
                    f"planned {count} robots in {seconds:.3f} s; "
                    f"the last arrives after {plan.makespan:.1f} s{note}"
                )
                self._troubles.pop("plan", None)
                self._troubles.pop("withdrawal", None)
            elif plan.status is not Status.CANCELLED:
                self._log.warning(f"no new plan ({plan.status}): {plan.message}")
                self._troubles["plan"] = f"{plan.status}: {plan.message}"
            self.publish()

    def withdrew(self, faults: list[str]) -> None:
        """A new map has broken the standing plan."""
        message = f"withdrew the plan, because on the new map {'; '.join(faults[:3])}"
        self._log.warning(message)
        self._trouble("withdrawal", message)

    def crashed(self, trace: str) -> None:
        """A request has met a bug."""
        self._log.error(trace)

    def publish(self) -> None:
        """Send the present state to `/diagnostics`."""
        with self._lock:
            notes = [*self._waiting.values(), *self._troubles.values()]
            state = "planning" if self._planning else "ready"
            if self._compiling is not None:
                state = f"compiling kernels: {self._compiling}"
            text, values = "; ".join([state, *notes[-10:]]), {**self._last_plan, **self._counts}
            is_bad = bool(notes or self._compiling)
            self._publisher.publish(
                diagnostics_message(self._node, "planner", text, is_bad, values)
            )

    def _trouble(self, source: str, message: str) -> None:
        with self._lock:
            self._troubles[source] = message
            self.publish()
