"""Pictures of a problem and its plan: a PNG of the paths, and a GIF or a page of the motion.

Matplotlib and Pillow are imported only to draw, so that the node can share `robot_color`.
"""

from collections.abc import Callable
from pathlib import Path

from tfdp_ros.formats.files import FilePath, write_whole
from tfdp_ros.model import InvalidInput, Plan, Problem, Trajectory
from tfdp_ros.plot.scene import Scene, robot_color

__all__ = ["draw", "robot_color"]


def draw(
    problem: Problem,
    plan: Plan | None,
    path: FilePath,
    progress: Callable[[str, float], None] | None = None,
) -> None:
    """Write a .png of starts, goals and any paths, a .gif of a solved plan, or an .html player."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".gif", ".html"):
        raise InvalidInput(f"{path}: the name of a picture must end in .png, .gif or .html")
    trajectories = _in_fleet_order(problem, plan) if plan is not None and plan.solved else []
    if suffix == ".gif" and not trajectories:
        raise InvalidInput(f"{path}: an animation needs a solved plan; a .png does not")
    scene = Scene(problem, trajectories, _caption(problem, plan))
    if suffix == ".html":
        from tfdp_ros.plot.page import page

        content = page(scene)
    else:
        from tfdp_ros.plot.figures import animation, picture

        content = picture(scene) if suffix == ".png" else animation(scene, progress)
    write_whole(path, content)


def _in_fleet_order(problem: Problem, plan: Plan) -> list[Trajectory]:
    by_name = {each.name: each for each in plan.trajectories}
    if odd := by_name.keys() ^ {robot.name for robot in problem.robots}:
        only = "plan" if min(odd) in by_name else "scenario"
        raise InvalidInput(f"the plan is for another fleet: {min(odd)} is only in the {only}")
    return [by_name[robot.name] for robot in problem.robots]


def _caption(problem: Problem, plan: Plan | None) -> str:
    fleet = "1 robot" if len(problem.robots) == 1 else f"{len(problem.robots)} robots"
    if plan is None:
        return fleet
    return f"{fleet}, {plan.makespan:.1f} s" if plan.solved else f"{fleet}, no plan: {plan.status}"
