"""Any-angle safe-interval search for one robot among others that already have a plan.

A state is a node during one spell in which nobody passes over it. As in Theta*, a state may be
reached straight from the parent of its neighbour. All is lazy: a move is queued at an optimistic
cost and tested when it comes up, and a spell is looked up when a move arrives in it. Every move
begins and ends on a tick, so the path is exactly a chain of waypoints on the fleet's clock.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.runtime.jit import inline, integer
from tfdp_ros.search.heap import pop, push
from tfdp_ros.search.routes import remaining
from tfdp_ros.search.sweeps import Tables
from tfdp_ros.search.terrain import END_CELLS, Terrain, can_drive
from tfdp_ros.search.traffic import FOREVER, Move, Traffic, safe_from, safe_until, try_move
from tfdp_ros.world.bodies import is_tapered, radius_on
from tfdp_ros.world.field import cell_of
from tfdp_ros.world.geometry import Indices, Record, Records, norm, record_type
from tfdp_ros.world.roadmap import nodes_around, rows_around

STATE = record_type(
    point="c16",
    opens="f8",  # the first tick of the spell that is known so far
    closes="f8",  # its last tick
    arrival="f8",
    departure="f8",  # from the parent
    extra="f8",  # the cost that is not time: distance driven and tolls
    cost="f8",  # `extra` plus the arrival as it would be without rounding to a tick
    node="i4",
    sibling="i4",  # the next state of the same node, or -1
    parent="i4",
    tried="i4",  # the last state from which a shortcut to this one was tested
    expanded="?",
)
CURSOR = record_type(
    departure="f8",  # the first tick at which the robot may move
    pace="f8",  # ticks per metre
    greed="f8",  # the weight of the way ahead; above 1, the search is quicker but less thorough
    bound="f8",  # the priority at which to give up
    goal_opens="f8",
    states="i8",
    queued="i8",
    pops="i8",  # in all searches so far
)
RUNNING, FAILED, FULL = -1, -2, -3  # a search that succeeds returns the state at the goal

LEAST_GREED = 1.15
DISTANCE_COST = 0.3  # of a tick's drive, on top of its time: waiting beats wandering
_LONGEST_SHORTCUT = 16.0  # cells; the cost of testing shortcuts grows with the square of this
_HEADROOM = 1024  # states and queue entries that one pop may add
_RETRY = 1 << 31  # marks a move that aims at the spell after that of a given state


class Search(NamedTuple):
    """The memory of a search, which can be paused and resumed."""

    cursor: Records  # [1] of CURSOR
    states: Records
    newest: NDArray[np.int32]  # [nodes + 2]: a state of each, or -1; then the origin and the goal
    heap: Records  # an item is ~state, or for an untested move (state << 32) + its aim


class Task(NamedTuple):
    terrain: Terrain
    traffic: Traffic
    search: Search
    tables: Tables
    body: Record
    route: Record
    cursor: Record
    no_marks: Indices  # empty


@inline
def start(task: Task) -> None:
    """Forget the last search, and queue the first state unless the goal is never free."""
    search, cursor, body = task.search, task.cursor, task.body
    for index in range(cursor.states):
        search.newest[search.states[index].node] = -1
    cursor.states, cursor.queued = 0, 0
    cursor.goal_opens = safe_from(task.traffic, body.goal, radius_on(body, body.goal, body.goal))
    if cursor.goal_opens < FOREVER:
        index = _spell_at(task, len(search.newest) - 2, task.route.origin, cursor.departure)
        state = search.states[index]
        state.arrival, state.cost, state.extra = cursor.departure, cursor.departure, 0.0
        cursor.queued = push(search.heap, cursor.queued, 0.0, ~index)


@inline
def advance(task: Task, pops: int) -> int:
    """Carry on for at most so many pops."""
    search, cursor = task.search, task.cursor
    for _ in range(pops):
        if cursor.queued == 0 or search.heap[0].key > cursor.bound:
            return FAILED
        if max(cursor.states, cursor.queued) + _HEADROOM > len(search.states):
            return FULL
        _, item, cursor.queued = pop(search.heap, cursor.queued)
        cursor.pops += 1
        if item >= 0:
            _test_move(task, item >> 32, item & 0xFFFFFFFF)
        elif search.states[~item].node == len(search.newest) - 1:
            return ~item
        elif not search.states[~item].expanded:
            _expand(task, ~item)
    return RUNNING


@inline
def _aim(task: Task, aim: int) -> tuple[int, complex, float]:
    """The node that a move aims at, its place, and the earliest tick at which to get there."""
    if aim >= _RETRY:
        state = task.search.states[aim - _RETRY]
        return int(state.node), state.point, state.closes + 1.0
    if aim < len(task.terrain.roadmap.nodes):
        return aim, task.terrain.roadmap.nodes[aim], 0.0
    return aim, task.body.goal, task.cursor.goal_opens


@inline
def _known_spell(search: Search, node: int, time: float) -> int:
    index = integer(search.newest[node])
    while index >= 0 and not search.states[index].opens <= time <= search.states[index].closes:
        index = integer(search.states[index].sibling)
    return int(index)


@inline
def _spell_at(task: Task, node: int, point: complex, time: float) -> int:
    """The state of a node at a time when it is free."""
    search = task.search
    index = _known_spell(search, node, time)
    if index >= 0:
        return index
    closes = safe_until(task.traffic, point, radius_on(task.body, point, point), time)
    index = _known_spell(search, node, closes)
    if index < 0:
        index = task.cursor.states
        task.cursor.states += 1
        state = search.states[index]
        state.point, state.node, state.sibling, state.closes = (
            point,
            node,
            search.newest[node],
            closes,
        )
        state.cost, state.parent, state.tried, state.expanded = math.inf, -1, -1, False
        search.newest[node] = index
    search.states[index].opens = time
    return index


@inline
def _enqueue(task: Task, item: int, node: int, point: complex, time: float, extra: float) -> None:
    cursor, ahead = task.cursor, 0.0
    if node < len(task.terrain.roadmap.nodes):
        ahead = remaining(task.tables, task.route, node, task.body.goal - point) * cursor.pace
    key = max(time + ahead, cursor.goal_opens) + extra
    key += ahead * (cursor.greed * (1.0 + DISTANCE_COST) - 1.0)
    if cursor.queued < len(task.search.heap) and ahead < math.inf:
        cursor.queued = push(task.search.heap, cursor.queued, key, item)


@inline
def _shortcut_source(task: Task, index: int, point: complex) -> int:
    """The parent of a state if it is near enough to try a shortcut from, or else the state."""
    states, spacing = task.search.states, task.terrain.roadmap.field.spacing
    parent = integer(states[index].parent)
    if parent >= 0 and norm(point - states[parent].point) <= _LONGEST_SHORTCUT * spacing:
        return int(parent)
    return index


@inline
def _whole(ticks: float) -> int:
    return max(1, math.ceil(ticks - 1e-6))


@inline
def _expand(task: Task, index: int) -> None:
    roadmap, state = task.terrain.roadmap, task.search.states[index]
    state.expanded = True
    at_origin, near = (
        state.node == len(roadmap.nodes),
        1.5 * (END_CELLS + 1) * roadmap.field.spacing,
    )
    if at_origin or norm(task.body.goal - state.point) <= near:
        _queue_move(task, index, len(roadmap.nodes) + 1)
    if at_origin:
        column, row = cell_of(roadmap.field, state.point)
        for near_row in rows_around(roadmap, row, END_CELLS):
            for node in nodes_around(roadmap, column, near_row, END_CELLS):
                _queue_move(task, index, node)
        return
    for edge_index in range(roadmap.first_edge[state.node], roadmap.first_edge[state.node + 1]):
        edge = roadmap.edges[edge_index]
        if edge.clearance >= radius_on(task.body, state.point, roadmap.nodes[edge.target]):
            _queue_move(task, index, integer(edge.target))


@inline
def _queue_move(task: Task, index: int, aim: int) -> None:
    """Queue a move for the first spell, from `aim` on, that it might improve."""
    search, pace, state = task.search, task.cursor.pace, task.search.states[index]
    node, point, earliest = _aim(task, aim)
    source, step = (
        search.states[_shortcut_source(task, index, point)],
        norm(point - state.point) * pace,
    )
    drive, ticks = norm(point - source.point) * pace, _whole(step)
    extra = source.extra + DISTANCE_COST * drive
    # The state's own time shows the waits that a shortcut would most likely meet too.
    soonest = max(source.arrival + drive, state.cost - state.extra - step)
    while earliest - ticks <= min(state.closes, 0.5 * FOREVER):
        time = max(soonest, earliest - (ticks - step))
        known = _known_spell(search, node, max(state.arrival + ticks, earliest))
        if known < 0 or (
            not search.states[known].expanded and search.states[known].cost > time + extra + 1e-6
        ):
            _enqueue(task, (index << 32) + aim, node, point, time, extra)
            return
        aim, earliest = _RETRY + known, search.states[known].closes + 1.0


@inline
def _test_move(task: Task, index: int, aim: int) -> None:
    """Take the earliest move from a state, and see if one from its parent does better."""
    states = task.search.states
    node, point, earliest = _aim(task, aim)
    state, is_edge = states[index], max(states[index].node, node) < len(task.terrain.roadmap.nodes)
    target = _known_spell(
        task.search,
        node,
        max(earliest, state.arrival + _whole(norm(point - state.point) * task.cursor.pace)),
    )
    if target < 0 or not states[target].expanded:
        target = _relax(
            task, index, node, point, earliest, math.inf, is_edge and not is_tapered(task.body)
        )
        if target < 0:
            return
        source, other = _shortcut_source(task, index, point), states[target]
        if source != index and other.tried != source and not other.expanded:
            other.tried = source
            _relax(task, source, node, point, earliest, other.cost, False)
    if states[target].closes < FOREVER:
        _queue_move(task, index, _RETRY + target)


@inline
def _relax(
    task: Task,
    index: int,
    node: int,
    point: complex,
    earliest: float,
    limit: float,
    known_clear: bool,
) -> int:
    """Take the first straight move from a state that costs less than `limit`.

    Returns the state in which it arrives, or -1 if there is no such move.
    """
    source = task.search.states[index]
    drive = norm(point - source.point) * task.cursor.pace
    move, extra = Move(source.point, point, _whole(drive)), source.extra + DISTANCE_COST * drive
    departure = max(source.arrival, earliest - move.ticks)
    latest = min(source.closes, limit - extra - drive - 1e-6, 0.5 * FOREVER)
    while departure <= latest:
        possible, toll = try_move(task.traffic, task.body, move, departure, task.no_marks)
        if possible > departure:
            departure = possible
            continue
        if not (known_clear or can_drive(task.terrain, task.body, move.a, move.b, move.ticks)):
            break
        found, toll = _spell_at(task, node, point, departure + move.ticks), toll * task.cursor.greed
        target, cost = task.search.states[found], departure + drive + extra + toll
        if cost < target.cost and not target.expanded:
            target.parent, target.departure, target.arrival = (
                index,
                departure,
                departure + move.ticks,
            )
            target.extra, target.cost = extra + toll, cost
            _enqueue(task, ~found, node, point, departure + drive, extra + toll)
        return found
    return -1
