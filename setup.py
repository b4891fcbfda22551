"""The pip build: the library and the `tfdp` command. colcon builds through CMakeLists.txt."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

SCENARIOS = "tfdp_ros.resource.scenarios"

setup(
    version=ElementTree.parse(Path(__file__).with_name("package.xml")).findtext("version"),
    packages=[*find_packages(include=["tfdp_ros*"], exclude=["tfdp_ros.ros"]), SCENARIOS],
    package_dir={SCENARIOS: "resource/scenarios"},
    package_data={SCENARIOS: ["*"], "tfdp_ros.plot": ["*.html", "*.js"]},
)
