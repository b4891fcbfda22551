"""The solver's one spatial hash: a grid of linked lists that holds thick segments.

To visit all that may lie within `reach` of a segment, some of it more than once:

    for row in rows_near(buckets, a, b, reach):
        for cell in cells_near(buckets, row, a, b, reach):
            link = buckets.head[cell, layer]
            while link >= 0:
                item, link = follow(buckets, link)

Layers keep apart the items of different times; what does not move uses layer 0 alone. The
outer cells extend for ever, so nothing is out of range.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.runtime.jit import allocating, inline, integer, routine

_MAX_LISTS = 8_000_000


class Buckets(NamedTuple):
    low: complex  # the corner of cell 0
    scale: float  # cells per metre
    columns: int
    rows: int
    head: NDArray[np.int32]  # [cells, layers]: the newest link of each list, or -1
    links: NDArray[np.int32]  # [capacity, 3]: the item, the next link and the list
    used: NDArray[np.int64]  # [1]: the links asked for, which may exceed the capacity


@allocating
def empty_buckets(low: complex, high: complex, side: float, capacity: int, layers: int) -> Buckets:
    """Cells of `side`, or larger ones where there would be too many, over a rectangle."""
    width, height = (high - low).real, (high - low).imag
    most = _MAX_LISTS / max(layers, 8)
    side = max(side, math.sqrt(width * height / most), max(width, height) / most)
    columns, rows = int(width / side) + 1, int(height / side) + 1
    head, links = np.empty((columns * rows, layers), np.int32), np.empty((capacity, 3), np.int32)
    head.fill(-1)
    return Buckets(low, 1.0 / side, columns, rows, head, links, np.zeros(1, np.int64))


@inline
def overflowed(buckets: Buckets) -> bool:
    """Whether an insert was lost. Whoever fills buckets checks this, and starts again if so."""
    return bool(buckets.used[0] > len(buckets.links))


@inline
def clamped_index(position: float, count: int) -> int:
    return int(min(max(position, 0.0), count - 1.0))


@inline
def rows_near(buckets: Buckets, a: complex, b: complex, reach: float) -> range:
    bottom = (min(a.imag, b.imag) - reach - buckets.low.imag) * buckets.scale
    top = (max(a.imag, b.imag) + reach - buckets.low.imag) * buckets.scale
    return range(clamped_index(bottom, buckets.rows), clamped_index(top, buckets.rows) + 1)


@inline
def cells_near(buckets: Buckets, row: int, a: complex, b: complex, reach: float) -> range:
    a, b = (a - buckets.low) * buckets.scale, (b - buckets.low) * buckets.scale
    reach *= buckets.scale
    left, right, rise = a.real, b.real, b.imag - a.imag
    if abs(rise) > 1.0 and 0 < row < buckets.rows - 1:  # only part of a tall segment is near
        left = a.real + (b.real - a.real) * min(max((row - reach - a.imag) / rise, 0.0), 1.0)
        right = a.real + (b.real - a.real) * min(max((row + 1 + reach - a.imag) / rise, 0.0), 1.0)
    first = clamped_index(min(left, right) - reach, buckets.columns)
    last = clamped_index(max(left, right) + reach, buckets.columns)
    return range(row * buckets.columns + first, row * buckets.columns + last + 1)


@inline
def follow(buckets: Buckets, link: int) -> tuple[int, int]:
    """The item of a link, and the next link."""
    return integer(buckets.links[link, 0]), buckets.links[link, 1]


@inline
def insert(buckets: Buckets, item: int, a: complex, b: complex, reach: float, layer: int) -> None:
    """File `item` in every cell within `reach` of the segment."""
    for row in rows_near(buckets, a, b, reach):
        for cell in cells_near(buckets, row, a, b, reach):
            link = buckets.used[0]
            buckets.used[0] += 1
            if link < len(buckets.links):
                buckets.links[link, 0] = item
                buckets.links[link, 1] = buckets.head[cell, layer]
                buckets.links[link, 2] = cell * buckets.head.shape[1] + layer
                buckets.head[cell, layer] = link


@routine
def roll_back(buckets: Buckets, used: int) -> None:
    """Undo every insert since `used` links were in use."""
    for link in range(min(buckets.used[0], len(buckets.links)) - 1, used - 1, -1):
        buckets.head.flat[buckets.links[link, 2]] = buckets.links[link, 1]
    buckets.used[0] = used
