"""The .scen files of the MovingAI benchmarks: a start cell and a goal cell on each line."""

import re
import reprlib
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from tfdp_ros.formats import documents
from tfdp_ros.formats.files import MEBIBYTE, read_text
from tfdp_ros.formats.maps import load_map
from tfdp_ros.model import InvalidInput, Problem, Robot, Workspace
from tfdp_ros.model.problem import MAX_ROBOTS

MAX_BYTES = 8 * MEBIBYTE
RADIUS = 0.35  # just under sqrt(2) / 4, above which a robot that follows round a corner touches
SPEED = 1.0  # one cell a second

_VERSION = re.compile(r"version\s+1(\.0)?", re.IGNORECASE)
_COLUMNS = "bucket, map, width, height, start x, start y, goal x, goal y and length"


class _Row(NamedTuple):
    line: int
    map_name: str
    size: tuple[int, ...]  # width and height
    start: tuple[int, ...]  # column and row
    goal: tuple[int, ...]


def read_scen(path: Path) -> Problem:
    """One robot for each line, from the centre of a cell to the centre of another."""
    rows = _read_rows(path)
    grid = load_map(_find_map(path, rows[0].map_name))
    height, width = grid.blocked.shape
    for row in rows:
        if row.size != (width, height):
            stated = f"{row.size[0]} x {row.size[1]}"
            raise InvalidInput(f"line {row.line}: the map is {width} x {height}, not {stated}")
        for end, (x, y) in (("start", row.start), ("goal", row.goal)):
            if x >= width or y >= height:
                raise InvalidInput(f"line {row.line}: the {end} ({x}, {y}) is outside the map")
    robots = tuple(
        Robot(f"robot_{index}", _centre(row.start), _centre(row.goal), RADIUS, SPEED)
        for index, row in enumerate(rows)
    )
    return Problem(Workspace(grid=grid), robots)


def scen_map(path: Path) -> Path:
    """The map file that the tasks are for."""
    return _find_map(path, _read_rows(path)[0].map_name)


def _centre(cell: tuple[int, ...]) -> tuple[float, ...]:
    return cell[0] + 0.5, cell[1] + 0.5


def _find_map(scen: Path, name: str) -> Path:
    """Some sets name a folder of their author's, so the bare name beside the file counts too."""
    named = scen.parent / documents.label("map", name)
    return named if named.is_file() else scen.parent / PureWindowsPath(name).name


def _read_rows(path: Path) -> list[_Row]:
    stripped = map(str.strip, read_text(path, MAX_BYTES).splitlines())
    lines = [(number, line) for number, line in enumerate(stripped, start=1) if line]
    if lines and _VERSION.fullmatch(lines[0][1]):
        del lines[0]
    if not 0 < len(lines) <= MAX_ROBOTS:
        raise InvalidInput(f"there must be 1 to {MAX_ROBOTS:,} tasks, not {len(lines):,}")
    rows = [_row(*each) for each in lines]
    for row in rows:
        if row.map_name != rows[0].map_name:
            names = f"{reprlib.repr(row.map_name)}, not {reprlib.repr(rows[0].map_name)}"
            raise InvalidInput(f"line {row.line}: this task is for the map {names}")
    return rows


def _row(number: int, line: str) -> _Row:
    # Split from both ends, because the map's name may hold spaces.
    head, *tail = line.rsplit(maxsplit=7)
    words, cells = head.split(maxsplit=1), tail[:-1]
    if len(words) != 2 or not re.fullmatch(r"([0-9]{1,9} ){5}[0-9]{1,9}", " ".join(cells)):
        raise InvalidInput(f"line {number}: expected {_COLUMNS}, but found {reprlib.repr(line)}")
    values = tuple(map(int, cells))
    return _Row(number, words[1], values[0:2], values[2:4], values[4:6])
