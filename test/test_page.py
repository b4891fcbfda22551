"""The HTML page, in a real browser. What it shows is read off screenshots."""

import base64
import io
from dataclasses import replace

import numpy as np
import pytest
from browser import CHROMIUM, Browser
from PIL import Image

from tfdp_ros.model import Circle, Grid, Plan, Problem, Robot, Status, Trajectory, Workspace
from tfdp_ros.plot import draw, robot_color

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")

FAR = np.array([4e6, -3e6])  # where float32 would be 25 cm off
WAY = np.array([[1, 1], [5, 3.4], [9, 1]]) + FAR
ROBOT = Robot("r1", WAY[0], WAY[-1], 0.5, 1)
PROBLEM = Problem(Workspace((*FAR, *(FAR + np.array([10, 4])))), (ROBOT,))
PLAN = Plan(Status.SOLVED, "", (Trajectory("r1", np.array([0.0, 12, 24]), WAY, np.zeros(3)),))
SOLID = (0.29, 0.31, 0.34)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    opened = Browser(tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


@pytest.fixture
def show(browser, tmp_path):
    def opened(problem, plan):
        draw(problem, plan, tmp_path / "plan.html")
        browser.open(tmp_path / "plan.html")

    yield opened
    assert browser.heard("Runtime.exceptionThrown", "Log.entryAdded") == []
    addresses = [each["request"]["url"] for each in browser.heard("Network.requestWillBeSent")]
    assert [each for each in addresses if not each.startswith("data:")] == [
        (tmp_path / "plan.html").as_uri()
    ]


def pixels(browser, color):
    """The (x, y) of the pixels of the stage that have this colour."""
    box = browser.value("stage.getBoundingClientRect().toJSON()")
    shot = Image.open(io.BytesIO(base64.b64decode(browser.call("Page.captureScreenshot")["data"])))
    found = np.argwhere(abs(np.asarray(shot.convert("RGB")) / 255 - color).max(axis=-1) < 0.012)
    return found[(found[:, 0] > box["top"] + 1) & (found[:, 0] < box["bottom"] - 1), ::-1]


def place(browser, color):
    """The middle of that colour, as shares of the white floor from its lower left."""
    floor, middle = pixels(browser, (1, 1, 1)), np.median(pixels(browser, color), axis=0)
    x, y = (middle - floor.min(axis=0)) / np.ptp(floor, axis=0)
    return x, 1 - y


def seconds(browser):
    return float(browser.value("clock.textContent").split()[0])


def test_the_slider_puts_the_robot_where_the_plan_has_it(browser, show):
    show(PROBLEM, PLAN)
    for share in (0.25, 0.5, 0.85):
        browser.click("time", share)
        assert seconds(browser) == pytest.approx(24 * share, abs=0.3)
        expected = (PLAN.trajectories[0].positions_at(seconds(browser)) - FAR) / (10, 4)
        assert place(browser, robot_color(0)) == pytest.approx(expected, abs=0.012)


def test_play_runs_pause_holds_and_the_end_stops(browser, show):
    show(PROBLEM, PLAN)
    browser.click("play")
    assert 0 < max(seconds(browser) for _ in range(3)) < seconds(browser)
    browser.click("play")
    assert seconds(browser) == seconds(browser) < 24
    browser.value("document.getElementById('speed').value = 256")
    browser.click("play")
    assert any(seconds(browser) == 24 for _ in range(100))
    assert browser.value("document.getElementById('play').textContent") == "Play"


def test_the_wheel_zooms_and_a_click_picks_a_robot(browser, show):
    show(PROBLEM, PLAN)
    before = pixels(browser, robot_color(0))
    x, y = np.median(before, axis=0).tolist()
    browser.mouse("Wheel", x, y, deltaX=0, deltaY=-120)
    assert any(len(pixels(browser, robot_color(0))) > 1.3 * len(before) for _ in range(10))
    browser.click_at(x, y)
    assert browser.value("chosen.selectedOptions[0].text") == "r1"


def test_names_are_text(browser, show):
    names = ["<b>", "</script><script>window.ran = 1</script>", "<!--<script>", "$data &amp; 台車"]
    show(replace(PROBLEM, robots=[replace(ROBOT, name=name) for name in names]), None)
    assert browser.value("[...chosen.options].map(each => each.text)") == ["all", *names]
    assert browser.value("[document.scripts.length, document.querySelector('b'), window.ran]") == [
        2,
        None,
        None,
    ]


def test_a_turned_map_and_shapes_are_where_they_belong(browser, show):
    blocked = np.zeros((10, 10), dtype=bool)
    blocked[1:3, 1:5] = True
    robots = (Robot("r1", (1, 9), (2, 9), 0.2, 1),)
    show(Problem(Workspace(grid=Grid(blocked, 1, (10, 0, np.pi / 2))), robots), None)
    assert place(browser, SOLID) == pytest.approx((0.8, 0.3), abs=0.02)
    show(Problem(Workspace((0, 0, 10, 10), None, (Circle((3, 6), 1),)), robots), None)
    assert place(browser, SOLID) == pytest.approx((0.3, 0.6), abs=0.02)
