"""The quality-of-service profiles of every endpoint."""

from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
NEWEST = QoSProfile(depth=1)
QUEUED = QoSProfile(depth=1000)  # the default of 10 loses requests that come in a burst
LATCHED_QUEUE = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STREAM = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)  # hears any publisher
TF = QoSProfile(depth=100)


def publisher(node: Node, kind: type, topic: str, profile: QoSProfile) -> Any:
    """Default event handlers cost time in every spin, which adds up over a fleet."""
    silent = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(kind, topic, profile, event_callbacks=silent)


def latched_publisher(node: Node, kind: type, topic: str) -> Any:
    """A publisher that keeps its last message for subscribers that come later."""
    return publisher(node, kind, topic, LATCHED)


def subscribe(
    node: Node, kind: type, topic: str, callback: Any, profile: QoSProfile, raw: bool = False
) -> Any:
    """Subscribe without the default event handlers. With `raw`, the callback gets bytes."""
    silent = SubscriptionEventCallbacks(use_default_callbacks=False)
    return node.create_subscription(kind, topic, callback, profile, event_callbacks=silent, raw=raw)
