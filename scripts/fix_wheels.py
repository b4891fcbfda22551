"""Point the CMake files of the ros-* wheels at this venv. Run it with the venv's Python.

Their exported targets name include folders of the machine that built them.
"""

import re
import sys
import sysconfig
from pathlib import Path

import numpy

for path in Path(sys.prefix, "share").glob("*/cmake/*rosidl_generator_pyExport.cmake"):
    old = path.read_text(encoding="utf-8")
    new = re.sub(r'/opt/python/[^;"]*/numpy/_?core/include', numpy.get_include(), old)
    new = re.sub(r'/opt/python/[^;"]*/include/python3\.\d+', sysconfig.get_path("include"), new)
    if new != old:
        path.write_text(new, encoding="utf-8")

# colcon warns about a prefix that has no local_setup.* file.
for shell in ("sh", "bash"):
    Path(sys.prefix, f"local_setup.{shell}").touch()
