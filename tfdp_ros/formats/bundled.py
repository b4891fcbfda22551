"""The scenarios that come with the package."""

from pathlib import Path

from tfdp_ros.formats.files import FilePath, blaming, with_home
from tfdp_ros.model import InvalidInput


def scenario_names() -> list[str]:
    """The names of the bundled scenarios, in alphabetical order."""
    return sorted(path.stem for path in _folder().glob("*.json"))


def find_scenario(name_or_file: FilePath) -> Path:
    """The file with that path if there is one, or else the bundled scenario with that name."""
    with blaming(name_or_file):
        given = with_home(name_or_file)
        if given.exists() and not given.is_dir():
            return given
        names = scenario_names()
        if str(name_or_file) not in names:
            raise InvalidInput(f"neither a file nor a bundled scenario ({', '.join(names)})")
    return _folder() / f"{name_or_file}.json"


def _folder() -> Path:
    installed = Path(__file__).absolute().parents[1] / "resource" / "scenarios"
    if installed.is_dir():
        return installed
    return Path(__file__).resolve().parents[2] / "resource" / "scenarios"
