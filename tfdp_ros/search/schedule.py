"""A schedule on one roadmap: its memory, and the loop that drives the compiled searches."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.hashing import scramble
from tfdp_ros.runtime.jit import kernel
from tfdp_ros.search import sipp
from tfdp_ros.search.board import ROBOT, TALLY, Board, compact, fix_prefix, hold_start
from tfdp_ros.search.heap import ENTRY
from tfdp_ros.search.improve import LARGEST_GROUP, improve
from tfdp_ros.search.priorities import DONE, UNTIDY, work_queue
from tfdp_ros.search.routes import Routes
from tfdp_ros.search.traffic import FOREVER, PIECE, SLAB, Traffic
from tfdp_ros.world.buckets import empty_buckets, enlarged, overflowed
from tfdp_ros.world.field import Field
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Indices
from tfdp_ros.world.tracks import Tracks

_FIRST_TOLL = 30.0  # radii of driving that it is worth not to disturb a robot
_FIRST_HOLD = 4.0  # radii of driving for which the start of an unplanned robot is kept free
_POPS_PER_CALL = 20_000
_MOST_STATES = 1 << 24
TUNE = dict(greed=1.15, refine=1.15, toll=1.0, hold=1.0)


class Guess(NamedTuple):
    """A plan without contact in which every turn after a prefix falls on a tick."""

    tick: float  # seconds
    tracks: Tracks  # in ticks
    field: Field


class Schedule:
    def __init__(self, fleet: Fleet, routes: Routes, tick: float, seed: int) -> None:
        self._fleet, self._tick = fleet, tick
        bodies, world, count = fleet.bodies, fleet.world, len(fleet.bodies)
        trips = (routes.routes["length"] / bodies["speed"] + bodies["committed"]) / tick
        pieces = len(fleet.committed.times) + int(trips.sum() + 2 * trips.max()) + 8 * count + 256
        radii, spacing = bodies["radius"] + fleet.problem.margin, routes.terrain.roadmap.field.spacing
        layers = 1 << min(int(2 * trips.max() / SLAB).bit_length(), 7)
        side = max(3.0 * float(radii.sum()) / count, spacing)
        buckets = empty_buckets(world.low, world.high, side, 12 * pieces, layers + 1)
        tolls, yielding = np.empty(count), np.zeros(count, np.bool_)
        traffic = Traffic(np.empty(pieces, PIECE), buckets, float(radii.max()), tolls, yielding)
        newest = np.full(len(routes.terrain.roadmap.nodes) + 2, -1, np.int32)
        search = sipp.Search(np.zeros(1, sipp.CURSOR), np.empty(4096, sipp.STATE), newest, np.empty(4096, ENTRY))
        robots, tally, queue = np.zeros(count, ROBOT), np.zeros(1, TALLY), np.empty(count, np.int64)
        self._board = Board(routes, traffic, search, robots, tally, queue, np.zeros(count, np.bool_))
        tally["draws"] = scramble(seed)

    def plan(self, order: Indices, evictions: int, budget: Budget) -> bool:
        """Plan the robots in `order`. False if that would take more than so many evictions."""
        fleet = self._fleet
        _set_up(self._board, fleet.committed, fleet.parked, self._tick, order, evictions)
        self._board.tally["greed"] = TUNE["greed"]
        self._board.traffic.tolls[:] *= TUNE["toll"]
        outcome = sipp.RUNNING
        while outcome not in (DONE, sipp.FAILED):
            budget.check()
            outcome = self._serve(work_queue(self._board, _POPS_PER_CALL))
        return outcome == DONE

    def improve(self, pops: int, keep_going: Callable[[], bool]) -> float:
        """Replan groups, `pops` of the search at a time. Returns the share of the cost saved."""
        movers, saved = np.flatnonzero(~self._fleet.parked), np.empty(LARGEST_GROUP, ROBOT)
        self._board.tally["gain"] = 0.0
        self._board.tally["greed"] = TUNE["refine"]
        while len(movers) and keep_going():
            self._serve(improve(self._board, movers, saved, pops))
        return float(self._board.tally["gain"][0] / max(self._board.robots["cost"].sum(), 1.0))

    @property
    def unplanned(self) -> list[int]:
        """The robots that have no path, the one in hand first."""
        return list(self._board.queue[: self._board.tally["waiting"][0]][::-1].tolist())

    def guess(self) -> Guess:
        """The paths, once every robot has one."""
        committed, board = self._fleet.committed, self._board
        most = len(committed.times) + int(board.tally["pieces"][0]) + len(board.robots)
        tracks = Tracks(np.zeros_like(committed.first), np.empty(most), np.empty(most, np.complex128))
        count = _trace(board, committed, self._tick, tracks)
        tracks = Tracks(tracks.first, tracks.times[:count], tracks.points[:count])
        return Guess(self._tick, tracks, board.routes.terrain.roadmap.field)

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
            compact(board)
            while overflowed(traffic.buckets):
                traffic = traffic._replace(buckets=enlarged(traffic.buckets))
                self._board = board._replace(traffic=traffic)
                compact(self._board)
        return outcome


def _grown(records: NDArray[np.void]) -> NDArray[np.void]:
    grown = np.empty(4 * len(records), records.dtype)
    grown.view(np.uint8)[: records.nbytes] = records.view(np.uint8)  # many times quicker as bytes
    return grown


@kernel
def _set_up(
    board: Board, committed: Tracks, parked: NDArray[np.bool_], tick: float, order: Indices, evictions: int
) -> None:
    for robot in range(len(parked)):
        body, entry = board.routes.bodies[robot], board.robots[robot]
        entry.departure, entry.pace = np.ceil(body.committed / tick), 1.0 / (body.speed * tick)
        entry.hold = min(_FIRST_HOLD * body.radius * entry.pace, 4096.0)
        board.traffic.tolls[robot] = _FIRST_TOLL * body.radius * entry.pace
        fix_prefix(board, robot, committed, tick, FOREVER if parked[robot] else entry.departure)
    for place in range(len(order)):
        board.queue[len(order) - 1 - place] = order[place]
        hold_start(board, order[place])
    board.tally[0].waiting, board.tally[0].evictions = len(order), evictions


@kernel
def _trace(board: Board, committed: Tracks, tick: float, tracks: Tracks) -> int:
    count = 0
    for robot in range(len(board.robots)):
        for sample in range(committed.first[robot], committed.first[robot + 1]):
            tracks.times[count], tracks.points[count] = committed.times[sample] / tick, committed.points[sample]
            count += 1
        moved = count
        for index in range(board.robots[robot].first, board.robots[robot].stop):
            piece = board.traffic.pieces[index]
            if piece.begin > tracks.times[count - 1]:
                tracks.times[count], tracks.points[count] = piece.begin, piece.a
                count += 1
                if tracks.points[count - 1] != tracks.points[count - 2]:
                    moved = count
        count = tracks.first[robot + 1] = moved  # a wait at the goal is no part of the trip
    return count
