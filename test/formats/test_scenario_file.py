import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_worlds import draw_problem

from tfdp_ros.formats import load_scenario, save_scenario, scenario, scenario_files
from tfdp_ros.model import (
    Box,
    Circle,
    InvalidInput,
    Polygon,
    Prefix,
    Problem,
    Robot,
    Unsupported,
    Workspace,
)

YAML = """\
bounds: [0, 0, 10, 8]
margin: 0.01
start_tolerance: 0.02
obstacles:
  - {type: circle, center: [2, 2], radius: 0.5}
  - {type: box, center: [5, 4], size: [2, 1], yaw: 0.3}
  - {type: polygon, points: [[7, 1], [9, 1], [8, 3]]}
robots:
  - {name: r1, start: [1, 1], goal: [9, 7, 1.57], radius: 0.25, max_speed: 1.0, max_accel: 0.5}
  - {name: r2, start: [1, 7], radius: 0.3, max_speed: 2.0}
"""
SHAPES = Circle((2, 2), 0.5), Box((5, 4), (2, 1), 0.3), Polygon(((7, 1), (9, 1), (8, 3)))
FLEET = Robot("r1", (1, 1), (9, 7, 1.57), 0.25, 1, 0.5), Robot("r2", (1, 7), None, 0.3, 2)
PROBLEM = Problem(Workspace((0, 0, 10, 8), obstacles=SHAPES), FLEET, 0.01, 0.02)
JSON = """{"bounds": [0, 0, 4, 4],
 "robots": [{"name": "a", "start": [1, 1], "radius": 0.2, "max_speed": 1}]}"""


@pytest.fixture
def load(tmp_path):
    def load_text(text, name="scene.yaml"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return load_scenario(tmp_path / name)

    return load_text


def test_every_key_is_read(load):
    assert load(YAML) == PROBLEM


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("\n", "\r\n"),
        ("bounds", "\ufeffbounds"),
        ("0.01", "1e-2"),
        ("0.01", "+.1E-1"),
        ("1.0", "1"),
        ("10, 8", "010, 08"),
        ("bounds", "---\nformat_version: 1\nmap:\nbounds"),
        ("radius: 0.3", "goal: null, radius: 0.3"),
        ("radius: 0.3, max_speed: 2.0", "<<: {radius: 9, max_speed: 2}, radius: 0.3"),
        ("[[7, 1], [9, 1]", "[[7, &y 1], [9, *y]"),
    ],
)
def test_other_spellings_mean_the_same(load, clean, typed):
    assert load(YAML.replace(clean, typed), "entrepôt nord.yml") == PROBLEM


@pytest.mark.parametrize("name", ["7", "007", "1.10", "1e3", "no", "12:30", "2024-01-02", "zoë"])
def test_a_name_is_kept_as_typed(load, name):
    assert load(YAML.replace("r1", name)).robots[0].name == name


def test_json_takes_a_mark_and_a_whole_number_as_a_name(load):
    assert load("\ufeff" + JSON.replace('"a"', "7"), "scene.JSON").robots[0].name == "7"


@pytest.mark.parametrize(
    ("clean", "typed", "complaint"),
    [
        ("obstacles", "obstacels", "unknown key 'obstacels'; did you mean obstacles?"),
        ("goal", "gaol", "robots[0]: unknown key 'gaol'; did you mean goal?"),
        ("goal", "to", "robots[0]: unknown key 'to'; the keys are name, start,"),
        ("r2,", "r2, radius: 1,", "line 10, column 42: key 'radius' is repeated"),
        ("r2", "r1", "robots[1]: robots[0] is also named r1"),
        ("r2", "[r2]", "robots[1]: name must be printable text"),
        ("radius: 0.3", "radius: -0.3", "robots[1]: radius of r2 must be positive, not -0.3"),
        ("radius: 0.3", "radius: .nan", "robots[1]: radius of r2 must be finite"),
        ("radius: 0.3,", "", "robots[1]: radius is missing"),
        ("[1, 7]", "[1]", "robots[1]: start of r2 must be a list of 2 or 3 numbers"),
        ("circle", "disc", "obstacles[0]: type must be one of circle, box, polygon, not 'disc'"),
        ("yaw", "radius", "obstacles[1]: unknown key 'radius'"),
        ("margin: 0.01", "margin: off", "margin must be a number"),
        ("margin: 0.01", "format_version: 2\nlanes: 1", "format_version must be the number 1"),
        ("margin: 0.01", "map: gone.yaml", "gone.yaml: No such file or directory"),
        ("margin: 0.01", "\tmargin: 0.01", "line 2, column 1: not valid YAML"),
        ("0.01", "!!python/object/apply:os.getpid []", "line 2, column 9: not valid YAML"),
        ("margin: ", "margin:\xa0", "line 2 has a no-break space"),
        ("0.01", "!!bool perhaps", "not valid YAML"),
        ("0.01", "[" * 500, "nested more than 32 deep"),
        ("0.01", "&loop [*loop]", "more than 1,000,000 values"),
        ("bounds: [0, 0, 10, 8]", "", "a workspace needs bounds or a map"),
        (YAML, "", "expected a mapping with robots, but found nothing"),
        (YAML, "robots: r1", "robots must be a list"),
    ],
    ids=lambda text: text[:24],
)
def test_a_mistake_in_yaml_gets_one_line(load, tmp_path, clean, typed, complaint):
    with pytest.raises(InvalidInput, match=re.escape(complaint)) as refusal:
        load(YAML.replace(clean, typed))
    assert str(refusal.value).startswith(f"{tmp_path / 'scene.yaml'}: ")
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ('0.2, "radius": 0.3', "robots[0]: key 'radius' is repeated"),
        ("NaN", "robots[0]: radius of a must be finite"),
        ('"0.2"', "robots[0]: radius of a must be a number, not '0.2'"),
        ("// metres", "the text there is '// metres"),
        ("0,2", "line 2, column 56: not valid JSON"),
        ("[" * 100_000, "nested more than 32 deep"),
    ],
    ids=lambda text: text[:24],
)
def test_a_mistake_in_json_names_its_place(load, typed, complaint):
    with pytest.raises(InvalidInput, match=re.escape(complaint)):
        load(JSON.replace("0.2", typed), "scene.json")


def test_another_encoding_is_refused_by_line(load):
    with pytest.raises(InvalidInput, match="line 9: the text is not UTF-8"):
        load(YAML.replace("r1", "zoë").encode("latin-1"))


def test_aliases_count_at_their_expanded_size(load):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]
    with pytest.raises(InvalidInput, match="more than 1,000,000 values"):
        load("\n".join(["a0: &a0 [0]", *levels]))


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(scenario.MAX_BYTES + 1)
    with pytest.raises(InvalidInput, match="larger than the limit of 32 MiB"):
        load_scenario(tmp_path / "huge.json")


def test_too_many_robots_are_refused_before_any_is_read(load):
    with pytest.raises(InvalidInput, match="there may be 20,000 robots, not 20,001"):
        load(json.dumps({"robots": [0] * 20_001}), "scene.json")


def test_polygons_have_a_limit_on_their_points_together():
    with pytest.raises(InvalidInput, match="1,000,000 points in all, not 1,001,000"):
        Workspace((0, 0, 1, 1), obstacles=(Polygon([(0, 0)] * 1000),) * 1001)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.integers(0, len(YAML)), st.integers(0, 9), st.text("[]{}:,&*!?<-.#'\" \n\0e09r", max_size=5)
)
def test_any_damage_is_read_or_refused_cleanly(tmp_path_factory, place, cut, noise):
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    path.write_text(YAML[:place] + noise + YAML[place + cut :])
    try:
        outcome = load_scenario(path)
    except InvalidInput as error:
        outcome = str(error)
    assert isinstance(outcome, Problem) or re.fullmatch(f"{re.escape(str(path))}: .+", outcome)


@pytest.mark.parametrize("name", ["scene.json", "scène 1.yaml"])
def test_a_saved_scenario_loads_as_it_was(tmp_path, name):
    awkward = tuple(replace(FLEET[0], name=name) for name in ("007", "null", "a: #b", "1e3", "é"))
    problems = [PROBLEM, replace(PROBLEM, robots=awkward), *(draw_problem(s)[0] for s in range(20))]
    assert any(problem.workspace.grid for problem in problems)
    for problem in problems:
        save_scenario(problem, tmp_path / name)
        assert load_scenario(str(tmp_path / name)) == problem


def test_a_prefix_is_not_dropped_silently(tmp_path):
    committed = replace(FLEET[0], prefix=Prefix([0, 1], [[1, 1], [1, 2]]))
    with pytest.raises(Unsupported, match="prefix of r1"):
        save_scenario(replace(PROBLEM, robots=(committed,)), tmp_path / "scene.json")


def test_the_map_is_found_beside_the_scenario_and_read_afresh(load, tmp_path):
    (tmp_path / "my maps").mkdir()
    path = tmp_path / "my maps" / "lane.map"
    for row, blocked in ((".@", [False, True]), ("@.", [True, False])):
        path.write_text(f"type octile\nheight 1\nwidth 2\nmap\n{row}\n")
        workspace = load(YAML + "map: my maps/lane.map").workspace
        assert workspace.grid.blocked.tolist() == [blocked]
    assert workspace.bounds == (0, 0, 10, 8)
    assert scenario_files(tmp_path / "scene.yaml") == [tmp_path / "scene.yaml", path]


def test_json_needs_no_heavy_import():
    program = (
        "import sys; from tfdp_ros import cli, formats, plot; plot.robot_color(3);"
        "formats.load_scenario(formats.find_scenario('room'));"
        "print({'yaml', 'PIL', 'matplotlib', 'numba', 'torch'} & set(sys.modules))"
    )
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", program], cwd=root) == b"set()\n"
