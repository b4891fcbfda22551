"""Events in the middle of a solve, placed exactly by wrapping the real solver."""

from unittest.mock import ANY, MagicMock

import oracle
import pytest

from tfdp_ros import planner
from tfdp_ros.model import Circle, Options, Problem, Robot, Status
from tfdp_ros.ros.fleet import Limits, Task
from tfdp_ros.ros.requests import Request
from tfdp_ros.ros.scene import Scene
from tfdp_ros.ros.worker import Worker

ROBOT = Robot("a", (1, 5, 0), (9, 5), 0.25, 1.0)


def room(*obstacles):
    return Scene("map", None, (0, 0, 10, 10), obstacles)


@pytest.fixture
def output():
    return MagicMock(**{"now.return_value": 0.0, "publish.return_value": ("message", 0.0)})


@pytest.fixture
def worker(output):
    parameters = MagicMock()
    values = {"robots": [], "frame_id": "", "map_wait": 0.0, "start_delay": 0.0, "goal_window": 0.0}
    parameters.__getitem__.side_effect = values.__getitem__
    parameters.options.return_value = Options()
    parameters.problem.side_effect = lambda workspace, _: Problem(workspace, (ROBOT,))
    live = MagicMock(**{"sightings.return_value": {}, "frames.task": lambda task, *_: task})
    link = MagicMock(halted=(), **{"hold.return_value": {}, "halt_blocked.return_value": []})
    worker = Worker(parameters, live, output, link, MagicMock())
    worker.set_scene(room())
    worker.start()
    yield worker
    worker.stop(60)


def serve(worker):
    request = Request((Task("a", ROBOT.start, ROBOT.goal, Limits()),))
    worker.queue.add_call(request)
    return request.answer.result(600).plan


def after_first_solve(monkeypatch, event):
    """Returns the list of the problems that the solver gets."""
    problems, solve = [], planner.plan

    def wrapped(problem, *arguments, **keywords):
        plan = solve(problem, *arguments, **keywords)
        if problem.robots == (ROBOT,):  # not a problem of the warm-up
            problems.append(problem)
            if len(problems) == 1:
                event()
        return plan

    monkeypatch.setattr(planner, "plan", wrapped)
    return problems


@pytest.mark.parametrize(("obstacle", "solves"), [(Circle((5, 5), 1), 2), (Circle((5, 1), 0.5), 1)])
def test_a_plan_is_held_against_a_map_that_came_during_its_solve(
    worker, output, monkeypatch, obstacle, solves
):
    problems = after_first_solve(monkeypatch, lambda: worker.set_scene(room(obstacle)))
    plan = serve(worker)
    assert len(problems) == solves
    assert oracle.faults(Problem(room(obstacle).workspace, (ROBOT,)), plan) == []
    output.publish.assert_called_once_with(ANY, plan.trajectories, "map", 0.0)


def test_nothing_is_published_when_the_newer_map_has_no_plan(worker, output, monkeypatch):
    after_first_solve(monkeypatch, lambda: worker.set_scene(room(Circle((9, 5), 0.5))))
    assert serve(worker).status is Status.GOAL_BLOCKED
    output.publish.assert_not_called()


def test_a_bug_in_the_solver_fails_one_request_only(worker, monkeypatch):
    after_first_solve(monkeypatch, lambda: 1 / 0)
    assert "ZeroDivisionError" in serve(worker).message
    assert serve(worker).solved


def test_a_silent_robot_that_was_dropped_from_a_driven_fleet_stays_away(worker):
    worker._live.sightings.return_value = {"b": "the pose of b is too old"}
    worker.link.hold.return_value = {"b": (5, 1, 0)}
    request = Request((Task("a", ROBOT.start, ROBOT.goal, Limits()),), forget_others=True)
    worker.queue.add_call(request)
    assert request.answer.result(600).plan.solved
    worker.link.hold.return_value = {}
    assert serve(worker).solved
