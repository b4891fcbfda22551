"""Run the paper's experiments, and write their tables and figures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import matplotlib.style

from tfdp_ros.bench.cases import groups_in
from tfdp_ros.bench.reproduction import figures
from tfdp_ros.bench.reproduction.experiments import EXPERIMENTS, FULL, QUICK
from tfdp_ros.bench.reproduction.gaps import gap_tables
from tfdp_ros.bench.reproduction.journal import Journal
from tfdp_ros.bench.reproduction.page import read_page, renew_page
from tfdp_ros.bench.reproduction.runner import run_trials
from tfdp_ros.bench.reproduction.tables import Outcomes, Table, markdown, runs_csv, summary_csv
from tfdp_ros.bench.reproduction.theorems import theorem_tables
from tfdp_ros.formats.files import blaming, write_whole
from tfdp_ros.model import InvalidInput

BY_NAME = EXPERIMENTS | {"gaps": gap_tables}


@dataclass(frozen=True)
class Reproduction:
    name: str  # of an experiment, or "paper" for all
    output: Path
    is_quick: bool = False
    is_fresh: bool = False  # forget the runs that are done
    jobs: int = 0  # processes; 0 is one for each core
    scenarios: Path | None = None  # a folder whose cases take the place of the generated ones
    page: Path | None = None  # Markdown in which to renew the tables

    def run(self, draw: figures.Draw, warm_up: Callable[[], None]) -> str:
        """Returns the report. `warm_up` is called once the inputs have been checked."""
        names = list(BY_NAME) if self.name == "paper" else [self.name]
        tables = self._tables(names)
        known = [table.name for make in BY_NAME.values() for table in make(QUICK)]
        known += theorem_tables()
        if self.page is not None:
            read_page(self.page, known)
        _make_folder(self.output)
        journal = Journal(self.output / "runs.journal", self.is_fresh)
        warm_up()
        trials = [trial for table in tables for *_, cell in table.cells() for trial in cell]
        outcomes = run_trials(trials, journal, self.jobs)

        texts = {table.name: markdown(table, outcomes) for table in tables}
        texts |= theorem_tables() if "scores" in names else {}
        pictures = _pictures(names, tables, outcomes, draw)
        report = "".join(f"## {name}\n\n{text}\n\n" for name, text in texts.items())
        links = "".join(f"![{file}]({file})\n" for file in pictures)
        files = {f"{table.name}.csv": summary_csv(table, outcomes) for table in tables}
        files |= {f"{self.name}.md": report + links, f"{self.name}-runs.csv": runs_csv(outcomes)}
        _write(self.output, {file: text.encode() for file, text in files.items()} | pictures)
        if self.page is not None:
            _write(self.page.with_suffix(""), pictures)
            renew_page(self.page, known, texts)
        return report

    def _tables(self, names: Sequence[str]) -> list[Table]:
        size = QUICK if self.is_quick else FULL
        tables = [table for name in names for table in BY_NAME[name](size)]
        if self.scenarios is None:
            return tables
        tables = [table for table in tables if not table.bases]  # those are about particular maps
        most = size.cases if self.is_quick else None
        groups = [each._replace(cases=each.cases[:most]) for each in groups_in(self.scenarios)]
        return [replace(table, groups=groups, quotes={}) for table in tables]


def _pictures(
    names: Sequence[str], tables: Sequence[Table], outcomes: Outcomes, draw: figures.Draw
) -> dict[str, bytes]:
    by_name = {table.name: table for table in tables}
    makers = {
        "maps": lambda: figures.maps_figure(by_name["maps"], outcomes, draw),
        "timeline": lambda: figures.timeline_figure(by_name["timeline"], outcomes),
        "scores": figures.scores_figure,
    }
    with matplotlib.style.context("default"):
        return {f"{name}.png": make() for name, make in makers.items() if name in names}


def _make_folder(folder: Path) -> None:
    with blaming(folder):
        if folder.exists() and not folder.is_dir():
            raise InvalidInput("this is a file; name a folder")
        folder.mkdir(parents=True, exist_ok=True)


def _write(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        _make_folder(folder)
        write_whole(folder / name, content)
