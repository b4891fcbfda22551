"""Compiled code on disk is keyed on every source that can go into it."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import tfdp_ros.runtime

LIST_CACHES = """
import json
import tfdp_ros.planner
from tfdp_ros.runtime.jit import KERNELS
print(json.dumps({each.__module__: each.stats.cache_path for each in KERNELS}))
"""


def test_an_edit_renews_the_kernels_that_import_it_and_no_others(tmp_path):
    package, unwanted = tmp_path / "tfdp_ros", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(tfdp_ros.runtime.__file__).parents[1], package, ignore=unwanted)

    def caches():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-c", LIST_CACHES]
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))

    before = caches()
    with (package / "world" / "bodies.py").open("a") as source:
        source.write("EDITED = True\n")
    renewed = {module for module, path in caches().items() if path != before[module]}
    assert all(Path(path).is_relative_to(tmp_path / "cache") for path in before.values())
    direct, indirect = "tfdp_ros.world.fleet", "tfdp_ros.world.overlaps"
    assert {"tfdp_ros.world.bodies", direct, indirect} <= renewed
    assert "tfdp_ros.world.walls" in before.keys() - renewed
