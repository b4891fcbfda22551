"""A schedule on one roadmap, and the loop that drives the compiled searches over it."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.hashing import scramble
from tfdp_ros.runtime.jit import builder, inline, integer, kernel
from tfdp_ros.search import sipp
from tfdp_ros.search.board import ROBOT, TALLY, Board, compact, draw, fix_prefix, hold_start
from tfdp_ros.search.guess import Guess, continued
from tfdp_ros.search.heap import ENTRY, pop, push
from tfdp_ros.search.improve import LARGEST_GROUP, improve
from tfdp_ros.search.priorities import DONE, UNTIDY, work_queue
from tfdp_ros.search.routes import Routes
from tfdp_ros.search.traffic import FOREVER, PIECE, SLAB, Traffic
from tfdp_ros.world.buckets import empty_buckets, overflowed
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Indices, Points, Records
from tfdp_ros.world.tracks import Tracks

CAREFUL, HASTY = 1.25, 3.0  # the greed up to which long searches may drive the next ones

_FIRST_TOLL = 26.0  # radii of driving that it is worth not to disturb a robot
_FIRST_HOLD = 4.0  # radii of driving for which the start of an unplanned robot is kept free
_POPS_PER_CALL = 20_000
_MOST_TROUBLED = 12
_MOST_STATES = 1 << 23
_MOST_TICKS = 5_000  # for the longest trip alone; beyond these, ticks get longer
_MOST_WAYPOINTS = 6_000_000


class Schedule:
    def __init__(
        self,
        fleet: Fleet,
        routes: Routes,
        seed: int,
        most_greed: float,
        *,
        is_shuffled: bool = False,
        tick: float = 0.0,
    ) -> None:
        """Short trips are planned first, or roughly so. A `tick` of 0 is chosen to suit."""
        self._fleet, spacing = fleet, routes.terrain.roadmap.field.spacing
        self.tick, trips, longest, side, largest = _gauge(
            routes.bodies, routes.routes, spacing, tick
        )
        count, world = len(fleet.bodies), fleet.world
        pieces = len(fleet.committed.times) + int(trips + 2 * longest) + 8 * count + 256
        layers = 1 << min(int(2 * longest / SLAB).bit_length(), 7)
        traffic = Traffic(
            np.empty(pieces, PIECE),
            empty_buckets(world.low, world.high, side, 12 * pieces, layers + 1),
            largest,
            np.empty(count),
            np.zeros(count, np.bool_),
        )
        newest = np.empty(len(routes.terrain.roadmap.nodes) + 2, np.int32)
        cursor, states = np.zeros(1, sipp.CURSOR), np.empty(4096 + count, sipp.STATE)
        search = sipp.Search(cursor, states, newest, np.empty(len(states), ENTRY))
        robots, tally, queue = np.zeros(count, ROBOT), np.zeros(1, TALLY), np.empty(count, np.int64)
        self._board = Board(
            routes, traffic, search, robots, tally, queue, np.zeros(count, np.int64)
        )
        _set_up(self._board, fleet.committed, self.tick, seed, most_greed, is_shuffled)

    def plan(self, evictions: int, pops: float, budget: Budget) -> bool:
        """Plan every robot. False if that takes more than so many evictions or pops."""
        self._board.tally["evictions"] = evictions
        while True:
            budget.check()
            outcome = self._serve(work_queue(self._board, _POPS_PER_CALL))
            if outcome in (DONE, sipp.FAILED) or self.pops >= pops:
                return outcome == DONE

    def improve(self, pops: int, keep_going: Callable[[], bool]) -> float:
        """Replan groups, `pops` of the search at a time. Returns the share of the cost saved."""
        movers, saved = self._fleet.movers, np.empty(LARGEST_GROUP, ROBOT)
        self._board.tally["gain"] = 0.0
        while keep_going():
            self._serve(improve(self._board, movers, saved, pops))
        return float(self._board.tally["gain"][0] / max(self._board.robots["cost"].sum(), 1.0))

    @property
    def pops(self) -> int:
        """The work of all searches so far."""
        return int(self._board.search.cursor["pops"][0])

    @property
    def conflicts(self) -> list[tuple[int, int, complex]]:
        """Each robot that has no path, the last one that it clashed with or -1, and where."""
        board = self._board
        waiting = board.queue[: board.tally["waiting"][0]][::-1]
        columns = waiting, board.robots["rival"][waiting], board.robots["clash"][waiting]
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return sorted(rows, key=lambda row: row[1] < 0)

    @property
    def shut_out(self) -> int | None:
        """After a failure, the robot that had no path even with all that can give way gone."""
        board, tally = self._board, self._board.tally[0]
        return int(board.queue[tally.waiting - 1]) if tally.yielding >= len(board.robots) else None

    @property
    def troubled(self) -> Indices:
        """The few robots that have clashed most often."""
        clashes = self._board.robots["clashes"]
        most = np.argsort(-clashes, kind="stable")[:_MOST_TROUBLED]
        return most[5 * clashes[most] > clashes.max()]

    def guess(self) -> Guess:
        """The paths, once every robot has one."""
        board = self._board
        paths = Tracks(*_trace(board.robots, board.traffic.pieces))
        tracks = continued(self._fleet.committed, self.tick, paths)
        return Guess(self.tick, tracks, board.routes.terrain.roadmap.field)

    def _serve(self, outcome: int) -> int:
        """Give a paused kernel the memory that it needs."""
        board = self._board
        traffic, search = board.traffic, board.search
        if outcome == sipp.FULL:
            cursor = search.cursor[0]
            if 2 * max(cursor.states, cursor.queued) > len(search.states):
                if len(search.states) >= _MOST_STATES:
                    return sipp.FAILED
                search = search._replace(states=_grown(search.states), heap=_grown(search.heap))
            else:
                traffic = traffic._replace(pieces=_grown(traffic.pieces))
            self._board = board._replace(traffic=traffic, search=search)
        elif outcome == UNTIDY:
            self.tidy()
        return outcome

    def tidy(self) -> None:
        """Drop what has been withdrawn, and make room in the buckets if they have none."""
        compact(self._board)
        while overflowed(buckets := self._board.traffic.buckets):
            links = np.empty((2 * buckets.used[0], 3), np.int32)
            buckets.head.fill(-1)
            buckets.used[0] = 0
            traffic = self._board.traffic._replace(buckets=buckets._replace(links=links))
            self._board = self._board._replace(traffic=traffic)
            compact(self._board)


def _grown(records: NDArray[np.void]) -> NDArray[np.void]:
    grown = np.empty(4 * len(records), records.dtype)
    grown.view(np.uint8)[: records.nbytes] = records.view(np.uint8)  # many times quicker as bytes
    return grown


@kernel
def _gauge(
    bodies: Records, routes: Records, spacing: float, tick: float
) -> tuple[float, float, float, float, float]:
    """The tick; the sum and the longest of the trips in ticks; a cell size; the largest radius.

    No robot moves much more than its radius in a tick, and a lattice step takes a whole number.
    """
    total = longest = radii = largest = 0.0
    nimblest, least = 0, math.inf
    for robot in range(len(bodies)):
        body = bodies[robot]
        trip = routes[robot].length / body.speed + body.committed
        total, longest = total + trip, max(longest, trip)
        radii, largest = radii + body.radius + body.margin, max(largest, body.radius + body.margin)
        if not body.parked and body.radius / body.speed < least:
            nimblest, least = robot, body.radius / body.speed
    if tick == 0.0:
        body = bodies[nimblest]
        tick = spacing / body.speed / math.ceil(spacing / body.radius - 0.2)
        tick = max(tick, longest / _MOST_TICKS, total / _MOST_WAYPOINTS)
    return tick, total / tick, longest / tick, max(3.0 * radii / len(bodies), spacing), largest


@kernel
def _set_up(
    board: Board, committed: Tracks, tick: float, seed: int, most_greed: float, is_shuffled: bool
) -> None:
    tally, heap, size = board.tally[0], board.search.heap, 0
    tally.draws, tally.greed, tally.most_greed = scramble(seed), sipp.LEAST_GREED, most_greed
    board.search.newest.fill(-1)
    for robot in range(len(board.robots)):
        body, entry = board.routes.bodies[robot], board.robots[robot]
        entry.departure, entry.pace = np.ceil(body.committed / tick), 1.0 / (body.speed * tick)
        entry.hold, entry.rival = min(_FIRST_HOLD * body.radius * entry.pace, 4096.0), -1
        board.traffic.tolls[robot] = _FIRST_TOLL * body.radius * entry.pace
        fix_prefix(board, robot, committed, tick, FOREVER if body.parked else entry.departure)
        if not body.parked:
            hold_start(board, robot)
            route = board.routes.routes[robot]
            trip = route.length * entry.pace if route.origin != body.goal else 0.0
            size = push(heap, size, trip * (_wobble(board) if is_shuffled else 1.0), robot)
    tally.waiting = size
    while size > 0:
        _, robot, size = pop(heap, size)
        board.queue[size] = robot


@inline
def _wobble(board: Board) -> float:
    return math.exp(draw(board, integer(1000)) * 2e-3)


@builder
def _trace(robots: Records, pieces: Records) -> tuple[Indices, Floats, Points]:
    """Where each piece of each path begins."""
    first, size = np.zeros(len(robots) + 1, np.int64), 0
    most = 0
    for robot in range(len(robots)):
        most += robots[robot].stop - robots[robot].first
    times, points = np.empty(most, np.float64), np.empty(most, np.complex128)
    for robot in range(len(robots)):
        for index in range(robots[robot].first, robots[robot].stop):
            times[size], points[size] = pieces[index].begin, pieces[index].a
            size += 1
        first[robot + 1] = size
    return first, times[:size], points[:size]
