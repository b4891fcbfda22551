"""What the paper's formulation has no place for is refused here, so that it is never ignored."""

from tfdp_ros.model import Options, Problem, Status, Unsupported
from tfdp_ros.search.refusal import NoPlan
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.overlaps import describe, overlaps_at

_MOST_JOINT_ROBOTS = 1_000  # every edge of its trees tests all pairs


def check_settings(options: Options, problem: Problem, has_guess: bool) -> None:
    method, is_chosen = options.method, options.first_guess != "auto"
    is_joint, robots = method == "joint-rrt", len(problem.robots)
    complaints = {
        "is the pipeline; call planner.plan for it": method == "auto",
        "does not refine; use method auto": options.refine,
        f"runs only on device cpu, not {options.device}": options.device not in ("auto", "cpu"),
        "does not read denoise_steps; its steps are in a Recipe": (
            options.denoise_steps != Options.denoise_steps
        ),
        "takes no first guess": is_joint and (is_chosen or has_guess),
        f"takes first_guess {options.first_guess} or your guess, not both": is_chosen and has_guess,
        f"takes up to {_MOST_JOINT_ROBOTS:,} robots, not {robots:,}": (
            is_joint and robots > _MOST_JOINT_ROBOTS
        ),
    }
    for complaint, applies in complaints.items():
        if applies:
            raise Unsupported(f"method {method} {complaint}")


def check_problem(problem: Problem, who: str) -> None:
    """`who` begins the sentence."""
    if problem.margin:
        raise Unsupported(f"{who} cannot keep a margin; add its {problem.margin:g} m to the radii")
    for robot in problem.robots:
        for feature in ("max_accel", "prefix"):
            if getattr(robot, feature) is not None:
                raise Unsupported(f"{who} cannot keep the {feature} of {robot.name}")


def check_ends(fleet: Fleet) -> None:
    """These methods do not lead a robot out of an overlap, even within `start_tolerance`."""
    for end, status in (("start", Status.START_BLOCKED), ("goal", Status.GOAL_BLOCKED)):
        if overlaps := overlaps_at(fleet, end):
            raise NoPlan(status, [describe(fleet, end, overlap) for overlap in overlaps])
