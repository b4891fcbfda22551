"""What the launch arguments `scenario` and `map` stand for."""

from dataclasses import replace
from typing import NamedTuple

from tfdp_ros.formats import find_scenario, load_map, load_scenario
from tfdp_ros.model import InvalidInput, Problem, Workspace


class Stage(NamedTuple):
    """A workspace, with robots if there is a scenario."""

    workspace: Workspace
    problem: Problem | None


def load_stage(scenario: str, map_file: str) -> Stage:
    """Either may be empty. Given both, the map takes the place of the scenario's own."""
    grid = load_map(map_file) if map_file else None
    if not scenario:
        if grid is None:
            raise InvalidInput("give a scenario, a map or both")
        return Stage(Workspace(grid=grid), None)
    problem = load_scenario(find_scenario(scenario))
    if grid is not None:
        problem = replace(problem, workspace=replace(problem.workspace, grid=grid))
    return Stage(problem.workspace, problem)
