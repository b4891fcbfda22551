"""The files that the package reads at run time travel with the pip build."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_the_built_package_draws_a_bundled_scenario_with_the_source_gone(tmp_path):
    pytest.importorskip("setuptools", minversion="61")
    source, built = tmp_path / "source", tmp_path / "built"
    for folder in ("tfdp_ros", "resource"):
        shutil.copytree(ROOT / folder, source / folder)
    for name in ("setup.py", "pyproject.toml", "package.xml", "MANIFEST.in"):
        shutil.copy(ROOT / name, source)
    command = [sys.executable, "setup.py", "--quiet", "build_py", "--build-lib", built]
    subprocess.run(command, cwd=source, check=True)
    shutil.rmtree(source)
    program = (
        "from tfdp_ros import cli, formats; print(formats.find_scenario('warehouse'));"
        "cli.main(['show', 'warehouse', '-o', 'page.html'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=built, text=True)
    assert Path(printed.splitlines()[0]).is_relative_to(built)
    assert "requestAnimationFrame" in (built / "page.html").read_text(encoding="utf-8")
