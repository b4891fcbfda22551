"""Seeded generators of benchmark problems. Each takes a seed and a number of robots."""

from collections.abc import Callable

from tfdp_ros.bench.floors import large, warehouse
from tfdp_ros.bench.paper_maps import basic, bottleneck, dense, room, shelf, standoff
from tfdp_ros.model import Problem

GENERATORS: dict[str, Callable[..., Problem]] = {
    generator.__name__: generator
    for generator in (basic, dense, room, shelf, bottleneck, standoff, large, warehouse)
}

__all__ = [
    "GENERATORS",
    "basic",
    "bottleneck",
    "dense",
    "large",
    "room",
    "shelf",
    "standoff",
    "warehouse",
]
