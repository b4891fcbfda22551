"""Seeded generators of benchmark problems. Each takes a seed and a number of robots."""

from collections.abc import Callable

from tfdp_ros.bench.floors import large, warehouse
from tfdp_ros.bench.paper_maps import (
    basic,
    bottleneck,
    dense,
    room,
    room_floor,
    shelf,
    standoff,
    standoff_floor,
)
from tfdp_ros.model import Problem

GENERATORS: dict[str, Callable[..., Problem]] = {
    generator.__name__: generator
    for generator in (
        *(basic, dense, room, shelf, bottleneck, standoff, large, warehouse),
        *(room_floor, standoff_floor),
    )
}

__all__ = [
    "GENERATORS",
    "basic",
    "bottleneck",
    "dense",
    "large",
    "room",
    "room_floor",
    "shelf",
    "standoff",
    "standoff_floor",
    "warehouse",
]
