import dataclasses
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import oracle
import pytest
from PIL import Image

from tfdp_ros import bench, planner
from tfdp_ros.cli import main, terminal
from tfdp_ros.formats import find_scenario, load_plan, load_scenario, save_scenario, scenario_names
from tfdp_ros.model import Options, Plan, Status

SCENE = """\
bounds: [0, 0, 6, 4]
obstacles: [{type: circle, center: [3, 2], radius: 0.5}]
robots:
  - {name: a, start: [1, 2], goal: [5, 2, 1.5], radius: 0.25, max_speed: 1}
  - {name: b, start: [5, 2], goal: [1, 2], radius: 0.25, max_speed: 1}
"""
TFDP = "-m", "tfdp_ros.cli"
ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scene.yaml").write_text(SCENE)


@pytest.fixture
def tfdp(capsys):
    return lambda line: (main(line.split()), *capsys.readouterr())


def run_python(*words, **streams):
    command = [sys.executable, *words]
    path = os.pathsep.join([str(ROOT), *sys.path])
    return subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=False, **streams)


def test_plan_then_check_then_show(tfdp):
    status, out, _ = tfdp("plan scene.yaml -o plan.json")
    assert (status, out.split()[0], out.splitlines()[-1]) == (0, "solved", "wrote plan.json")
    assert oracle.faults(load_scenario("scene.yaml"), load_plan("plan.json")) == []
    status, out, _ = tfdp("check scene.yaml plan.json")
    assert (status, out[:15]) == (0, "valid: 2 robots")
    assert tfdp("show scene.yaml plan.json -o plan.gif")[0] == 0
    with Image.open("plan.gif") as animation:
        assert animation.n_frames > 10


@pytest.mark.parametrize("name", scenario_names())
def test_every_bundled_scenario_is_solved_by_name(tfdp, name):
    assert tfdp(f"plan {name} --time-limit 120 -o plan.json")[0] == 0
    assert oracle.faults(load_scenario(find_scenario(name)), load_plan("plan.json")) == []


def test_refine_gives_a_valid_plan_whose_robots_arrive_sooner(tfdp):
    arrivals = []
    for flags in ("", "--refine --time-limit 1"):
        assert tfdp(f"plan room -o plan.json {flags}")[0] == 0
        plan = load_plan("plan.json")
        assert oracle.faults(load_scenario(find_scenario("room")), plan) == []
        arrivals.append(sum(each.times[-1] for each in plan.trajectories))
    assert arrivals[1] < arrivals[0]


def test_max_accel_is_planned_for_and_checked(tfdp):
    Path("limited.yaml").write_text(SCENE.replace("max_speed", "max_accel: 0.1, max_speed"))
    assert tfdp("plan limited.yaml -o plan.json")[0] == 0
    assert load_plan("plan.json").makespan > 12  # 4 m from rest to rest takes 12.6 s
    assert tfdp("check limited.yaml plan.json")[0] == 0
    assert tfdp("plan scene.yaml -o plan.json")[0] == 0
    status, out, _ = tfdp("check limited.yaml plan.json")
    assert (status, "m/s" in out) == (1, True)


def test_the_first_robots_of_a_movingai_scenario(tfdp):
    Path("open.map").write_text("type octile\nheight 2\nwidth 4\nmap\n....\n....\n")
    Path("open.scen").write_text("version 1\n" + "0\topen.map\t4\t2\t0\t0\t3\t1\t3.4\n" * 2)
    assert tfdp("plan open.scen --robots 1 -o plan.json")[0] == 0
    assert load_plan("plan.json").trajectories[0].positions[-1].tolist() == [3.5, 1.5]
    assert tfdp("check open.scen plan.json --robots 1")[0] == 0
    assert "one of the inputs" in tfdp("plan open.scen --robots 1 -o open.map")[2]


def test_the_process_prints_nothing_but_the_plan():
    result = run_python(*TFDP, "plan", "scene.yaml", "-o", "-", capture_output=True)
    assert (result.returncode, json.loads(result.stdout)["status"]) == (0, "solved")
    assert b"solved in" in result.stderr


def test_a_reader_that_has_gone_gets_no_traceback():
    reader, writer = os.pipe()
    os.close(reader)
    Path("plan.json").write_text('{"status": "timeout"}')
    with os.fdopen(writer, "wb") as pipe:
        result = run_python(
            *TFDP, "check", "room", "plan.json", stdout=pipe, stderr=subprocess.PIPE
        )
    assert (result.returncode, result.stderr) == (141, b"")


def test_a_name_that_the_terminal_cannot_show_is_escaped(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    Path("plan.json").write_text(json.dumps({"status": "timeout", "message": "zoë"}))
    result = run_python(*TFDP, "check", "room", "plan.json", capture_output=True)
    assert (result.stdout, result.stderr) == (b"no plan (timeout): zo\\xeb\n", b"")


def test_check_lists_the_faults(tfdp):
    straight = [
        {"name": name, "times": [0, 4], "positions": [[x, 2], [6 - x, 2]], "headings": [1.5, 1.5]}
        for name, x in (("a", 1), ("b", 5))
    ]
    Path("plan.json").write_text(json.dumps({"status": "solved", "robots": straight}))
    status, out, _ = tfdp("check scene.yaml plan.json")
    assert (status, out.splitlines()[0]) == (1, "invalid: 3 faults")
    assert len(out.splitlines()) == 4


def test_a_failure_says_that_it_replaced_the_earlier_plan(tfdp):
    Path("plan.json").write_text("earlier")
    Path("scene.yaml").write_text(SCENE.replace("goal: [1, 2]", "goal: [3, 2]"))
    status, out, err = tfdp("plan scene.yaml -o plan.json")
    assert (status, out) == (1, "")
    assert "no plan (goal_blocked)" in err
    assert "plan.json records this, in place of its earlier content" in err
    assert load_plan("plan.json").status is Status.GOAL_BLOCKED
    assert tfdp("check scene.yaml plan.json")[0] == 1


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("", "required: COMMAND"),
        ("plan nowhere -o plan.json", "nowhere: neither a file nor a bundled scenario"),
        ("plan limited.yaml -o plan.json", "max_accel of a must be positive"),
        ("plan room --method sdf --refine", "method sdf does not refine"),
        ("plan room --time-limit nan", "time_limit must be finite"),
        ("plan room --seed 1.5", "invalid int value"),
        ("plan room --robots 19", "--robots must be between 1 and 18, not 19"),
        ("plan room -o lost/plan.json", "there is no folder lost"),
        ("plan room -o .", "this is a folder"),
        ("check room gone.json", "gone.json: No such file or directory"),
        ("check room plan.json", "plan.json: line 1, column 1: not valid JSON"),
        ("show room -o room.svg", "must end in .png, .gif or .html"),
        ("tasks -o new.yaml", "say where"),
        ("tasks --scenario room --bounds 0 0 1 1 -o new.yaml", "say where"),
        ("tasks --bounds 0 0 -1 1 -o new.yaml", "bounds need xmin < xmax"),
        ("tasks --bounds 0 0 9 9 -o plan.json", "this file exists"),
        ("tasks --bounds 0 0 1 1 -o plan.json --force", "room was found for"),
        ("tasks --bounds 0 0 9 9 -o new.png", "must end in .yaml or .json"),
        ("tasks --map scene.yaml -o new.yaml", "scene.yaml: "),
        ("export room plan.json -o flight --altitude 0", "--altitude must be positive"),
        ("export room plan.json -o flight --format dji", "invalid choice"),
        ("bench fastest", "invalid choice"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(tfdp, line, complaint):
    Path("plan.json").write_text("earlier")
    Path("limited.yaml").write_text(SCENE.replace("max_speed", "max_accel: -1, max_speed"))
    status, out, err = tfdp(line)
    assert (status, out) == (2, "")
    assert complaint in err.splitlines()[-1]
    assert Path("plan.json").read_text() == "earlier"


@pytest.mark.parametrize(
    "line",
    [
        "plan depot.json -o depot.json",
        "plan depot.json -o link",
        "plan depot.json -o depot_map.yaml",
        "show depot.json -o depot_map.png",
        "tasks --map depot_map.yaml -o depot_map.yaml --force",
        "tasks --scenario depot.json -o depot.json --force",
    ],
)
def test_no_input_is_overwritten(tfdp, line):
    save_scenario(bench.warehouse(robots=2), "depot.json")
    Path("link").symlink_to("depot.json")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, err = tfdp(line)
    assert (status, "this is one of the inputs" in err) == (2, True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_every_setting_has_a_flag(tfdp):
    status, out, _ = tfdp("plan --help")
    assert status == 0
    assert all(f"--{each.name.replace('_', '-')}" in out for each in dataclasses.fields(Options))


def test_flags_reach_the_solver_and_compiling_is_announced_once(tfdp, monkeypatch):
    def solve(problem, options, progress):
        assert options == Options(time_limit=2.5, seed=7, device="cpu")
        for fraction in (0.0, 0.5, 1.0):
            progress("compiling", fraction)
        return Plan(Status.TIMEOUT)

    monkeypatch.setattr(planner, "plan", solve)
    monkeypatch.setattr(terminal.Stopwatch, "_tick", lambda self: None)
    monkeypatch.setattr(terminal, "PATIENCE", 0)
    status, out, err = tfdp("plan room --time-limit 2.5 --seed 7 --device cpu -o -")
    assert (status, json.loads(out)["status"], err.count("compiling")) == (1, "timeout", 1)


@pytest.mark.parametrize(("is_terminal", "end"), [(True, "\r\x1b[K"), (False, "\n")])
def test_long_work_shows_its_progress(capsys, monkeypatch, is_terminal, end):
    monkeypatch.setattr(terminal, "PATIENCE", 0.01)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    shown = ""
    with terminal.Stopwatch() as stopwatch:
        stopwatch.report("refining", 0.25)
        for _ in range(3000):
            shown += capsys.readouterr().err
            if "tfdp: refining 25%" in shown:
                break
            time.sleep(0.01)
    shown += capsys.readouterr().err
    assert "tfdp: refining 25%" in shown
    assert shown.endswith(end)


def test_a_map_in_place_of_a_scenario_is_recognised(tfdp):
    save_scenario(bench.warehouse(robots=2), "depot.json")
    status, _, err = tfdp("plan depot_map.yaml")
    assert (status, "this is a map, not a scenario" in err) == (2, True)


def test_random_tasks_refer_to_the_map_and_are_planned(tfdp):
    save_scenario(bench.warehouse(robots=2), "depot.json")
    Path("runs").mkdir()
    assert tfdp("tasks --map depot_map.yaml --bounds 0 0 12 9 --robots 7 -o runs/a.yaml")[0] == 0
    assert [path.name for path in Path("runs").iterdir()] == ["a.yaml"]
    assert load_scenario("runs/a.yaml").workspace.grid == bench.warehouse(robots=2).workspace.grid
    assert "7 robots" in tfdp("plan runs/a.yaml")[1]
    assert tfdp("tasks --scenario scene.yaml -o runs/a.yaml --force")[0] == 0
    assert load_scenario("runs/a.yaml").workspace == load_scenario("scene.yaml").workspace


def test_export_replaces_its_own_files_and_a_refusal_writes_nothing(tfdp):
    assert tfdp("plan scene.yaml -o plan.json")[0] == 0
    status, out, _ = tfdp("export scene.yaml plan.json --format crazyflie -o flight")
    assert (status, "time scale 1." in out) == (0, True)
    before = {path: path.read_bytes() for path in Path("flight").iterdir()}
    status, _, err = tfdp("export scene.yaml plan.json --robots 1 -o flight")
    assert (status, "b has a trajectory too many" in err, "still holds" in err) == (1, True, True)
    assert {path: path.read_bytes() for path in Path("flight").iterdir()} == before
    assert tfdp("export room plan.json -o other")[0] == 1
    assert not Path("other").exists()
    assert tfdp("plan scene.yaml --robots 1 -o plan.json")[0] == 0
    assert tfdp("export scene.yaml plan.json --robots 1 -o flight")[0] == 0
    assert [path.name for path in Path("flight").glob("*.csv")] == ["a.csv"]


def test_ctrl_c_is_quiet_and_writes_nothing(tfdp, monkeypatch):
    def interrupted(*arguments, **keywords):
        raise KeyboardInterrupt

    monkeypatch.setattr(planner, "plan", interrupted)
    assert tfdp("plan room -o plan.json") == (130, "", "")
    assert not Path("plan.json").exists()


def test_ctrl_c_is_not_lost_in_a_callback_of_the_compiler():
    program = """
import ctypes, signal
from tfdp_ros import cli, planner

signal.signal(signal.SIGINT, signal.default_int_handler)
callback = ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))
planner.plan = lambda *arguments, **keywords: callback()
cli.main(["plan", "room"])
"""
    result = run_python("-c", program, capture_output=True)
    assert (result.returncode, result.stderr) == (-signal.SIGINT, b"")
