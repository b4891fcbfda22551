"""What the launch arguments `scenario` and `map` stand for."""

from dataclasses import replace
from typing import NamedTuple

from tfdp_ros.formats import find_scenario, load_scenario, scenario_files
from tfdp_ros.formats.maps import load_occupancy
from tfdp_ros.formats.occupancy import Occupancy
from tfdp_ros.model import InvalidInput, Problem, Workspace


class Stage(NamedTuple):
    """A workspace, with robots if there is a scenario."""

    workspace: Workspace
    problem: Problem | None
    occupancy: Occupancy | None  # what the workspace's grid was made from


def load_stage(scenario: str, map_file: str) -> Stage:
    """Either may be empty. Given both, the map takes the place of the scenario's own."""
    occupancy = load_occupancy(map_file) if map_file else None
    if not scenario:
        if occupancy is None:
            raise InvalidInput("give a scenario, a map or both")
        return Stage(Workspace(grid=occupancy.grid()), None, occupancy)
    path = find_scenario(scenario)
    problem = load_scenario(path)
    if occupancy is not None:
        problem = replace(problem, workspace=replace(problem.workspace, grid=occupancy.grid()))
    elif problem.workspace.grid is not None:
        occupancy = load_occupancy(scenario_files(path)[1])
    return Stage(problem.workspace, problem, occupancy)
