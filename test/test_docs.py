"""Every command and snippet in the docs works, and every link leads somewhere.

A page's blocks run in their order, in an empty folder that has a map called `my_map.yaml`. A
comment on the line above a block changes that:

    <!-- file: lab.yaml -->      save the block under this name first
    <!-- needs a full ROS -->    do not run it; likewise "needs ...", "set-up", "long benchmark"
                                 and "not run: REASON"
"""

import os
import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path
from urllib.parse import unquote

import pytest
import yaml
from scenes import bundled, solved

from tfdp_ros.formats import load_plan, load_scenario
from tfdp_ros.formats.map_server import save_map_server

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(
    r"(?:<!-- *([^\n]*?) *-->\s*\n)?^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL
)
EXCUSE = re.compile(r"needs \w|set-up|long benchmark|not run: \w")
# Run by mistake, these would change the machine, reach a ROS network or start these tests again.
RISKY = re.compile(
    r"(^|[;&|]) *(\S*/|python3? -m )?(sudo|pip|make|colcon|rosdep|ros2|git)\b", re.MULTILINE
)
LINK = re.compile(r"\]\(([^)\s]+)\)")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    python = shlex.quote(sys.executable)
    programs = {
        "bin/python": f'exec {python} "$@"',
        "bin/tfdp": f'exec {python} -m tfdp_ros.cli "$@"',
        "scripts/env": 'exec "$@"',
    }
    for name, line in programs.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    save_map_server(bundled("warehouse").workspace.grid, tmp_path / "my_map.yaml")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)


def run_page(text):
    namespace = {}
    for comment, language, indented in BLOCK.findall(text):
        code = textwrap.dedent(indented)
        if EXCUSE.match(comment) or language in ("", "text"):
            continue
        print(code)  # a failure shows how far the page got
        file = Path(comment.partition("file: ")[2] or f"snippet.{language}")
        file.write_text(code, encoding="utf-8")
        if language == "sh":
            assert not RISKY.search(code), "mark this block with the reason why it cannot be run"
            command = ["bash", "-e", "-o", "pipefail", file]
            subprocess.run(command, check=True, stdin=subprocess.DEVNULL, timeout=600)
        elif language == "python":
            exec(compile(code, file, "exec"), namespace)
        else:
            assert language in ("yaml", "json"), f"nothing here can run {language}"
            check_document(file, yaml.safe_load(code))


def check_document(file, document):
    """A plan must load, and a scenario be solved. Of any other, only the syntax is checked."""
    if "status" in document:
        load_plan(file)
    elif "robots" in document:
        solved(load_scenario(file))


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    for link in LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, anchor = unquote(link).partition("#")
        target = page.parent / name if name else page
        if ":" not in name and not (target.exists() and (not anchor or anchor in anchors(target))):
            yield link


@every_page
@pytest.mark.usefixtures("folder")
def test_every_block_works(page):
    text = page.read_text(encoding="utf-8")
    assert 2 * len(BLOCK.findall(text)) == text.count("```"), "a block was not recognised"
    run_page(text)


@every_page
def test_every_link_leads_somewhere(page):
    assert list(broken_links(page)) == []


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    ("block", "failure"),
    [
        ("```sh\ntfdp plan nowhere\ntrue\n```", subprocess.CalledProcessError),
        ("```sh\nmake --version\n```", AssertionError),
        ("```python\nfrom tfdp_ros import nothing\n```", ImportError),
        ("```yaml\nrobots: [{name: a}]\n```", ValueError),
        ("```bash\ntrue\n```", AssertionError),
    ],
)
def test_a_wrong_block_fails_unless_it_is_marked(block, failure):
    run_page(f"<!-- needs a full ROS -->\n{block}")
    with pytest.raises(failure):
        run_page(f"<!-- a remark -->\n{block}")


def test_a_wrong_link_is_found(tmp_path):
    (tmp_path / "a.md").write_text("# The `x` (1)\n[a](#the-x-1) [b](a.md#gone) [c](b.md)")
    assert list(broken_links(tmp_path / "a.md")) == ["a.md#gone", "b.md"]
