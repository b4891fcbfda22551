"""Timing and tables, for every benchmark."""

import math
import statistics
import time
from collections.abc import Callable, Iterable, Sequence


def median_seconds(action: Callable[[], object], repeats: int) -> float:
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds)


def milliseconds(seconds: float) -> str:
    """To two or three digits."""
    value = 1e3 * seconds
    return f"{value:,.{max(0, 1 - math.floor(math.log10(max(value, 1e-3))))}f} ms"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, each row as soon as it has been measured."""
    print("|", " | ".join(header), "|\n|" + "---|" * len(header), flush=True)
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
