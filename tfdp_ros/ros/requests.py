"""What waits for the worker: calls in their order, and the goals that came by topic."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tfdp_ros.model import InvalidInput, Plan, Status
from tfdp_ros.ros.fleet import Task, check_fleet_size

MAX_WAITING_CALLS = 1000
LONGEST_BURST = 10  # in goal windows; after that, a stream of goals is planned as it stands
_LAST_WAIT = 0.2  # goal windows


class Answer(NamedTuple):
    """How a request ended."""

    plan: Plan
    published: Any = None  # the FleetPlan message, if it was solved


@dataclass(frozen=True, eq=False)
class Request:
    """One wish for a new standing plan."""

    tasks: tuple[Task, ...] = ()
    frame_id: str = ""
    time_limit: float = 0.0  # 0 takes the parameter
    refine: bool = False
    forget_others: bool = False
    progress: Callable[[str, float], None] | None = None  # called on the worker
    received: float = field(default_factory=time.monotonic)
    cancelled: threading.Event = field(default_factory=threading.Event)
    answer: "Future[Answer]" = field(default_factory=Future)


@dataclass
class _Burst:
    """Topic goals that no plan has settled yet, with the time at which each came."""

    tasks: dict[str, tuple[Task, float]] = field(default_factory=dict)
    forget_others: bool = False
    is_retry: bool = False  # nobody asked for it, so any new plan settles it
    opened: float | None = None  # when the first goal came that no solve has seen
    latest: float = 0.0
    due: float = 0.0


class RequestQueue:
    """Thread-safe. Calls are served in order; topic goals merge into one request."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._calls: deque[Request] = deque()
        self._burst: _Burst | None = None
        self._running: Request | None = None
        self._running_burst = False
        self._woken = False
        self._closed = False

    def add_call(self, request: Request) -> None:
        """Queue a service or action call."""
        with self._changed:
            if len(self._calls) >= MAX_WAITING_CALLS:
                raise InvalidInput(f"{MAX_WAITING_CALLS} requests are already waiting")
            self._calls.append(request)
            if self._closed:
                self.cancel(request)
            self._changed.notify()

    def add_goals(
        self,
        tasks: Iterable[Task],
        window: float,
        forget_others: bool = False,
        everyone: Collection[str] = (),
    ) -> None:
        """Plan once no goal has come for `window` seconds. A running topic solve is replaced.

        Once a burst has a goal for `everyone`, it waits only for the last poses on their way.
        """
        with self._changed:
            now = time.monotonic()
            burst = self._burst or _Burst()
            waiting = {} if forget_others else dict(burst.tasks)
            news = self._burst is None or (forget_others and not burst.forget_others)
            for given in tasks:
                older, came = burst.tasks.get(given.name, (None, now))
                # A bare goal amends a whole task.
                task = replace(older, goal=given.goal) if older and not given.limits else given
                news |= task != older
                waiting[task.name] = task, came if task == older else now
            # A publisher that repeats its goal must not restart the solve each time.
            if not news and len(waiting) == len(burst.tasks):
                return
            check_fleet_size(len(waiting))
            burst.tasks, burst.latest, burst.is_retry = waiting, now, False
            burst.forget_others |= forget_others
            burst.opened = burst.opened or now
            fresh = {name for name, (_, came) in waiting.items() if came >= burst.opened}
            wait = window * (_LAST_WAIT if everyone and fresh.issuperset(everyone) else 1.0)
            burst.due = min(now + wait, burst.opened + LONGEST_BURST * window)
            self._burst = burst
            if self._running is not None and self._running_burst:
                self._running.cancelled.set()
            self._changed.notify()

    def add_retry(self, window: float) -> None:
        """Plan the tasks that the node has, unless another request makes a plan first."""
        with self._changed:
            if self._burst is None:
                now = time.monotonic()
                self._burst = _Burst(is_retry=True, latest=now, due=now + window)

    def has_goal_for(self, name: str) -> bool:
        """Whether a task for this robot came by topic and is not planned yet."""
        with self._changed:
            return self._burst is not None and name in self._burst.tasks

    def cancel(self, request: Request) -> None:
        """A waiting call is answered at once, a running one when the solver notices."""
        with self._changed:
            request.cancelled.set()
            if request in self._calls:
                self._calls.remove(request)
                request.answer.set_result(Answer(Plan(Status.CANCELLED, "cancelled while waiting")))

    def cancel_all(self) -> None:
        """For shutting down. Calls that come later are cancelled too."""
        with self._changed:
            self._burst, self._closed = None, True
            for request in (*self._calls, self._running):
                if request is not None:
                    self.cancel(request)

    def wake(self) -> None:
        """Make `take` return, even with nothing to serve."""
        with self._changed:
            self._woken = True
            self._changed.notify()

    def take(self, patience: float = threading.TIMEOUT_MAX) -> Request | None:
        """The next request, to be handed back to `finish`. None if woken or out of patience."""
        deadline = time.monotonic() + patience
        with self._changed:
            while not self._woken and (left := deadline - time.monotonic()) > 0:
                burst, call = self._burst, self._calls[0] if self._calls else None
                wait = None if burst is None else burst.due - time.monotonic()
                if call is not None and (burst is None or call.received < burst.latest):
                    return self._start(self._calls.popleft(), from_burst=False)
                if burst is not None and wait is not None and (wait <= 0 or call is not None):
                    burst.opened = None
                    if call is not None and not call.tasks:
                        # It asks for the tasks that the node has, so one solve serves both.
                        return self._start(self._with_burst(self._calls.popleft(), burst), False)
                    return self._start(self._with_burst(Request(), burst), from_burst=True)
                self._changed.wait(left if wait is None else min(wait, left))
            self._woken = False
            return None

    def finish(self, request: Request, answer: Answer) -> None:
        """Answer the request, and drop the topic goals that it has settled."""
        with self._changed:
            burst, self._running = self._burst, None
            refused = self._running_burst and answer.plan.status is not Status.CANCELLED
            if burst is not None and (answer.plan.solved or refused):
                named = {task.name for task in request.tasks}
                burst.tasks = {
                    name: (task, came)
                    for name, (task, came) in burst.tasks.items()
                    if came > request.received or not (name in named or request.forget_others)
                }
                if burst.is_retry or burst.latest <= request.received:
                    self._burst = None
        request.answer.set_result(answer)

    @staticmethod
    def _with_burst(request: Request, burst: _Burst) -> Request:
        tasks = tuple(task for task, _ in burst.tasks.values())
        return replace(request, tasks=tasks, frame_id="", forget_others=burst.forget_others)

    def _start(self, request: Request, from_burst: bool) -> Request:
        self._running, self._running_burst = request, from_burst
        return request
