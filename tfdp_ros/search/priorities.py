"""Plan the robots one after another. One that is shut in or shut out evicts those in its way.

That is what lets a robot step aside from its goal, or a dead end fill from the back: the evicted
robot plans again, and now it is the one that has to give way. Each eviction raises the toll for
disturbing that robot again, which steers the fleet out of cycles.
"""

import math

from tfdp_ros.runtime.jit import inline, integer, kernel, routine
from tfdp_ros.search import sipp
from tfdp_ros.search.board import (
    Board,
    draw,
    follow_path,
    has_room,
    hold_start,
    search_for,
    withdraw,
)
from tfdp_ros.search.heap import push
from tfdp_ros.search.traffic import MOVING
from tfdp_ros.world.buckets import overflowed
from tfdp_ros.world.geometry import norm, offset_from

DONE, UNTIDY = 0, -4  # beside the outcomes of a search; UNTIDY asks for `compact`
_BRISK_POPS = 8  # per cell of a route
_TOLL_RISE = 1.5
_TRAP_REACH = 6.0  # radii round a start within which a robot may be what shuts it in


@kernel
def work_queue(board: Board, pops: int) -> int:
    """Plan the robots in the queue, and pause after about so many pops of the search."""
    tally, cursor = board.tally[0], board.search.cursor[0]
    until = cursor.pops + pops
    while tally.waiting > 0:
        if overflowed(board.traffic.buckets) or 2 * tally.withdrawn > tally.pieces + 4096:
            return UNTIDY
        if cursor.pops >= until:
            return sipp.RUNNING
        robot = board.queue[tally.waiting - 1]
        if not tally.searching:
            withdraw(board, robot)
            cursor.greed, cursor.bound = tally.greed, math.inf
        outcome = search_for(board, robot, until - cursor.pops, tally.searching)
        tally.searching = True
        if outcome >= 0 and not has_room(board, board.search.states[outcome].arrival):
            cursor.queued = push(board.search.heap, cursor.queued, -math.inf, ~outcome)
            return sipp.FULL
        if outcome >= 0:
            if not _adopt(board, robot, outcome):
                return sipp.FAILED
        elif outcome != sipp.FAILED:
            return outcome
        elif not _make_more_yield(board, robot):
            return sipp.FAILED
        tally.searching = False
    return UNTIDY if overflowed(board.traffic.buckets) else DONE


@routine
def _adopt(board: Board, robot: int, last: int) -> bool:
    """Reserve a found path, and queue the robots that it crosses. False if they are too many."""
    tally = board.tally[0]
    follow_path(board, robot, last, False)
    follow_path(board, robot, last, True)
    tally.waiting, tally.yielding = tally.waiting - 1, 0
    _adapt_greed(board, robot)
    for other in range(len(board.robots)):
        board.traffic.yielding[other] = False
        if board.crossed[other]:
            _note_clash(board, robot, other, board.traffic.pieces[board.crossed[other] - 1].a)
            board.crossed[other] = 0
            withdraw(board, other)
            hold_start(board, other)
            board.traffic.tolls[other] = min(board.traffic.tolls[other] * _TOLL_RISE, 1e9)
            board.queue[tally.waiting] = other
            tally.waiting, tally.evictions = tally.waiting + 1, tally.evictions - 1
    return bool(tally.evictions >= 0)


@inline
def _note_clash(board: Board, robot: int, other: int, place: complex) -> None:
    for one, two in ((robot, other), (other, robot)):
        board.robots[one].rival, board.robots[one].clash = two, place
        board.robots[one].clashes += 1


@inline
def _adapt_greed(board: Board, robot: int) -> None:
    """Searches get longer as the world fills up, and greed makes them shorter again."""
    tally, pops = board.tally[0], board.search.cursor[0].pops
    cells = board.routes.routes[robot].length / board.routes.terrain.roadmap.field.spacing
    is_long = pops - tally.began > _BRISK_POPS * (cells + 10.0)
    greed = tally.greed * (1.08 if is_long else 0.97)
    tally.greed, tally.began = min(max(greed, sipp.LEAST_GREED), tally.most_greed), pops


@routine
def _make_more_yield(board: Board, robot: int) -> bool:
    """After a failed search, let the robot cross more of the others. False if it may cross all.

    It is most often run over before it can get away, so the first to pass its start yield first.
    """
    tally, traffic, entry = board.tally[0], board.traffic, board.robots[robot]
    if tally.yielding >= len(board.robots):
        return False
    if tally.yielding == 0:
        entry.hold = min(2.0 * entry.hold, 4096.0)
    body, origin = board.routes.bodies[robot], board.routes.routes[robot].origin
    added = 0
    for _ in range(1 + draw(board, integer(3)) + 2 * tally.yielding):
        first, soonest = -1, math.inf
        for index in range(tally.pieces):
            piece = traffic.pieces[index]
            if piece.kind == MOVING and piece.begin < soonest and not traffic.yielding[piece.owner]:
                end = piece.a + piece.velocity * (piece.end - piece.begin)
                reach = piece.radius + (_TRAP_REACH - 1.0) * (body.radius + body.margin)
                if norm(offset_from(origin, piece.a, end)) < reach:
                    first, soonest = piece.owner, piece.begin
        if first < 0:
            break
        traffic.yielding[first], added = True, added + 1
        _note_clash(board, robot, integer(first), origin)
    tally.yielding += added
    if added == 0:
        for other in range(len(board.robots)):
            traffic.yielding[other] = True
        tally.yielding = len(board.robots)
    return True
