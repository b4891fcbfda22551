"""The order in which calls and topic goals are served."""

import pytest

from tfdp_ros.model import InvalidInput, Plan, Status
from tfdp_ros.model.problem import MAX_ROBOTS
from tfdp_ros.ros.fleet import Limits, Task
from tfdp_ros.ros.requests import MAX_WAITING_CALLS, Answer, Request, RequestQueue

A, B = Task("a", goal=(1, 1)), Task("b", goal=(2, 2))


@pytest.fixture
def queue():
    return RequestQueue()


def finish(queue, request, status=Status.SOLVED):
    queue.finish(request, Answer(Plan(status)))


def test_a_newer_goal_cancels_the_topic_solve_and_joins_its_goals(queue):
    queue.add_goals([A], 0)
    first = queue.take()
    queue.add_goals([B], 0)
    assert first.cancelled.is_set()
    finish(queue, first, Status.CANCELLED)
    assert queue.take().tasks == (A, B)


def test_a_repeated_goal_cancels_nothing_and_is_planned_once(queue):
    queue.add_goals([A], 0)
    running = queue.take()
    queue.add_goals([A], 0)
    assert not running.cancelled.is_set()
    finish(queue, running)
    assert not queue.has_goal_for("a")


def test_goals_never_cancel_a_call(queue):
    queue.add_call(Request((A,)))
    call = queue.take()
    queue.add_goals([Task("a", goal=(3, 3))], 0)
    finish(queue, call)
    assert not call.cancelled.is_set()
    assert queue.take().tasks[0].goal == (3, 3)


def test_a_call_overrules_the_older_topic_goal_of_a_robot_that_it_names(queue):
    queue.add_goals([A], 0)
    queue.add_call(call := Request((Task("a", goal=(3, 3)),)))
    queue.add_goals([B], 0)
    assert queue.take() is call
    finish(queue, call)
    assert queue.take().tasks == (B,)


def test_an_empty_call_answers_for_the_goals_before_it(queue):
    queue.add_goals([A], 60)
    queue.add_call(call := Request())
    served = queue.take()
    finish(queue, served)
    assert (served.tasks, call.answer.done(), queue.has_goal_for("a")) == ((A,), True, False)


def test_goals_that_fail_do_not_spoil_the_next(queue):
    queue.add_goals([A], 0)
    finish(queue, queue.take(), Status.GOAL_BLOCKED)
    queue.add_goals([B], 0)
    assert queue.take().tasks == (B,)


def test_a_bare_goal_amends_a_waiting_task(queue):
    queue.add_goals([Task("a", (0, 0), (5, 5), Limits(0.4))], 0, forget_others=True)
    queue.add_goals([A], 0)
    request = queue.take()
    assert (request.tasks, request.forget_others) == (
        (Task("a", (0, 0), (1, 1), Limits(0.4)),),
        True,
    )


def test_a_retry_is_dropped_once_an_earlier_call_has_made_a_plan(queue):
    queue.add_call(Request((A,)))
    queue.add_call(Request((B,)))
    queue.add_retry(0)
    finish(queue, queue.take(), Status.GOAL_BLOCKED)
    finish(queue, queue.take())
    assert queue.take(0.01) is None


def test_topic_goals_are_not_moved_into_the_frame_of_an_empty_call(queue):
    queue.add_goals([A], 60)
    queue.add_call(Request(frame_id="odom"))
    assert queue.take().frame_id == ""


def test_topic_tasks_cannot_pile_up_beyond_the_largest_fleet(queue):
    queue.add_goals([Task(f"r{index}") for index in range(MAX_ROBOTS)], 0)
    with pytest.raises(InvalidInput, match="there may be 20,000 robots, not 20,001"):
        queue.add_goals([A], 0)
    assert len(queue.take().tasks) == MAX_ROBOTS


def test_the_queue_is_bounded_and_shutting_down_answers_all_of_it(queue):
    calls = [Request() for _ in range(MAX_WAITING_CALLS)]
    for call in calls:
        queue.add_call(call)
    with pytest.raises(InvalidInput, match="already waiting"):
        queue.add_call(Request())
    queue.cancel_all()
    calls.append(Request())  # it was still with the middleware
    queue.add_call(calls[-1])
    assert {call.answer.result(0).plan.status for call in calls} == {Status.CANCELLED}
