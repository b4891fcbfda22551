"""The problems of an experiment: generated ones, or the scenarios in a folder."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from tfdp_ros.bench import GENERATORS
from tfdp_ros.bench.paper_maps import wall_with_door
from tfdp_ros.formats import load_scenario, scenario_files
from tfdp_ros.formats.files import blaming
from tfdp_ros.model import InvalidInput, Problem

_SUFFIXES = (".json", ".yaml", ".yml", ".scen")


class Case(NamedTuple):
    source: str  # the name of a generator, or the path of a file
    robots: int
    seed: int  # of the generator, and of the solver
    digest: str = ""  # of a file and its map; empty for a generator


class Group(NamedTuple):
    """Cases whose results are pooled."""

    label: str
    cases: tuple[Case, ...]


def _without_border(generator: str, seed: int, robots: int) -> Problem:
    """The same case with the workspace's edge moved out by two robots' widths."""
    problem = GENERATORS[generator](seed, robots)
    return replace(problem, workspace=replace(problem.workspace, bounds=(-1.2, -1.2, 1.2, 1.2)))


def _with_door(generator: str, width: float, seed: int, robots: int) -> Problem:
    problem = GENERATORS[generator](seed, robots)
    walls = wall_with_door(width)
    return replace(problem, workspace=replace(problem.workspace, obstacles=walls))


_FAMILIES: dict[str, Callable[..., Problem]] = {
    **GENERATORS,
    "open room": partial(_without_border, "room"),
    "wide bottleneck": partial(_with_door, "bottleneck", 0.25),
    "wide standoff": partial(_with_door, "standoff", 0.25),
}


def generated(family: str, robots: int, count: int) -> Group:
    cases = tuple(Case(family, robots, seed) for seed in range(count))
    return Group(f"{family.capitalize()}-{robots}", cases)


@lru_cache(maxsize=4)
def problem_of(case: Case) -> Problem:
    if case.digest:
        return load_scenario(case.source)
    return _FAMILIES[case.source](case.seed, case.robots)


def groups_in(folder: Path) -> list[Group]:
    """A group for each folder, at any depth, that has scenarios. All are read to check them."""
    with blaming(folder):
        if not folder.is_dir():
            raise InvalidInput("this is not a folder")
        root, parts = folder.resolve(), {}
        files = sorted(path for path in root.rglob("*") if _may_be_a_scenario(path, root))
    for path in files:
        with suppress(InvalidInput):  # it is a map, or else it is refused below
            parts[path] = scenario_files(path)
    maps = {part.resolve() for each in parts.values() for part in each[1:]}
    found: dict[Path, list[Case]] = {}
    for path in (each for each in files if each.resolve() not in maps):
        robots = len(load_scenario(path).robots)
        digest = hashlib.sha256(b"".join(part.read_bytes() for part in parts[path])).hexdigest()
        found.setdefault(path.parent, []).append(Case(str(path), robots, 0, digest))
    if not found:
        raise InvalidInput(f"{folder}: there is no scenario here ({', '.join(_SUFFIXES)})")
    return [
        Group(root.name if place == root else str(place.relative_to(root)), tuple(cases))
        for place, cases in found.items()
    ]


def _may_be_a_scenario(path: Path, root: Path) -> bool:
    is_hidden = any(part.startswith(".") for part in path.relative_to(root).parts)
    return path.suffix.lower() in _SUFFIXES and path.is_file() and not is_hidden
