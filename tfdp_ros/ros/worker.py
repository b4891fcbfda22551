"""The one thread that solves, checks and publishes, so that the executor never waits."""

import gc
import threading
import time
import traceback
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from tfdp_ros import planner
from tfdp_ros.certify import find_faults
from tfdp_ros.model import Options, Plan, Problem, Status, TfdpError, Workspace
from tfdp_ros.ros.fleet import Draft, Fleet, Pose, StandingPlan
from tfdp_ros.ros.requests import Answer, Request, RequestQueue
from tfdp_ros.ros.scene import Scene, frame_name
from tfdp_ros.search.refusal import NoPlan

if TYPE_CHECKING:
    from tfdp_ros.ros.executor_link import ExecutorLink
    from tfdp_ros.ros.live_poses import LivePoses
    from tfdp_ros.ros.parameters import Parameters
    from tfdp_ros.ros.plan_publisher import PlanPublisher
    from tfdp_ros.ros.reporter import Reporter

SHORTEST_SOLVE = 1e-3  # seconds
TIDY_PERIOD = 0.5  # seconds between two looks for topics to release, while idle


class Failure(NamedTuple):
    """Why the last request has failed, and where."""

    message: str
    points: tuple[Pose, ...]


class Worker:
    """Serves `queue` against the newest `scene`, and keeps the standing plan valid."""

    def __init__(
        self,
        parameters: "Parameters",
        live: "LivePoses",
        output: "PlanPublisher",
        link: "ExecutorLink",
        reporter: "Reporter",
    ) -> None:
        self.link = link
        self.failure: Failure | None = None
        self.fleet = Fleet()
        self.queue = RequestQueue()
        self.scene = Scene(frame_name(parameters["frame_id"]))
        self._parameters, self._output, self._reporter = parameters, output, reporter
        self._live = live
        self._has_map = threading.Event()
        self._stopping = False
        # A daemon, because nothing can interrupt the compiler.
        self._thread = threading.Thread(target=self._run, name="worker", daemon=True)

    def start(self) -> None:
        """Compile the kernels, then serve. Requests that come meanwhile wait."""
        self._thread.start()

    def stop(self, patience: float) -> None:
        """Cancel every request, and wait up to `patience` seconds for the running one."""
        self._stopping = True
        self.queue.cancel_all()
        self._has_map.set()
        self.queue.wake()
        self._thread.join(patience)

    def set_scene(self, scene: Scene) -> None:
        """Take a changed scene. Once there is a workspace, every later scene has one too."""
        self.scene = scene
        self.link.beat(frame_id=scene.frame)
        if scene.workspace is not None:
            self._has_map.set()
        self.queue.wake()

    def _run(self) -> None:
        self._reporter.compiling("starting", 0.0)
        planner.warm_up(self._reporter.compiling)
        # A full collection stops every thread, and Numba's objects would make each one long.
        gc.collect()
        gc.freeze()
        self._reporter.ready()
        tried = None  # the scene on which the fleet's own tasks last failed
        while not self._stopping:
            scene = self.scene
            self._review_standing_plan()
            if self.fleet.stranded and scene is not tried:
                self.queue.add_retry(self._parameters["goal_window"])
            self._output.publish_trajectories()
            self._output.keep_only(self.fleet.names.union(self._parameters["robots"]))
            request = self.queue.take(TIDY_PERIOD)
            if request is not None:
                self._reporter.planning()
                scene, began = self.scene, time.monotonic()
                answer = self._answer(request)
                self.link.resume(self._output.last_id)
                self._note_failure(request, answer.plan)
                self._reporter.planned(answer.plan, time.monotonic() - began)
                self.queue.finish(request, answer)
                if not request.tasks and answer.plan.status is not Status.CANCELLED:
                    tried = scene

    def _note_failure(self, request: Request, plan: Plan) -> None:
        if plan.status is not Status.CANCELLED:
            points: list[Pose] = [each.point for each in plan.troubles]
            if not (points or plan.solved):
                points = [each.goal[:2] for each in request.tasks[:1] if each.goal]
            self.failure = (
                Failure(plan.message, tuple(points)) if points or not plan.solved else None
            )

    def _answer(self, request: Request) -> Answer:
        try:
            return self._serve(request)
        except NoPlan as refusal:
            return Answer(refusal.plan)
        except TfdpError as error:
            return Answer(Plan(Status.INVALID_REQUEST, str(error)))
        except Exception as error:  # one request must not take the node down
            self._reporter.crashed(traceback.format_exc())
            return Answer(Plan(Status.INVALID_REQUEST, f"internal error: {error!r}"))

    def _serve(self, request: Request) -> Answer:
        self._review_standing_plan()
        options = self._parameters.options(request.time_limit, request.refine)
        # A map sent just before the call may still be on its way.
        self._has_map.wait(request.received + self._parameters["map_wait"] - time.monotonic())
        scene = self.scene
        if scene.workspace is None:
            return Answer(Plan(Status.NO_MAP, self._reporter.no_map))
        frames = self._live.frames
        tasks = [frames.task(each, request.frame_id, scene.frame) for each in request.tasks]
        while True:
            ends = self.link.hold(self._workspace(), request.cancelled.is_set)
            halted = self.link.halted
            joined = [replace(each, start=ends.get(each.name, each.start)) for each in tasks]
            sightings, now = self._live.sightings(scene.frame), self._output.now()
            draft = self.fleet.draft(joined, request.forget_others, now, sightings | ends)
            # A silent robot is planned from the end of its stretch, but stays away once dropped.
            draft.lost.update(name for name, each in sightings.items() if isinstance(each, str))
            problem, plan = self._solve_for_those_who_can(request, draft, options, bool(ends))
            self.link.halt_blocked(self._workspace())
            if self.link.halted == halted:  # or else some will not get to where the plan begins
                break
        if request.cancelled.is_set():
            return Answer(Plan(Status.CANCELLED, "the request was cancelled"))
        if not plan.solved:
            return Answer(plan)
        delay = self._parameters["start_delay"]
        waiting = tuple(each.robot for each in plan.troubles)
        published, start_time = self._output.publish(problem, plan.trajectories, scene.frame, delay)
        self.fleet.adopt(draft, StandingPlan(problem, plan.trajectories, start_time, waiting))
        self.link.cleared(problem)
        return Answer(plan, published)

    def _solve_for_those_who_can(
        self, request: Request, draft: Draft, options: Options, is_driven: bool
    ) -> tuple[Problem, Plan]:
        """While an executor drives, a robot whose earlier goal is cut off waits for it."""
        tasks, failures = {each.name: each for each in draft.tasks}, list[Plan]()
        while True:
            problem = self._parameters.problem(self._workspace(), tasks.values())
            problem, plan = self._solve_for_newest_map(request, problem, options)
            stuck = [tasks[each.robot] for each in plan.troubles]
            moving = [each for each in stuck if each.goal not in (None, each.start)]
            can_wait = all(each.is_goal and each.robot not in draft.named for each in plan.troubles)
            if not (is_driven and moving and can_wait):
                break
            tasks |= {each.name: replace(each, goal=each.start) for each in moving}
            failures.append(plan)
        if not (plan.solved and failures):
            return problem, plan
        notes = [plan.message, *(f"{each.message}, so it waits" for each in failures)]
        troubles = tuple(trouble for each in failures for trouble in each.troubles)
        return problem, replace(plan, message="; ".join(filter(None, notes)), troubles=troubles)

    def _solve_for_newest_map(
        self, request: Request, problem: Problem, options: Options
    ) -> tuple[Problem, Plan]:
        """A solved plan is certified against the map as it is when this returns."""
        deadline = time.monotonic() + options.time_limit
        too_late = Plan(Status.TIMEOUT, "the map changed, and no time was left to plan again")
        plan = self._solve(request, problem, options)
        left = options.time_limit
        while plan.solved and (workspace := self._workspace()) != problem.workspace:
            if left < SHORTEST_SOLVE:
                return problem, too_late
            problem = replace(problem, workspace=workspace)
            broken = find_faults(problem, plan.trajectories)
            left = deadline - time.monotonic()
            if broken and left < SHORTEST_SOLVE:
                return problem, too_late
            if broken:
                plan = self._solve(request, problem, replace(options, time_limit=left))
        return problem, plan

    def _solve(self, request: Request, problem: Problem, options: Options) -> Plan:
        def cancelled() -> bool:
            # Robots may be driving, so a broken plan cannot wait for the end of this solve.
            if threading.current_thread() is self._thread:
                self._review_standing_plan()
            return request.cancelled.is_set()

        plan = planner.plan(problem, options, cancelled=cancelled, progress=request.progress)
        if plan.solved:  # slow for a new fleet, so it comes before the last look at the map
            self._output.advertise(robot.name for robot in problem.robots)
        return plan

    def _workspace(self) -> Workspace:
        workspace = self.scene.workspace
        assert workspace is not None
        return workspace

    def _review_standing_plan(self) -> None:
        """After a change of map, certify the standing plan again, or else withdraw it."""
        standing = self.fleet.standing
        if standing is None:
            self.link.halt_blocked(self.scene.workspace)
        if standing is None or standing.problem.workspace is self.scene.workspace:
            return
        problem = replace(standing.problem, workspace=self._workspace())
        self.link.halt_blocked(problem.workspace)
        faults = [f"the way of {name} is blocked" for name in self.link.halted]
        if faults := faults + find_faults(problem, standing.trajectories):
            self._output.publish(problem, (), self.scene.frame, 0.0)
            self._output.publish_trajectories()
            self.link.beat(plan_id=self._output.last_id)
            self.fleet.withdraw(self._output.now())
            self._reporter.withdrew(faults)
        else:
            self.fleet.standing = replace(standing, problem=problem)
            self.link.cleared(problem)
