import re

import pytest

from tfdp_ros.formats import load_map, load_scenario, save_scenario
from tfdp_ros.model import InvalidInput, Problem, Robot, Unsupported, Workspace

SCEN = "version 1\n0\tmy yard.map\t4\t2\t0\t0\t3\t1\t3.41\n7\tmy yard.map\t4\t2\t2\t1\t1\t0\t1.41\n"


@pytest.fixture
def load(tmp_path):
    (tmp_path / "my yard.map").write_text("type octile\nheight 2\nwidth 4\nmap\n...@\n....\n")

    def load_text(text):
        (tmp_path / "a.scen").write_bytes(text.encode())
        return load_scenario(tmp_path / "a.scen")

    return load_text


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("", ""),
        ("\n", " \r\n\r\n"),
        ("version 1", "\ufeffVersion 1.0"),
        ("version 1\n", ""),
        ("\t", "  "),
        ("my yard", "maps/dao/my yard"),
        ("my yard", "C:\\maps\\my yard"),
    ],
)
def test_each_line_is_a_robot_between_the_centres_of_two_cells(load, tmp_path, clean, typed):
    robots = (
        Robot("robot_0", (0.5, 0.5), (3.5, 1.5), 0.35, 1),
        Robot("robot_1", (2.5, 1.5), (1.5, 0.5), 0.35, 1),
    )
    workspace = Workspace(grid=load_map(tmp_path / "my yard.map"))
    assert load(SCEN.replace(clean, typed)) == Problem(workspace, robots)


@pytest.mark.parametrize(
    ("clean", "typed", "complaint"),
    [
        ("\t1.41", "", "line 3: expected bucket, map, width,"),
        ("\t3\t1\t", "\t-3\t1\t", "line 2: expected bucket"),
        ("\t3\t1\t", "\t4\t1\t", "line 2: the goal (4, 1) is outside the map"),
        ("\t4\t2\t2", "\t5\t2\t2", "line 3: the map is 4 x 2, not 5 x 2"),
        ("7\tmy yard", "7\tlawn", "line 3: this task is for the map 'lawn.map'"),
        ("my yard", "lawn", "lawn.map: No such file or directory"),
        ("version 1", "version 2", "line 1: expected bucket"),
        (SCEN, "version 1", "there must be 1 to 20,000 tasks, not 0"),
    ],
    ids=lambda text: text[:24],
)
def test_a_mistake_names_its_line(load, clean, typed, complaint):
    with pytest.raises(InvalidInput, match=f"a.scen: .*{re.escape(complaint)}"):
        load(SCEN.replace(clean, typed))


def test_a_scenario_is_not_saved_under_a_name_that_would_be_misread(load, tmp_path):
    with pytest.raises(Unsupported, match="can be read, but not written"):
        save_scenario(load(SCEN), tmp_path / "a.scen")
    assert (tmp_path / "a.scen").read_text() == SCEN
