"""The statistics, the tables and the command that runs the paper's experiments."""

import csv
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image
from scipy.stats import binomtest

from tfdp_ros import bench
from tfdp_ros.bench.cases import generated, groups_in, problem_of
from tfdp_ros.bench.reproduction.command import BY_NAME
from tfdp_ros.bench.reproduction.experiments import FULL, QUICK
from tfdp_ros.bench.reproduction.journal import Journal
from tfdp_ros.bench.reproduction.summary import mean_of, wilson
from tfdp_ros.bench.reproduction.tables import Table, markdown
from tfdp_ros.bench.reproduction.theorems import theorem_tables
from tfdp_ros.bench.trials import Outcome
from tfdp_ros.cli import main
from tfdp_ros.cli.bench import EXPERIMENTS
from tfdp_ros.formats import save_scenario

PAGE = Path(__file__).parents[2] / "docs" / "reproduction.md"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(PAGE.parents[1]), prepend=":")
    monkeypatch.chdir(tmp_path)


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize(("passed", "count"), [(0, 25), (240, 250), (250, 250), (1, 1)])
def test_wilson_intervals_equal_those_of_scipy(passed, count):
    low, high = binomtest(passed, count).proportion_ci(method="wilson")
    found = wilson([True] * passed + [False] * (count - passed))
    assert found == pytest.approx((100 * passed / count, 100 * low, 100 * high), abs=1e-9)


def test_a_mean_has_a_standard_error_from_two_values_on():
    assert [mean_of(each) for each in ([], [3], [1, 3])] == [(None, None), (3, None), (2, 1)]


def test_a_cell_has_both_tests_and_marks_a_wide_gap_to_the_paper():
    group, variants = generated("basic", 6, 4), FULL.methods()[:2]
    quotes = {("Basic-6", "TFDP"): 86, ("Basic-6", "SDF"): (80, 90)}
    outcomes = {
        trial: Outcome("", at_waypoints=trial.case.seed < 3, certified=trial.case.seed < 1)
        for variant in variants
        for trial in variant.trials(group)
    }
    row = markdown(Table("name", [group], variants, quotes), outcomes).splitlines()[-1]
    ours = "75 [30, 95] / 25 [5, 70]"
    assert row == f"| Basic-6 | {ours}<br>**paper: 86** | {ours}<br>paper: 80 to 90 |"


def test_every_table_is_on_the_page_and_every_quote_has_a_cell():
    assert tuple(BY_NAME) == EXPERIMENTS
    tables = [table for make in BY_NAME.values() for table in make(FULL)]
    names = [table.name for table in tables]
    assert [table.name for make in BY_NAME.values() for table in make(QUICK)] == names
    shown = re.findall(r"<!-- table (\S+) -->", PAGE.read_text(encoding="utf-8"))
    assert sorted([*shown, "maps", "timeline"]) == sorted([*names, *theorem_tables()])
    for table in tables:
        assert set(table.quotes) <= {(g.label, v.label) for g, v, _ in table.cells()}, table.name
    groups = {group.label: group for table in tables for group in table.groups}
    for group in (each for each in groups.values() if each.cases[0].robots < 100):
        assert len(problem_of(group.cases[0]).robots) == group.cases[0].robots


def test_a_folder_is_run_resumed_and_drawn(capsys):
    odd, problem = Path("cases", "=a|$b$"), bench.basic(0, 2)
    odd.mkdir(parents=True)
    save_scenario(problem, odd / "plain.json")
    save_scenario(replace(problem, margin=0.01), "cases/margin.json")
    command = ["bench", "--scenarios", "cases", "-o", "out", "--jobs", "1"]
    assert main(command) == 0
    printed = capsys.readouterr()
    assert "8 of 8 runs" in printed.err
    assert r"| =a\|\$b\$ | 100 [21, 100] / 100 [21, 100] |" in printed.out
    assert "| cases | refused | refused | refused | 100 [21, 100] / 100 [21, 100] |" in printed.out
    assert {row["group"] for row in rows_of("out/main.csv")} == {"'=a|$b$", "cases"}
    first = rows_of("out/main-runs.csv")

    save_scenario(replace(problem, margin=0.02), "cases/margin.json")
    assert main(command) == 0
    assert "4 of 8 runs are done" in capsys.readouterr().err
    assert rows_of("out/main-runs.csv")[:4] == first[:4]  # to the last digit of their times
    for name in ("maps", "timeline"):
        assert main([*command, name]) == 0
        assert Image.open(f"out/{name}.png").width > 500


def test_the_maps_in_a_folder_are_not_taken_for_scenarios():
    save_scenario(bench.warehouse(0, 2), "floor.yaml")
    (group,) = groups_in(Path())
    assert [Path(case.source).name for case in group.cases] == ["floor.yaml"]


def test_a_page_gets_new_tables_and_figures_and_keeps_the_rest():
    other = "<!-- table main -->\nold\n<!-- end -->\nafter\n"
    Path("page.md").write_text(f"before\n<!-- table theorem-2 -->\nstale\n<!-- end -->\n{other}")
    assert main(["bench", "scores", "--page", "page.md"]) == 0
    table = f"<!-- table theorem-2 -->\n{theorem_tables()['theorem-2']}\n\n<!-- end -->\n"
    assert Path("page.md").read_text(encoding="utf-8") == f"before\n{table}{other}"
    assert Path("page/scores.png").read_bytes() == Path("out/bench/scores.png").read_bytes()


def test_a_journal_forgets_the_runs_of_other_code():
    path = Path("runs.journal")
    journal = Journal(path, is_fresh=False)
    journal.outcomes["key"] = Outcome("solved", cpu_seconds=1.5)
    journal.save()
    assert Journal(path, is_fresh=False).outcomes == journal.outcomes
    assert Journal(path, is_fresh=True).outcomes == {}
    path.write_text(json.dumps(json.loads(path.read_text()) | {"code": "older"}))
    assert Journal(path, is_fresh=False).outcomes == {}


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("scaling --jobs 2", "--jobs is for the paper's experiments, not for scaling"),
        ("main --jobs 0", "--jobs must be between 1 and"),
        ("main --scenarios nowhere", "nowhere: this is not a folder"),
        ("main --scenarios broken", "there is no scenario here"),
        ("main --scenarios .", "bad.json: line 1"),
        ("main -o bad.json", "bad.json: this is a file"),
        ("main -o broken", "runs.journal: this is not a journal of tfdp bench; start again"),
        ("main --page open.md", "the table main has no <!-- end -->"),
        ("main --page main.md -o .", "the report would replace this page"),
    ],
)
def test_bad_input_is_refused_before_any_run(line, complaint, capsys):
    Path("broken").mkdir()
    Path("broken/runs.journal").write_text("[]")
    Path("bad.json").write_text("{")
    Path("open.md").write_text("<!-- table main -->\n<!-- table sdf -->\n<!-- end -->")
    assert main(["bench", *line.split()]) == 2
    assert complaint in capsys.readouterr().err
    assert not Path("out").exists()
