"""The statistics of a group of runs, as the paper's A.14 has them."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from tfdp_ros.bench.trials import REFUSED, Outcome

_Z = statistics.NormalDist().inv_cdf(0.975)


class Rate(NamedTuple):
    """In percent, with a 95% Wilson interval."""

    share: float
    low: float
    high: float


class Mean(NamedTuple):
    mean: float | None  # None without any value
    error: float | None  # the standard error; None without two


class Summary(NamedTuple):
    at_waypoints: Rate
    with_speed: Rate
    certified: Rate
    cpu_seconds: Mean  # of all runs
    length: Mean  # of those that pass at the waypoints


def wilson(passed: Sequence[bool]) -> Rate:
    count, share = len(passed), sum(passed) / len(passed)
    middle = share + _Z**2 / (2 * count)
    spread = _Z * math.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2)
    scale = 100 / (1 + _Z**2 / count)
    return Rate(100 * share, max(scale * (middle - spread), 0), min(scale * (middle + spread), 100))


def mean_of(values: Sequence[float]) -> Mean:
    error = statistics.stdev(values) / math.sqrt(len(values)) if len(values) > 1 else None
    return Mean(statistics.fmean(values) if values else None, error)


def summarize(outcomes: Sequence[Outcome]) -> Summary:
    """A refusal counts as a failure."""
    return Summary(
        wilson([each.at_waypoints for each in outcomes]),
        wilson([each.with_speed for each in outcomes]),
        wilson([each.certified for each in outcomes]),
        mean_of([each.cpu_seconds for each in outcomes if each.status != REFUSED]),
        mean_of([each.length for each in outcomes if each.at_waypoints]),
    )
