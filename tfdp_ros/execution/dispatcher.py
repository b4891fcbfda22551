"""Give each robot only the stretch of its route that is clear, however late the others are."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tfdp_ros.execution.guard import Guard, Hold
from tfdp_ros.execution.order import Order
from tfdp_ros.execution.route import Route, even_marks
from tfdp_ros.execution.settings import DEFAULT_MARGIN, HORIZON, SMOOTHING
from tfdp_ros.execution.tracker import Tracker
from tfdp_ros.model import InvalidInput, Trajectory
from tfdp_ros.model.checks import Floats
from tfdp_ros.world.geometry import Points

LEAST_MARGIN = 0.01  # metres
NEAR = 0.4  # of the margin; a robot this near the end of its stretch has covered it
_SHORTEST_HORIZON = 1.0  # metres
_TOP_UP = 0.7  # of the horizon; a stretch that is shorter is extended
_LEAST_INTERVAL = 0.15  # seconds between two stretches for a robot on its way
_REPEAT = 2.0  # seconds without progress after which a stretch is sent again
_TURN = 0.1  # radians; a smaller turn on the spot is not worth a stretch


class Release(NamedTuple):
    """What a robot is to follow from now on. With no points, it is to stop."""

    robot: int
    points: Points
    headings: Floats


class Promise(NamedTuple):
    """What is left of a robot's released stretch. The next plan has to begin at its end."""

    points: Points
    heading: float


class Dispatcher:
    """Arrays are [robots], in the order of `names`. Distances are along each robot's route."""

    def __init__(
        self,
        names: Sequence[str],
        radii: ArrayLike,
        horizon: float = HORIZON,
        smoothing: float = SMOOTHING,
    ) -> None:
        count = len(names)
        self.names, self._index = tuple(names), {name: at for at, name in enumerate(names)}
        self.tracker = Tracker(count, smoothing)
        self.guard = Guard(self.tracker)
        self.routes: dict[int, Route] = {}
        self.progress, self.released, self.lengths = np.zeros((3, count))
        self.active = np.zeros(count)  # when it last made headway, or had nothing to do
        self.excused = np.zeros(count)  # when it was last held, or without a stretch
        self.blocked = np.zeros(count, np.bool_)  # it may not go on along its released stretch
        self._missed = np.zeros(count, np.bool_)  # blocked, and silent at the last promise
        self._radii, self._horizon, self._margin = np.array(radii, float), horizon, DEFAULT_MARGIN
        self.order = Order(names, {}, self._radii, self._margin)
        self._reaches = np.zeros(count)  # the horizon, in metres
        self._stops = np.zeros(count)  # its next sharp turn, where a stretch has to end
        self._homes = np.zeros(count)  # from where its stretch counts as covered
        self._milestones = np.zeros(count)  # its progress when it was last active
        self._sent = np.full(count, -np.inf)
        self._headings, self._last_headings = np.zeros((2, count))  # as sent, and as planned
        self._promises: dict[str, Promise] = {}
        self._joining: set[int] = set()  # those whose next route is led into by their stretch

    @property
    def has_arrived(self) -> bool:
        return bool((self.progress >= self.lengths).all())

    @property
    def needs_plan(self) -> bool:
        """Whether a blocked robot is back, that could not be planned from where it stands."""
        return bool((self._missed & self.tracker.heard).any())

    def halt(self, names: Collection[str]) -> None:
        """Stop these robots, until a plan begins where they stand."""
        self.blocked[[self._index[name] for name in names if name in self._index]] = True
        self.guard.halted |= self.blocked

    def promise(self, now: float) -> dict[str, Promise] | None:
        """Where the next plan has to begin, for as long as nothing more is released.

        Robots that cannot go on begin where they stand. Until they are at rest, the answer is None.
        """
        guard, tracker = self.guard, self.tracker
        guard.halted |= np.isin(guard.holds, (Hold.NO_ROUTE, Hold.STRAYED, Hold.OBSTRUCTED))
        standing = guard.halted & tracker.known & (guard.holds != Hold.SILENT)  # it may drive on
        if (standing & ~guard.at_rest(now)).any():
            return None
        self.blocked |= (guard.holds == Hold.SILENT) & (guard.limits < self.released)
        self._missed = self.blocked & (guard.holds == Hold.SILENT)
        self._joining = {robot for robot in self.routes if not standing[robot]}
        self._promises = {}
        for robot, name in enumerate(self.names):
            if robot in self._joining:
                route = self.routes[robot]
                points = route.at(route.marks(self.progress[robot], self.released[robot]))
                self._promises[name] = Promise(points, float(self._headings[robot]))
            elif standing[robot]:
                self._promises[name] = Promise(tracker.places[[robot]], tracker.headings[robot])
        return self._promises

    def check_joins(self, trajectories: Sequence[Trajectory]) -> None:
        """Refuse a plan that does not begin as promised."""
        for each in trajectories:
            if each.name not in self._index:
                if each.length > 0:
                    raise InvalidInput(f"it moves {each.name}, which is not among the robots")
            elif (promise := self._promises.get(each.name)) is None:
                raise InvalidInput(f"it was made without knowing where {each.name} is")
            elif abs(complex(*each.positions[0]) - promise.points[-1]) > 1e-5:
                raise InvalidInput(f"it does not join on to the stretch of {each.name}")

    def adopt(
        self,
        trajectories: Sequence[Trajectory],
        radii: Iterable[float],
        speeds: Iterable[float],
        margin: float,
    ) -> None:
        """Go on with a plan that keeps `margin`. If it is refused, nothing changes."""
        if not margin >= LEAST_MARGIN:
            least = f"at least {LEAST_MARGIN:g} m"
            raise InvalidInput(f"robots that may be late need a margin of {least}, not {margin:g}")
        routes, new_radii, reaches = {}, self._radii.copy(), np.zeros(len(self.names))
        for each, radius, speed in zip(trajectories, radii, speeds, strict=True):
            if (robot := self._index.get(each.name)) is not None:
                routes[robot], new_radii[robot] = Route.of(each, margin), radius
                reaches[robot] = max(self._horizon * speed, _SHORTEST_HORIZON)
                if robot in self._joining:
                    lead = self.routes[robot], self.progress[robot], self.released[robot]
                    routes[robot] = routes[robot].after(*lead)
        self.order = Order(self.names, routes, new_radii, margin)
        self.routes, self._radii, self._reaches, self._margin = routes, new_radii, reaches, margin
        for robot in range(len(self.names)):
            self._take_route(robot, routes.get(robot))
        self._promises, self._joining = {}, set()

    def step(
        self, poses: Floats, now: float, releasing: bool = True, limits: Floats | None = None
    ) -> list[Release]:
        """Take the poses, as [robots, 3] with NaN for a silent robot, and say what to send.

        Unless `releasing`, robots finish what they have and get no more. `limits` takes the place
        of the passing order, for comparison only.
        """
        guard = self.guard
        if releasing:
            guard.halted[:], self._promises, self._joining = self.blocked, {}, set()
        self.tracker.observe(poses, now)
        was_free, farthest = guard.holds == Hold.NONE, self._farthest()
        spans = self.progress, self.released, farthest
        reached = np.minimum(self.progress, self._homes + NEAR * self._margin)
        guard.distances = self.tracker.distances(reached)
        guard.review(self.routes, self._radii, self._margin, spans, now)
        is_free = guard.holds == Hold.NONE
        self._advance(is_free, now)
        self.excused[~is_free | (self.progress >= self.released)] = now

        targets = self.released
        if releasing:
            limits = self.order.limits(self.progress) if limits is None else limits
            targets = np.maximum(np.minimum(np.minimum(limits, guard.limits), farthest), targets)
        left, waited = self.released - self.progress, now - self._sent
        runs_short = (left == 0) | (left < _TOP_UP * self._reaches) & (waited > _LEAST_INTERVAL)
        has_no_path = (left > 0) & (~was_free | (np.minimum(waited, now - self.active) > _REPEAT))
        turns = abs(np.angle(np.exp(1j * (self._last_headings - self._headings))))
        must_turn = (self.released >= self.lengths) & (turns > _TURN) & releasing
        is_due = (targets > self.released) & runs_short | has_no_path | must_turn
        due, held = np.flatnonzero(is_due & is_free), np.flatnonzero(was_free & ~is_free)
        self._headings[held] = self.tracker.headings[held]
        stops = [Release(robot, np.empty(0, np.complex128), np.empty(0)) for robot in held.tolist()]
        releases = (self._release(robot, targets[robot], now) for robot in due.tolist())
        return stops + [each for each in releases if each is not None]

    def _take_route(self, robot: int, route: Route | None) -> None:
        if robot not in self._joining or route is None:
            self.progress[robot] = self.released[robot] = 0.0
            self._milestones[robot], self._stops[robot] = 0.0, 0.0
            self._headings[robot] = self.tracker.headings[robot]
            self.lengths[robot] = self._homes[robot] = 0.0
            self.blocked[robot] = self._missed[robot] = False
            self.guard.forgive(robot)
        if route is None:  # dropped; if it is silent too, it has left the floor
            self.tracker.known[robot] = self.tracker.heard[robot]
            return
        if robot not in self._joining:
            self.tracker.begin(robot, route)
        released = self.released[robot]
        stop = route.next_stop(max(released - route.margin, self.progress[robot] + 1e-9))
        self._stops[robot], self.lengths[robot] = max(stop, released), route.along[-1]
        self._last_headings[robot] = route.heading

    def _farthest(self) -> Floats:
        return np.maximum(np.minimum(self.progress + self._reaches, self._stops), self.released)

    def _advance(self, is_free: Floats, now: float) -> None:
        along, near = self.tracker.along, NEAR * self._margin
        covered = np.where(along >= self._homes, self.released, along)
        self.progress = np.where(is_free, np.maximum(self.progress, covered), self.progress)
        is_active = (self.progress > self._milestones + near) | (self.progress >= self.lengths)
        self.active[is_active], self._milestones[is_active] = now, self.progress[is_active]
        has_stopped = (self.progress >= self._stops) & (self._stops < self.lengths)
        for robot in np.flatnonzero(has_stopped).tolist():
            self._stops[robot] = self.routes[robot].next_stop(self.progress[robot] + 1e-9)

    def _release(self, robot: int, target: float, now: float) -> Release | None:
        route, begin, along = self.routes[robot], self.progress[robot], self.tracker.along[robot]
        end = max(route.turning_point(begin, target, NEAR * self._margin / 2), self.released[robot])
        if end < target:
            self._stops[robot] = end
        marks = even_marks(begin, end)
        points = route.at(marks)
        headings = np.angle(np.gradient(points))
        if end >= self.lengths[robot]:
            headings[-1 if end > begin else 0 :] = route.heading
        self.tracker.watch(robot, points, marks)
        if begin == self.released[robot]:  # it has been spared any shuffle at the end of the last
            self.tracker.along[robot] = max(along, begin - NEAR * self._margin)
        self._homes[robot] = route.home_straight(begin, end, NEAR * self._margin)
        is_covered = begin == self.released[robot] < end and along >= self._homes[robot]
        self.released[robot], self._sent[robot] = end, now
        if is_covered:  # the robot would only spin towards a point that it is already at
            return None
        self._headings[robot] = math.remainder(headings[-1], math.tau)
        return Release(robot, points, headings)
