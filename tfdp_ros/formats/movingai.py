"""The .map files of the MovingAI pathfinding benchmarks."""

import re
import reprlib
from pathlib import Path

import numpy as np

from tfdp_ros.formats.files import MEBIBYTE, read_text
from tfdp_ros.model import Grid, InvalidInput
from tfdp_ros.model.workspace import check_grid_size

MAX_BYTES = 128 * MEBIBYTE

_FREE, _BLOCKED = ".GS", "@OTW"  # ground, ground, swamp; outside, outside, trees, water
_IS_BLOCKED = bytes(chr(code) not in _FREE for code in range(256))
_STRANGER = re.compile(f"[^{_FREE}{_BLOCKED}]")
_END_OF_HEADER = re.compile(r"^[ \t]*map[ \t]*$", re.MULTILINE | re.IGNORECASE)


def read_movingai(path: Path) -> Grid:
    """Cell (column, row) covers [column, column + 1] x [row, row + 1]."""
    text = "\n".join(read_text(path, MAX_BYTES).splitlines())
    header, *body = _END_OF_HEADER.split(text, maxsplit=1)
    if not body:
        raise InvalidInput("the line 'map', which ends the header, is missing")
    width, height = _size(header)
    check_grid_size(width, height)
    rows = []
    for number, line in enumerate(body[0].split("\n"), start=header.count("\n") + 1):
        if row := line.strip():
            if stranger := _STRANGER.search(row):
                known = _FREE + _BLOCKED
                raise InvalidInput(f"line {number}: {stranger[0]!r} is none of the cells {known}")
            if len(row) != width:
                raise InvalidInput(f"line {number}: width is {width}, but the row has {len(row)}")
            rows.append(row)
    if len(rows) != height:
        raise InvalidInput(f"height is {height}, but there are {len(rows)} rows")
    cells = np.frombuffer("".join(rows).encode().translate(_IS_BLOCKED), dtype=np.bool_)
    return Grid(cells.reshape(height, width), 1.0)


def _size(header: str) -> tuple[int, int]:
    sides: dict[str, int] = {}
    for number, line in enumerate(header.split("\n"), start=1):
        match line.lower().split():
            case [] | ["type", _]:
                pass
            case ["width" | "height" as side, count] if re.fullmatch("[0-9]{1,18}", count):
                if side in sides:
                    raise InvalidInput(f"line {number}: {side} is repeated")
                sides[side] = int(count)
            case _:
                wanted, found = "'type octile', 'height N' or 'width N'", reprlib.repr(line.strip())
                raise InvalidInput(f"line {number}: expected {wanted}, but found {found}")
    for side in ("width", "height"):
        if side not in sides:
            raise InvalidInput(f"{side} is missing from the header")
    return sides["width"], sides["height"]
