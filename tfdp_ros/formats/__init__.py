"""Scenario, plan and map files. Every failure is an `InvalidInput` that names the file."""

from tfdp_ros.formats.bundled import find_scenario, scenario_names
from tfdp_ros.formats.maps import load_map
from tfdp_ros.formats.plan_file import load_plan, plan_text, save_plan
from tfdp_ros.formats.scenario import load_scenario, save_scenario, scenario_files

__all__ = [
    "find_scenario",
    "load_map",
    "load_plan",
    "load_scenario",
    "plan_text",
    "save_plan",
    "save_scenario",
    "scenario_files",
    "scenario_names",
]
