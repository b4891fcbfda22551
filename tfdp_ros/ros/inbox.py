"""Subscriptions whose handlers may refuse a message, and that hear either kind of publisher."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message

from tfdp_ros.model import TfdpError
from tfdp_ros.ros import qos
from tfdp_ros.ros.reporter import Reporter


class Inbox:
    """One topic. It hands each message to `handler` once, and reports what that refuses.

    A latched subscription hears no volatile publisher, and a volatile one no stored message. With
    one of each, a latched publisher's message comes twice, and the late copy could undo a newer.
    """

    def __init__(
        self, node: Node, reporter: Reporter, kind: type, topic: str, handler: Callable[[Any], None]
    ) -> None:
        self._node, self._reporter = node, reporter
        self._kind, self._handler, self.topic = kind, handler, topic
        self._subscriptions: list[Any] = []
        self._awaiting_twin: dict[bool, deque[int]] = {}  # fingerprints, by whether latched

    def listen(self, *profiles: QoSProfile) -> "Inbox":
        """Add subscriptions: one volatile and one latched at most, in all."""
        for profile in profiles:
            latched = profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
            self._awaiting_twin[latched] = deque(maxlen=profile.depth + 1)
            receive = partial(self._receive, latched)
            self._subscriptions.append(
                qos.subscribe(self._node, self._kind, self.topic, receive, profile, raw=True)
            )
        return self

    def close(self) -> None:
        """Stop listening, and drop any complaint about this topic."""
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        self._reporter.accepted(self.topic)

    def deliver(self, message: Any) -> None:
        """Handle a message now."""
        try:
            self._handler(message)
        except TfdpError as error:
            self._reporter.refused(self.topic, str(error))
        else:
            self._reporter.accepted(self.topic)

    def _receive(self, latched: bool, content: bytes) -> None:
        others = self._awaiting_twin.get(not latched, deque())
        fingerprint = hash(content)
        if fingerprint in others:
            others.remove(fingerprint)
            return
        self._awaiting_twin[latched].append(fingerprint)
        try:
            message = deserialize_message(content, self._kind)
        except (ValueError, RuntimeError) as error:  # such as text that is not UTF-8
            self._reporter.refused(self.topic, f"a message on {self.topic} is garbled: {error}")
        else:
            self.deliver(message)
