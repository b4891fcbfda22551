"""The trajectory files of Crazyswarm2: one CSV for each robot, with a polynomial piece a row."""

import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tfdp_ros.formats.files import FilePath
from tfdp_ros.formats.folders import check_folder, write_folder
from tfdp_ros.model import InvalidInput, checks

if TYPE_CHECKING:
    from tfdp_ros.flight import Flight

_AXES = ("x", "y", "z", "yaw")
_HEADER = ",".join(["duration", *(f"{axis}^{power}" for axis in _AXES for power in range(8))])
_LONGEST_NAME = 250  # bytes, which leaves room for the suffix


def save_crazyflie(flight: "Flight", folder: FilePath, altitude: float = 1.0) -> None:
    """Write all the files or none, in place of an earlier export. Every digit is kept."""
    positions = flight.positions.coefficients
    heights = np.zeros(positions.shape)
    heights[..., 0] = checks.positive("altitude", altitude)
    columns = positions.real, positions.imag, heights, flight.yaws.coefficients
    tables = np.concatenate([flight.positions.durations[..., None], *columns], axis=-1) + 0.0
    texts = (
        "\n".join([_HEADER, *(",".join(map(repr, row)) for row in rows), ""])
        for rows in tables.tolist()
    )
    write_folder(folder, dict(zip(_file_names(flight.names), map(str.encode, texts), strict=True)))


def check_destination(names: Sequence[str], folder: FilePath) -> None:
    """Raise now what `save_crazyflie` would raise about these robots and this folder."""
    check_folder(folder, _file_names(names))


def _file_names(names: Sequence[str]) -> list[str]:
    seen: dict[str, str] = {}
    for name in names:
        if name.startswith(".") or set(name) & set("/\\:") or len(name.encode()) > _LONGEST_NAME:
            raise InvalidInput(
                f"robot {name} cannot have a file: a name must not begin with a dot, "
                f"hold /, \\ or :, or be longer than {_LONGEST_NAME} bytes"
            )
        twin = seen.setdefault(unicodedata.normalize("NFC", name).casefold(), name)
        if twin != name:
            raise InvalidInput(f"robots {twin} and {name} would share one file on many disks")
    return [f"{name}.csv" for name in names]
