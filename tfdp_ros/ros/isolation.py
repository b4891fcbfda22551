"""A ROS graph of one's own, so that a demo or a test can never reach a real robot."""

import random
import socket
from collections.abc import MutableMapping

DOMAINS = range(20, 100)  # their ports lie below the ephemeral range of Linux


def isolate(environment: MutableMapping[str, str]) -> None:
    """Confine ROS to this host, and to a domain that nothing here is using."""
    for variable in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        environment.pop(variable, None)
    environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if environment.get("ROS_DISTRO") == "humble":
        environment["ROS_LOCALHOST_ONLY"] = "1"
    domain = next(filter(_is_unused, random.sample(DOMAINS, len(DOMAINS))), None)
    if domain is None:
        raise RuntimeError(f"no ROS domain from {DOMAINS[0]} to {DOMAINS[-1]} is free on this host")
    environment["ROS_DOMAIN_ID"] = str(domain)


def _is_unused(domain: int) -> bool:
    """The first participant of a domain on a host takes this port, by the RTPS standard."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.bind(("127.0.0.1", 7410 + 250 * domain))
        except OSError:
            return False
    return True
