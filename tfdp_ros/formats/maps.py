"""Choose a map's reader by its suffix. PyYAML and Pillow are imported only for a map_server map."""

from pathlib import Path

from tfdp_ros.formats.files import FilePath, blaming, with_home
from tfdp_ros.formats.movingai import read_movingai
from tfdp_ros.formats.occupancy import Occupancy
from tfdp_ros.model import Grid, InvalidInput


def load_map(path: FilePath) -> Grid:
    """Read a map_server .yaml with its image, or a MovingAI .map. Unknown cells are blocked."""
    path = with_home(path)
    with blaming(path):
        if _is_movingai(path):
            return read_movingai(path)
        from tfdp_ros.formats.map_server import read_map_server

        return read_map_server(path).grid()


def load_occupancy(path: FilePath) -> Occupancy:
    """A map as it is published: with its unknown cells and its shades."""
    path = with_home(path)
    with blaming(path):
        if _is_movingai(path):
            return Occupancy.of(read_movingai(path))
        from tfdp_ros.formats.map_server import read_map_server

        return read_map_server(path)


def map_files(path: FilePath) -> list[Path]:
    """Every file that `load_map` reads."""
    path = with_home(path)
    with blaming(path):
        if _is_movingai(path):
            return [path]
        from tfdp_ros.formats.map_server import read_metadata

        return [path, read_metadata(path).image]


def _is_movingai(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in (".map", ".yaml", ".yml"):
        raise InvalidInput("a map must be a map_server .yaml, which names its image, or a .map")
    return suffix == ".map"
