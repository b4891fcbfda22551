"""Large-neighbourhood search: replan a late robot with those that delay it, and keep any gain."""

import math

from tfdp_ros.runtime.jit import boolean, inline, integer, kernel, routine
from tfdp_ros.search import sipp
from tfdp_ros.search.board import Board, draw, follow_path, has_room, search_for, withdraw
from tfdp_ros.search.priorities import UNTIDY
from tfdp_ros.search.traffic import FOREVER, MOVING, RESTING
from tfdp_ros.world.buckets import overflowed, roll_back
from tfdp_ros.world.geometry import Indices, Records

LARGEST_GROUP = 8
_POPS_PER_SEARCH = 30_000
_NO_TOLL_IS_WORTH_IT = 1e9


@kernel
def improve(board: Board, movers: Indices, saved: Records, pops: int) -> int:
    """Try groups for about so many pops of the search. `saved` has room for one group's entries."""
    tally, cursor = board.tally[0], board.search.cursor[0]
    until = cursor.pops + pops
    while cursor.pops < until:
        if overflowed(board.traffic.buckets) or 2 * tally.withdrawn > tally.pieces + 64:
            return UNTIDY
        if 2 * tally.pieces > len(board.traffic.pieces):
            return sipp.FULL
        late = movers[draw(board, len(movers))]
        for _ in range(draw(board, integer(4))):  # a tournament
            rival = movers[draw(board, len(movers))]
            late = rival if _delay(board, rival) > _delay(board, late) else late
        _replan(board, _choose_group(board, late), saved)
    return sipp.RUNNING


@inline
def _alone(board: Board, robot: int) -> float:
    """About the least that the drive of a robot can cost."""
    entry = board.robots[robot]
    return float(board.routes.routes[robot].length * entry.pace * (1.0 + sipp.DISTANCE_COST))


@inline
def _delay(board: Board, robot: int) -> float:
    return float(board.robots[robot].cost - board.robots[robot].departure - _alone(board, robot))


@routine
def _search(board: Board, robot: int, bound: float) -> int:
    cursor = board.search.cursor[0]
    cursor.greed = 1.0 + (sipp.LEAST_GREED - 1.0) * (0.25 + 0.25 * draw(board, integer(4)))
    cursor.bound = bound + (cursor.greed - 1.0) * _alone(board, robot)
    return search_for(board, robot, integer(_POPS_PER_SEARCH), boolean(False))


@inline
def _set_tolls(board: Board, toll: float, yielding: bool) -> None:
    for other in range(len(board.robots)):
        board.traffic.tolls[other], board.traffic.yielding[other] = toll, yielding


@routine
def _choose_group(board: Board, late: int) -> int:
    """Queue `late` and some of those on a better way for it. Returns how many that is."""
    entry, size, seen = board.robots[late], 1 + draw(board, integer(LARGEST_GROUP)), 0
    first, stop = entry.first, entry.stop
    board.queue[0] = late
    if size == 1:
        return 1
    withdraw(board, late)
    _set_tolls(board, max(_delay(board, late), 0.0) * 0.02 * draw(board, integer(8)), True)
    last = _search(board, late, math.inf)
    if last >= 0:
        follow_path(board, late, last, False)
    _restore(board, late, first, stop)
    for other in range(len(board.robots)):
        if board.crossed[other]:  # a reservoir sample, in random order
            board.crossed[other], seen = 0, seen + 1
            place = 1 + draw(board, seen)
            if place < size:
                if seen < size:
                    board.queue[seen] = board.queue[place]
                board.queue[place] = other
    return min(size, seen + 1)


@routine
def _restore(board: Board, robot: int, first: int, stop: int) -> None:
    board.robots[robot].first, board.robots[robot].stop = first, stop
    board.tally[0].withdrawn -= stop - first
    for index in range(first, stop):
        piece = board.traffic.pieces[index]
        piece.kind = RESTING if piece.end == FOREVER else MOVING


@routine
def _replan(board: Board, size: int, saved: Records) -> None:
    """Plan the first `size` robots of the queue again, and undo that unless they cost less."""
    tally, buckets = board.tally[0], board.traffic.buckets
    pieces, links, spare = tally.pieces, buckets.used[0], 0.0
    for member in range(size):
        robot = board.queue[member]
        saved[member] = board.robots[robot]
        spare += _delay(board, robot)
        withdraw(board, robot)
    _set_tolls(board, _NO_TOLL_IS_WORTH_IT, False)
    for member in range(size):
        robot = board.queue[member]
        last = _search(board, robot, board.robots[robot].departure + _alone(board, robot) + spare)
        if last < 0 or not has_room(board, board.search.states[last].arrival):
            break
        follow_path(board, robot, last, True)
        spare -= _delay(board, robot)
        if overflowed(buckets):
            return _undo(board, size, saved, pieces, links, True)
        if member == size - 1 and spare >= 0.0:
            tally.gain += spare
            return None
    return _undo(board, size, saved, pieces, links, False)


@routine
def _undo(board: Board, size: int, saved: Records, pieces: int, links: int, is_full: bool) -> None:
    asked = board.traffic.buckets.used[0]
    roll_back(board.traffic.buckets, links)
    if is_full:  # stay marked as overflowed, to be given more room
        board.traffic.buckets.used[0] = asked
    board.tally[0].pieces = pieces
    for member in range(size):
        board.robots[board.queue[member]].cost = saved[member].cost
        _restore(board, board.queue[member], saved[member].first, saved[member].stop)
