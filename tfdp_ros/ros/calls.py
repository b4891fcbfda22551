"""The service and the action. Both queue a request, and answer when the worker has."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

import tfdp_ros.action as action
import tfdp_ros.srv as srv
from tfdp_ros.model import Plan, Status, TfdpError
from tfdp_ros.ros import qos
from tfdp_ros.ros.from_messages import read_tasks
from tfdp_ros.ros.reporter import Reporter
from tfdp_ros.ros.requests import Answer, Request, RequestQueue
from tfdp_ros.ros.to_messages import STATUS_CODES

FEEDBACK_PERIOD = 0.1  # seconds between two reports on the same stage
RESULT_LIFETIME = 10  # seconds that an action's result, a whole plan, is kept for its client


class Calls:
    """The callbacks are coroutines, so that one thread can hold many open calls."""

    def __init__(self, node: Node, queue: RequestQueue, reporter: Reporter) -> None:
        self._node, self._queue, self._reporter = node, queue, reporter
        self._goals: dict[bytes, Request] = {}
        self.unanswered = 0
        group = ReentrantCallbackGroup()
        node.create_service(
            srv.Plan, "~/plan", self._on_call, qos_profile=qos.QUEUED, callback_group=group
        )
        self.action_server = ActionServer(
            node,
            action.PlanFleet,
            "~/plan_fleet",
            self._execute,
            callback_group=group,
            handle_accepted_callback=self._on_goal,
            cancel_callback=self._on_cancel,
            goal_service_qos_profile=qos.QUEUED,
            result_service_qos_profile=qos.QUEUED,
            cancel_service_qos_profile=qos.QUEUED,
            result_timeout=RESULT_LIFETIME,
        )

    async def _on_call(self, call: srv.Plan.Request, response: srv.Plan.Response) -> Any:
        return _filled(response, await self._answer_to(self._submit(call)))

    def _on_goal(self, goal: ServerGoalHandle) -> None:
        # Queued here, because older executors do not start their tasks in order.
        self._goals[_key(goal)] = self._submit(goal.request, self._feedback_to(goal))
        goal.execute()

    def _on_cancel(self, goal: ServerGoalHandle) -> CancelResponse:
        request = self._goals.get(_key(goal))
        if request is None:
            return CancelResponse.REJECT
        self._queue.cancel(request)
        return CancelResponse.ACCEPT

    async def _execute(self, goal: ServerGoalHandle) -> Any:
        answer = await self._answer_to(self._goals[_key(goal)])
        del self._goals[_key(goal)]
        if answer.plan.solved:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        return _filled(action.PlanFleet.Result(), answer)

    def _submit(self, call: Any, progress: Callable[[str, float], None] | None = None) -> Request:
        """A malformed call comes back already answered."""
        try:
            tasks = read_tasks(call.tasks, self._node.get_fully_qualified_name())
            request = Request(
                tasks, call.frame_id, call.time_limit, call.refine, call.forget_others, progress
            )
            self._queue.add_call(request)
        except TfdpError as error:
            self._reporter.refused("plan", str(error))
            request = Request()
            request.answer.set_result(Answer(Plan(Status.INVALID_REQUEST, str(error))))
        return request

    async def _answer_to(self, request: Request) -> Answer:
        executor = self._node.executor
        done = Future(executor=executor)
        # A task wakes the executor; on some releases, a future finished by another thread does not.
        request.answer.add_done_callback(lambda _: executor.create_task(done.set_result, None))
        self.unanswered += 1
        await done
        self.unanswered -= 1
        return request.answer.result()

    def _feedback_to(self, goal: ServerGoalHandle) -> Callable[[str, float], None]:
        last_stage, last_time = "", 0.0

        def report(stage: str, fraction: float) -> None:
            nonlocal last_stage, last_time
            now = time.monotonic()
            if stage != last_stage or now - last_time >= FEEDBACK_PERIOD:
                last_stage, last_time = stage, now
                feedback = action.PlanFleet.Feedback(stage=stage, fraction=float(fraction))
                goal.publish_feedback(feedback)

        return report


def _key(goal: ServerGoalHandle) -> bytes:
    return bytes(goal.goal_id.uuid)


def _filled(response: Any, answer: Answer) -> Any:
    response.status, response.message = STATUS_CODES[answer.plan.status], answer.plan.message
    if answer.published is not None:
        response.plan = answer.published
    return response
