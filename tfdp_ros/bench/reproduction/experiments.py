"""The paper's experiments as tables, with the figures that its text gives for them."""

import math
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any, NamedTuple

from tfdp_ros.bench.cases import Group, generated
from tfdp_ros.bench.paper_maps import RADIUS
from tfdp_ros.bench.reproduction.tables import Quote, Table, Variant
from tfdp_ros.bench.trials import Setup
from tfdp_ros.methods.recipe import Recipe

Quotes = dict[tuple[str, str], Quote]

MAPS, PASSAGES = ("basic", "dense", "room", "shelf"), ("bottleneck", "standoff")
_SLOW = ("mppi", "joint-rrt")
_MOST_ROBOTS = {"mppi": 100, "sdf": 300}  # on the large map
_WATCH_EVERY = 10  # steps


class Size(NamedTuple):
    """How many cases a group has."""

    cases: int
    slow_cases: int  # for MPPI and joint RRT
    large_cases: int

    def groups(self, families: Iterable[str], *fleets: int) -> list[Group]:
        return [generated(*each, self.cases) for each in product(families, fleets)]

    def variant(
        self, label: str, method: str = "paper", guess: str = "auto", **recipe: Any
    ) -> Variant:
        most = self.slow_cases if method in _SLOW else None
        return Variant(label, Setup(method, guess, Recipe(**recipe)), most)

    def methods(self) -> list[Variant]:
        names = {"TFDP": "paper", "SDF": "sdf", "MPPI": "mppi", "Pipeline": "auto"}
        return [self.variant(label, method) for label, method in names.items()]


FULL, QUICK = Size(100, 25, 5), Size(2, 1, 1)


def _column(variant: str, figures: dict[str, Quote]) -> Quotes:
    return {(group, variant): figure for group, figure in figures.items()}


def _all(groups: Iterable[Group], variant: str, figure: Quote) -> Quotes:
    return {(group.label, variant): figure for group in groups}


def _main(size: Size) -> list[Table]:
    groups, methods = size.groups(MAPS, 6, 12, 18), size.methods()
    success = _all(groups, "TFDP", 100) | _column("TFDP", {"Dense-18": 96})
    success |= _all(size.groups(MAPS[2:], 6, 12, 18), "MPPI", (98, 100))
    success |= _column("MPPI", {"Dense-18": 94}) | _column("SDF", {"Dense-18": 84})
    times = _column(
        "MPPI", {"Basic-6": 8.18, "Basic-18": 32.36, "Dense-6": 10.84, "Dense-18": 40.98}
    )
    times |= _column("TFDP", {"Shelf-18": 0.84})
    return [
        Table("main", groups, methods, success),
        Table("main-time", groups, methods, times, "time"),
        Table("main-length", groups, methods, measure="length"),
    ]


def _sdf(size: Size) -> list[Table]:
    variants = [size.variant("TFDP")] + [
        size.variant(f"SDF, η {rate}, α {alpha}", "sdf", rate=rate, sdf_scale=alpha / RADIUS)
        for alpha, rate in product((0.025, 0.05, 0.1), (0.1, 0.2, 0.5))
    ]
    quotes = _column("TFDP", {"Dense-18": 96, "Room-18": 98})
    quotes |= _column("SDF, η 0.2, α 0.05", {"Dense-18": 84, "Room-18": 73})
    quotes |= _column("SDF, η 0.5, α 0.05", {"Dense-18": 84, "Room-18": 86})
    return [Table("sdf", size.groups(MAPS, 18), variants, quotes, is_turned=True)]


def _step_size(size: Size) -> list[Table]:
    variants = [size.variant(f"η {rate:g}", rate=rate) for rate in (0.02, 0.1, 0.2, 0.5, 1.0)]
    few, many = size.groups(MAPS, 6), size.groups(MAPS, 18)
    quotes = _all(few + many, "η 0.02", 1) | _all(few + many, "η 0.5", (95, 100))
    quotes |= _all(few, "η 0.1", (94, 97)) | _all(many, "η 0.1", (31, 68))
    quotes |= _column("η 1", {"Dense-18": 97, "Room-18": 94})
    return [Table("step-size", few + many, variants, quotes)]


def _temperature(size: Size) -> list[Table]:
    variants = [
        size.variant(
            f"σ {sigma}, T {heat}",
            guess="straight",
            sigma=(sigma / RADIUS, 0.001 / RADIUS),
            temperature=(heat, 1e-4),
        )
        for sigma, heat in product((0.05, 0.1, 0.2), (0.0001, 0.1, 0.5, 0.8))
    ]
    quotes = _column("σ 0.05, T 0.0001", {"Basic-18": 72, "Dense-18": 40})
    quotes |= _column("σ 0.05, T 0.8", {"Basic-18": 96, "Dense-18": 72})
    quotes |= _column("σ 0.1, T 0.0001", {"Basic-18": 72})
    quotes |= _column("σ 0.1, T 0.5", {"Basic-18": 96})
    quotes |= _column("σ 0.2, T 0.0001", {"Dense-18": 64})
    quotes |= _column("σ 0.2, T 0.1", {"Basic-18": 84})
    quotes |= _column("σ 0.2, T 0.8", {"Basic-18": 8, "Dense-18": 4})
    return [Table("temperature", size.groups(MAPS[:2], 18), variants, quotes, is_turned=True)]


def _first_guess(size: Size) -> list[Table]:
    guesses = {"straight": "straight", "Brownian": "brownian", "Voronoi": "voronoi", "RRT": "auto"}
    groups, structured = size.groups(MAPS, 18), size.groups(MAPS[2:], 18)
    variants = [
        size.variant(f"{name}, {label}", method, guess)
        for name, method in (("TFDP", "paper"), ("MPPI", "mppi"))
        for label, guess in guesses.items()
    ]
    success = _column("TFDP, straight", {"Basic-18": (89, 98)})
    success |= _column("MPPI, straight", {"Basic-18": (96, 98)})
    for variant, figure in zip(variants, (68, 45, 77, 92, 59, 42, 77, 94), strict=True):
        success["Dense-18", variant.label] = figure
    for label in ("straight", "Brownian"):
        success |= _all(structured, f"TFDP, {label}", (0, 17))
        success |= _column(f"MPPI, {label}", {"Room-18": (0, 17), "Shelf-18": (0, 25)})
    for label in ("Voronoi", "RRT"):
        success |= _all(structured, f"TFDP, {label}", (99, 100))
        success |= _all(structured, f"MPPI, {label}", (98, 100))
    routed = [each for each in variants if each.setup.first_guess in ("voronoi", "auto")]
    lengths: Quotes = {
        ("Room-18", each.label): length
        for each, length in zip(routed, (2.0, 1.56, 2.05, 1.77), strict=True)
    }
    return [
        Table("first-guess", groups, variants, success, is_turned=True),
        Table("first-guess-length", groups, routed, lengths, "length", is_turned=True),
    ]


def _noise(size: Size) -> list[Table]:
    groups = size.groups(MAPS, 18) + size.groups(PASSAGES, 8, 12)
    variants = [size.variant("With noise"), size.variant("Without", temperature=(0, 0))]
    quotes = _column("With noise", {"Bottleneck-12": 45, "Standoff-12": 45})
    quotes |= _column("Without", {"Bottleneck-12": 38, "Standoff-12": 39})
    return [
        Table("noise", groups, variants, quotes),
        Table("noise-length", groups[:4], variants, measure="length", is_turned=True),
    ]


def _passages(size: Size) -> list[Table]:
    groups = size.groups(PASSAGES, 8, 12)
    figures = (69, 20), (31, 2), (70, 23), (32, 3)
    quotes: Quotes = {}
    for group, (tfdp, mppi) in zip(groups, figures, strict=True):
        quotes |= {(group.label, "TFDP"): tfdp, (group.label, "MPPI"): mppi}
    return [Table("passages", groups, size.methods(), quotes)]


def _joint_rrt(size: Size) -> list[Table]:
    groups = size.groups(["dense"], 4, 6, 8, 10)
    # A sample that is thrown away costs little, so the textbook search is given more of them.
    variants = [
        size.variant("Textbook", "joint-rrt", rrt_waits=False, rrt_samples=500_000),
        size.variant("Blocked robots wait", "joint-rrt", rrt_samples=10_000),
        size.variant("TFDP"),
    ]
    success = _column("Textbook", {"Dense-4": 83, "Dense-10": 7})
    times = _column("Textbook", {"Dense-4": 2.97, "Dense-10": 21.98})
    return [
        Table("joint-rrt", groups, variants, success),
        Table("joint-rrt-time", groups, variants, times, "time"),
    ]


def _large(size: Size) -> list[Table]:
    fleets = (50, 100, 300, 1000) if size == FULL else (25, 300)
    groups = [generated("large", robots, size.large_cases) for robots in fleets]
    methods = [
        each._replace(most_robots=_MOST_ROBOTS.get(each.setup.method, math.inf))
        for each in size.methods()
    ]
    success = _column("TFDP", {"Large-300": 100}) | _column("MPPI", {"Large-100": 0})
    return [
        Table("large", groups, methods, success),
        Table("large-time", groups, methods, _column("TFDP", {"Large-300": 5.39}), "time"),
    ]


def _timeline(size: Size) -> list[Table]:
    variants = [size.variant("TFDP")] + [
        size.variant(f"SDF, η {rate}, α 0.05", "sdf", rate=rate, sdf_scale=0.05 / RADIUS)
        for rate in (0.2, 0.5)
    ]
    watched = [
        each._replace(setup=each.setup._replace(watch_every=_WATCH_EVERY)) for each in variants
    ]
    return [Table("timeline", size.groups(MAPS, 18), watched)]


def _maps(size: Size) -> list[Table]:
    groups = size.groups(MAPS, 18) + size.groups(PASSAGES, 8)
    groups.append(generated("large", 300, size.large_cases))
    return [Table("maps", groups, [size.variant("TFDP")])]


EXPERIMENTS: dict[str, Callable[[Size], list[Table]]] = {
    "main": _main,
    "maps": _maps,
    "sdf": _sdf,
    "timeline": _timeline,
    "step-size": _step_size,
    "temperature": _temperature,
    "first-guess": _first_guess,
    "noise": _noise,
    "passages": _passages,
    "joint-rrt": _joint_rrt,
    "large": _large,
    "scores": lambda _: [],  # it plans nothing
}
