"""Timing and tables, for every benchmark."""

import math
import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Sequence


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


def table_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """As Markdown."""
    yield f"| {' | '.join(header)} |"
    yield "|" + "---|" * len(header)
    for row in rows:
        yield f"| {' | '.join(map(str, row))} |"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row as soon as it has been measured."""
    for line in table_lines(header, rows):
        print(line, flush=True)
