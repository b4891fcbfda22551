"""A schedule in the making, in arrays that compiled code can work on and pause over."""

from typing import NamedTuple

from tfdp_ros.runtime.hashing import scramble
from tfdp_ros.runtime.jit import inline, integer, kernel, routine
from tfdp_ros.search.routes import Routes
from tfdp_ros.search.sipp import DISTANCE_COST, Search, Task, advance, start
from tfdp_ros.search.traffic import (
    FIXED,
    FOREVER,
    MOVING,
    RESTING,
    SLAB,
    UNPLANNED,
    WITHDRAWN,
    Move,
    Traffic,
    add_leg,
    file_piece,
    try_move,
)
from tfdp_ros.world.buckets import roll_back
from tfdp_ros.world.geometry import Indices, Records, norm, record_type
from tfdp_ros.world.tracks import Tracks

_SET_UP_POPS = 20  # the work round a search, so that pops measure all of it

ROBOT = record_type(
    departure="f8",  # the first tick at which it may move
    pace="f8",  # ticks per metre
    hold="f8",  # ticks for which its start is kept free while it has no path
    cost="f8",  # of its path, without tolls
    first="i8",  # its pieces, other than FIXED ones
    stop="i8",
    rival="i8",  # the last robot that it clashed with, or -1
    clash="c16",  # where
    clashes="i8",
)
TALLY = record_type(
    pieces="i8",
    withdrawn="i8",
    waiting="i8",  # robots in the queue
    evictions="i8",  # that may still be made
    yielding="i8",  # robots that yield to the one in hand
    searching="?",
    gain="f8",  # the cost that replanning groups has saved
    greed="f8",
    draws="i8",  # the state of the random numbers
    most_greed="f8",
    began="i8",  # the pops before the robot in hand
)


class Board(NamedTuple):
    routes: Routes
    traffic: Traffic
    search: Search
    robots: Records  # of ROBOT
    tally: Records  # [1] of TALLY
    queue: Indices  # the robots without a path; the last is next
    crossed: Indices  # [robots]: 0, or one more than a piece of its that a path runs into


@inline
def has_room(board: Board, ticks: float) -> bool:
    """Whether a motion of so many ticks is sure to fit."""
    return bool(board.tally[0].pieces + ticks + 2 <= len(board.traffic.pieces))


@inline
def draw(board: Board, count: int) -> int:
    """A random whole number below `count`."""
    board.tally[0].draws += 1
    return int(scramble(board.tally[0].draws) * count >> 32)


@routine
def search_for(board: Board, robot: int, pops: int, resume: bool) -> int:
    """Run the search for a robot, with the greed and the bound that are in its cursor."""
    routes = board.routes
    cursor, body, route = board.search.cursor[0], routes.bodies[robot], routes.routes[robot]
    task = Task(
        routes.terrain,
        board.traffic,
        board.search,
        routes.tables,
        body,
        route,
        cursor,
        board.crossed[:0],
    )
    if not resume:
        cursor.departure, cursor.pace = board.robots[robot].departure, board.robots[robot].pace
        cursor.pops += _SET_UP_POPS
        start(task)
    return advance(task, pops)


@routine
def withdraw(board: Board, robot: int) -> None:
    entry = board.robots[robot]
    for index in range(entry.first, entry.stop):
        board.traffic.pieces[index].kind = WITHDRAWN
    board.tally[0].withdrawn += entry.stop - entry.first
    entry.first = entry.stop = 0


@inline
def _add(
    board: Board, robot: int, kind: int, a: complex, b: complex, begin: float, end: float
) -> None:
    tally, body = board.tally[0], board.routes.bodies[robot]
    tally.pieces = add_leg(
        board.traffic, tally.pieces, body, robot, integer(kind), (a, b, begin, end)
    )


@routine
def hold_start(board: Board, robot: int) -> None:
    """Make it costly for others to cross the start of a robot that has no path yet."""
    entry, origin = board.robots[robot], board.routes.routes[robot].origin
    if has_room(board, entry.hold / SLAB):
        entry.first = board.tally[0].pieces
        _add(board, robot, UNPLANNED, origin, origin, entry.departure, entry.departure + entry.hold)
        entry.stop = board.tally[0].pieces


@routine
def fix_prefix(board: Board, robot: int, prefixes: Tracks, tick: float, until: float) -> None:
    """Reserve a robot's prefix, which is in seconds, and its wait after that."""
    last = prefixes.first[robot + 1] - 1
    for sample in range(prefixes.first[robot], last + 1):
        a, b = prefixes.points[sample], prefixes.points[min(sample + 1, last)]
        begin, end = (
            prefixes.times[sample] / tick,
            until if sample == last else prefixes.times[sample + 1] / tick,
        )
        if begin < end:
            _add(board, robot, FIXED, a, b, begin, end)


@routine
def follow_path(board: Board, robot: int, last: int, is_laying: bool) -> None:
    """Go along the path that the search has found to the state `last`.

    Either reserve it, or mark in `crossed` the planned robots that it runs into.
    """
    states, entry, body = board.search.states, board.robots[robot], board.routes.bodies[robot]
    index, following = last, integer(-1)
    while index >= 0:  # the search is over, so `tried` is free to point the other way
        states[index].tried, following, index = following, index, integer(states[index].parent)
    first, drive = board.tally[0].pieces, 0.0
    while following >= 0:
        state = states[following]
        following = integer(state.tried)
        ahead = states[following] if following >= 0 else state
        leaves = ahead.departure if following >= 0 else FOREVER
        for b, begin, end in (
            (state.point, state.arrival, leaves),
            (ahead.point, leaves, ahead.arrival),
        ):
            if begin < end and is_laying:
                _add(
                    board, robot, RESTING if end == FOREVER else MOVING, state.point, b, begin, end
                )
            elif begin < end:
                try_move(
                    board.traffic,
                    body,
                    Move(state.point, b, int(end - begin)),
                    begin,
                    board.crossed,
                )
        drive += norm(ahead.point - state.point) * entry.pace
    if is_laying:
        entry.first, entry.stop = first, board.tally[0].pieces
        entry.cost = states[last].cost - states[last].extra + DISTANCE_COST * drive


@kernel
def compact(board: Board) -> None:
    """Drop the withdrawn pieces, and file the others anew."""
    traffic, tally, count = board.traffic, board.tally[0], 0
    roll_back(traffic.buckets, integer(0))
    for index in range(tally.pieces):
        piece = traffic.pieces[index]
        if piece.kind == WITHDRAWN:
            continue
        entry = board.robots[piece.owner]
        if piece.kind != FIXED and index == entry.first:
            entry.first, entry.stop = count, count + entry.stop - entry.first
        traffic.pieces[count] = piece
        file_piece(traffic, count)
        count += 1
    tally.pieces, tally.withdrawn = count, 0
