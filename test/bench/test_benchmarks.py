"""Each benchmark runs and prints its table. What it measures is not judged here."""

from importlib.util import find_spec

import pytest

from tfdp_ros.cli import main

THROUGH_ROS = "| start and goal topics |" if find_spec("rclpy") else "There is no ROS 2 here"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("interfaces", ["| tfdp plan |", THROUGH_ROS]),
        ("stages", ["| standoff | 1.000 / 1.000 /"]),
        ("scaling", ["| 100 |", "Replanning one robot"]),
        ("engines", ["The engines agree", "| numba |"]),
    ],
)
def test_a_quick_benchmark_prints_its_figures(name, expected, capsys):
    if name == "engines":
        pytest.importorskip("torch")
    assert main(["bench", name, "--quick"]) == 0
    printed = capsys.readouterr().out
    assert [text for text in expected if text not in printed] == []
    assert "nan" not in printed
