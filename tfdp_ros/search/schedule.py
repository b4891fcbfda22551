"""Plan the robots one after another. One that is shut in or shut out evicts those in its way."""

from collections import deque

import numpy as np

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.search import sipp
from tfdp_ros.search.heap import ENTRY
from tfdp_ros.search.routes import Routes
from tfdp_ros.search.traffic import (
    FIXED,
    FOREVER,
    MOVING,
    PIECE,
    UNPLANNED,
    Traffic,
    mark_crossed,
    reserve,
)
from tfdp_ros.world.buckets import empty_buckets
from tfdp_ros.world.fleet import Fleet, Motion

_FIRST_TOLL = 30.0  # radii of driving that it is worth not to disturb a robot
_FIRST_HOLD = 4.0  # radii of driving for which the start of an unplanned robot is kept free


class Reservations:
    """The motions that are in a `Traffic`, so that they can be withdrawn, or stored anew."""

    def __init__(self, fleet: Fleet, side: float, tolls: Floats) -> None:
        self._fleet, self._side = fleet, side
        self._held: dict[tuple[int, bool], tuple[Motion, int, slice]] = {}
        self._allocate(64 * len(tolls), tolls, np.zeros(len(tolls), np.bool_))

    def add(self, robot: int, motion: Motion, kind: int) -> None:
        """A robot has at most one FIXED motion and one other, which a new one replaces."""
        if kind != FIXED:
            self.withdraw(robot)
        while not self._store(robot, motion, kind):
            capacity = len(self.traffic.pieces)
            live = sum(span.stop - span.start for _, _, span in self._held.values())
            self._allocate(capacity * (2 if 4 * live < capacity else 4), *self.traffic[2:])

    def withdraw(self, robot: int) -> None:
        if held := self._held.pop((robot, False), None):
            self._ends[held[2]] = -1.0

    def passers_by(self, point: complex, reach: float) -> list[int]:
        """The planned robots that come within about `reach` of a point, the earliest first."""
        pieces = self.traffic.pieces[: self._count]
        near = (pieces["kind"] == MOVING) & (pieces["end"] > 0) & (abs(pieces["a"] - point) < reach)
        return list(dict.fromkeys(pieces["owner"][near][np.argsort(pieces["begin"][near])].tolist()))

    def _store(self, robot: int, motion: Motion, kind: int) -> bool:
        count = reserve(self.traffic, self._fleet.slim_bodies, robot, *motion, kind, self._count)
        if count >= 0:
            self._held[robot, kind == FIXED] = motion, kind, slice(self._count, count)
            self._count = count
        return count >= 0

    def _allocate(self, capacity: int, tolls: Floats, yielding: np.ndarray) -> None:
        world = self._fleet.world
        buckets = empty_buckets(world.low, world.high, self._side, 8 * capacity)
        self.traffic = Traffic(np.empty(capacity, PIECE), buckets, tolls, yielding)
        self._ends, self._count = self.traffic.pieces["end"], 0
        for (robot, _), (motion, kind, _) in list(self._held.items()):
            if not self._store(robot, motion, kind):
                return self._allocate(2 * capacity, tolls, yielding)


class Scheduler:
    """Paths in ticks for a fleet on one roadmap. `unplanned` lists the robots that have none."""

    def __init__(self, fleet: Fleet, routes: Routes, tick: float, budget: Budget) -> None:
        self.paths: dict[int, Motion] = {}
        self.unplanned: deque[int] = deque()
        self._fleet, self._routes, self._budget = fleet, routes, budget
        bodies, roadmap = fleet.bodies, routes.terrain.roadmap
        self._paces = 1.0 / (bodies["speed"] * tick)
        self._departures = np.ceil(bodies["committed"] / tick)
        self._holds = _FIRST_HOLD * bodies["radius"] * self._paces
        tolls = _FIRST_TOLL * bodies["radius"] * self._paces
        side = 4.0 * max(float(bodies["radius"].mean()) + fleet.problem.margin, roadmap.field.spacing / 2)
        self._reservations = Reservations(fleet, side, tolls)
        self._visits = np.zeros(len(roadmap.nodes) + 2, sipp.VISIT)
        self._searches = 0
        self._search = self._memory(1 << 14)
        for robot in {*fleet.prefixes, *np.flatnonzero(fleet.parked).tolist()}:
            self._reservations.add(robot, self._committed(robot, tick), FIXED)

    def run(self, order: list[int], evictions: int, random: np.random.Generator) -> bool:
        """Plan the robots in `order`. False if that would take more than so many evictions."""
        self.unplanned.extend(order)
        for robot in order:
            self._hold_start(robot)
        while self.unplanned:
            robot = self.unplanned[0]
            self._reservations.withdraw(robot)
            path, evicted = self._find_path(robot, random)
            evictions -= len(evicted)
            if path is None or evictions < 0:
                return False
            self.unplanned.popleft()
            self.paths[robot] = path
            self._reservations.add(robot, path, MOVING)
            for other in evicted:
                del self.paths[other]
                self._reservations.traffic.tolls[other] *= 1.5
                self._hold_start(other)
                self.unplanned.appendleft(other)
        return True

    def _committed(self, robot: int, tick: float) -> Motion:
        """The prefix in ticks, and the wait that follows it."""
        still = Motion(np.zeros(1), self._fleet.bodies["start"][robot : robot + 1])
        seconds, points = self._fleet.prefixes.get(robot, still)
        times, until = seconds / tick, FOREVER if self._fleet.parked[robot] else self._departures[robot]
        if until > times[-1]:
            times, points = np.append(times, until), np.append(points, points[-1])
        return Motion(times, points)

    def _hold_start(self, robot: int) -> None:
        begin, origin = self._departures[robot], self._routes.routes[robot].origin
        wait = Motion(np.array([begin, begin + self._holds[robot]]), np.array([origin, origin]))
        self._reservations.add(robot, wait, UNPLANNED)

    def _find_path(self, robot: int, random: np.random.Generator) -> tuple[Motion | None, list[int]]:
        """A path, and the robots that have to be planned again because of it."""
        traffic, body = self._reservations.traffic, self._fleet.bodies[robot]
        path = self._run_search(robot)
        if path is None:  # most likely it is run over before it can get away
            self._holds[robot] *= 2.0
            reach = 6.0 * (body.radius + body.margin)
            passing = self._reservations.passers_by(self._routes.routes[robot].origin, reach)
            count = int(random.integers(1, 4))
            while path is None and not traffic.yielding.all():
                traffic.yielding[passing[:count] if count < 3 * len(passing) else slice(None)] = True
                path, count = self._run_search(robot), 3 * count
        crossed = np.zeros(len(self._paces), np.bool_)
        if path is not None:
            mark_crossed(traffic, self._fleet.slim_bodies, robot, *path, crossed)
        traffic.yielding[:] = False
        return path, np.flatnonzero(crossed).tolist()

    def _run_search(self, robot: int) -> Motion | None:
        routes, outcome = self._routes, sipp.FULL
        while outcome == sipp.FULL:
            search, self._searches = self._search, self._searches + 1
            search.progress[0] = (
                robot, self._searches, self._departures[robot], self._paces[robot], 0.0, 0, 0
            )
            outcome = sipp.RUNNING
            while outcome == sipp.RUNNING:
                self._budget.check()
                outcome = sipp.advance(
                    routes.terrain,
                    self._reservations.traffic,
                    search,
                    routes.bodies,
                    routes.routes,
                    routes.table(robot),
                )
            if outcome == sipp.FULL:
                self._search = self._memory(4 * len(search.states))
        if outcome == sipp.FAILED:
            return None
        return Motion(search.times[-outcome:].copy(), search.points[-outcome:].copy())

    def _memory(self, size: int) -> sipp.Search:
        return sipp.Search(
            np.empty(1, sipp.PROGRESS),
            np.empty(size, sipp.STATE),
            self._visits,
            np.empty(size, ENTRY),
            np.empty((size // 16, 2)),
            np.empty(size // 4),
            np.empty(size // 4, np.complex128),
        )
