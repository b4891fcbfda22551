"""Write the bundled scenarios: `python -m tfdp_ros.bench.bundle resource/scenarios`."""

import argparse
from pathlib import Path

from tfdp_ros.bench import GENERATORS
from tfdp_ros.formats import save_scenario


def write_bundle(folder: Path) -> None:
    """Save the default problem of every generator as NAME.json."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, generate in GENERATORS.items():
        save_scenario(generate(), folder / f"{name}.json")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write the bundled scenarios.")
    parser.add_argument("folder", type=Path, help="where to write them")
    write_bundle(parser.parse_args().folder)
