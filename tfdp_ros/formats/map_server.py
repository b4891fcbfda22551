"""ROS map_server maps: a YAML file and an image, read as Nav2 reads them from Jazzy on."""

import io
import logging
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tfdp_ros.formats import documents
from tfdp_ros.formats.files import MEBIBYTE, blaming, read_text, write_whole
from tfdp_ros.formats.images import read_greys
from tfdp_ros.formats.occupancy import UNKNOWN, Occupancy
from tfdp_ros.formats.yaml_text import parse_yaml, yaml_line
from tfdp_ros.model import Grid, InvalidInput, checks

MAX_BYTES = MEBIBYTE  # of the YAML file

_SAVED_FREE, _SAVED_UNKNOWN = 254, 205  # the greys that map_saver writes
_KEYS = ("image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Metadata:
    """The content of the YAML file."""

    image: Path
    resolution: float
    origin: tuple[float, ...]
    negate: bool
    occupied_thresh: float
    free_thresh: float
    mode: str


def read_metadata(path: Path) -> Metadata:
    """Read the YAML file alone. Mapping tools add keys of their own, which are passed over."""
    document = parse_yaml(read_text(path, MAX_BYTES))
    documents.record(document, _KEYS, ("mode",), extensible=True)
    negate, mode = document["negate"], document.get("mode", "trinary")
    mode = mode.lower() if isinstance(mode, str) else mode
    free_thresh = checks.number("free_thresh", _unquoted(document["free_thresh"]))
    if free_thresh >= 1:
        raise InvalidInput(f"free_thresh must be below 1, not {free_thresh:g}, or walls are free")
    return Metadata(
        path.parent / documents.label("image", document["image"]),
        checks.positive("resolution", _unquoted(document["resolution"])),
        checks.numbers("origin", _unquoted(document["origin"]), 3),
        negate if isinstance(negate, bool) else checks.number("negate", _unquoted(negate)) != 0,
        checks.number("occupied_thresh", _unquoted(document["occupied_thresh"])),
        free_thresh,
        documents.choice("mode", mode, ("trinary", "scale", "raw")),
    )


def read_map_server(path: Path) -> Occupancy:
    """What map_server would publish for the YAML file and its image."""
    metadata = read_metadata(path)
    by_grey = _occupancy_by_grey(metadata).astype(np.int8)
    with blaming(metadata.image):
        greys, opaque = read_greys(metadata.image)
    pixels = greys.tobytes()
    if metadata.mode == "trinary" and not metadata.negate and by_grey[_SAVED_UNKNOWN] == 0:
        _warn_of_free_unknown(path, metadata, pixels)
    cells = np.frombuffer(pixels.translate(by_grey.tobytes()), np.int8)
    cells = cells.reshape(greys.height, greys.width)
    if opaque is not None and metadata.mode != "raw":
        cells = np.where(opaque, cells, np.int8(UNKNOWN))
    return Occupancy(cells[::-1], metadata.resolution, metadata.origin)


def save_map_server(grid: Grid, path: Path) -> None:
    """Write a grid as the YAML file `path` and a PNG of the same name."""
    image_path, encoded = path.with_suffix(".png"), io.BytesIO()
    Image.fromarray(~grid.blocked[::-1] * np.uint8(_SAVED_FREE)).save(encoded, "PNG")
    write_whole(image_path, encoded.getvalue())
    values = image_path.name, grid.resolution, grid.origin, 0, 0.65, 0.196
    lines = [f"{key}: {yaml_line(value)}\n" for key, value in zip(_KEYS, values, strict=True)]
    write_whole(path, "".join(lines).encode())


def _unquoted(value: Any) -> Any:
    """map_server takes a number in quotes as that number."""
    if isinstance(value, list):
        return [_unquoted(each) if isinstance(each, str) else each for each in value]
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value


def _occupancy_by_grey(metadata: Metadata) -> NDArray[np.int_]:
    """What map_server publishes for each of the 256 greys: 0 to 100, or -1 for unknown."""
    greys = np.arange(256)
    if metadata.mode == "raw":
        return np.where(greys <= 100, greys, UNKNOWN)
    # In float32, as in Nav2, so that a grey right on a threshold falls on the same side.
    free, occupied = np.float32(metadata.free_thresh), np.float32(metadata.occupied_thresh)
    shade = greys.astype(np.float32) / np.float32(255)
    darkness = shade if metadata.negate else 1 - shade
    between = np.full(256, UNKNOWN)
    if metadata.mode == "scale" and free < occupied:
        between = np.floor((darkness.clip(free, occupied) - free) / (occupied - free) * 100 + 0.5)
    return np.select([darkness <= free, darkness >= occupied], [0, 100], between).astype(int)


def _warn_of_free_unknown(path: Path, metadata: Metadata, pixels: bytes) -> None:
    if _SAVED_UNKNOWN in pixels:
        _log.warning(
            "%s: with free_thresh %g, the grey that map_saver writes for unknown (205) is free; "
            "0.196 would block it",
            path,
            metadata.free_thresh,
        )
