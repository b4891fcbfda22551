"""Any-angle safe-interval search for one robot among others that already have a plan.

A state is a node during one spell in which nobody passes over it. As in Theta*, a state may be
reached straight from the parent of its neighbour. Moves are queued at an optimistic cost and
tested against walls and traffic only when they come up. Every move begins and ends on a tick, so
the path is exactly a chain of waypoints on the fleet's common clock.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import inline, kernel, routine
from tfdp_ros.search.heap import pop, push
from tfdp_ros.search.routes import END_CELLS, Table, Terrain, can_drive, remaining
from tfdp_ros.search.traffic import FOREVER, Move, Traffic, busy_spells, try_move
from tfdp_ros.world.bodies import is_tapered, radius_on
from tfdp_ros.world.field import cell_of
from tfdp_ros.world.geometry import Points, Record, Records, norm, record_type
from tfdp_ros.world.roadmap import nodes_around, rows_around

STATE = record_type(
    point="c16",
    opens="f8",  # the first and last tick of the safe spell
    closes="f8",
    arrival="f8",
    departure="f8",  # from the parent
    extra="f8",  # the cost that is not time: distance driven and tolls
    cost="f8",  # `extra` plus the arrival as it would be without rounding to a tick
    node="i4",
    parent="i4",
    tried="i4",  # the last state from which a shortcut to this one was tested
    expanded="?",
)
VISIT = record_type(search="i4", first="i4", stop="i4")  # the states of a node in one search
PROGRESS = record_type(
    robot="i8",
    search="i8",  # a number of its own for each search, so that nothing has to be cleared
    departure="f8",  # the first tick at which the robot may move
    pace="f8",  # ticks per metre
    goal_opens="f8",
    states="i8",
    queued="i8",
)
RUNNING, FAILED, FULL = -1, -2, -3  # a search that succeeds returns the length of its path

_DISTANCE_COST = 0.3  # of a tick's drive, on top of its time: waiting beats wandering
_GREED = 1.15
_LONGEST_SHORTCUT = 16.0  # cells; the cost of testing shortcuts grows with the square of this
_POPS_PER_CALL = 10_000
_HEADROOM = 4096  # states and queue entries that one pop may add


class Search(NamedTuple):
    """The memory of a search, which can be paused and resumed."""

    progress: Records  # [1] of PROGRESS
    states: Records
    visits: Records  # [nodes + 2]; the last two are the origin and the goal
    heap: Records  # an item is ~state, or for an untested move (state << 32) + node
    spells: Floats
    times: Floats  # the path that was found
    points: Points


class _Task(NamedTuple):
    terrain: Terrain
    traffic: Traffic
    search: Search
    table: Table
    body: Record
    route: Record
    progress: Record
    nobody: NDArray[np.bool_]


@kernel
def advance(
    terrain: Terrain, traffic: Traffic, search: Search, bodies: Records, routes: Records, table: Table
) -> int:
    """Carry on with the search in `search.progress`; one with no states yet begins here."""
    progress = search.progress[0]
    body, route = bodies[progress.robot], routes[progress.robot]
    task = _Task(terrain, traffic, search, table, body, route, progress, traffic.yielding[:0])
    goal = len(search.visits) - 1
    if progress.states == 0 and not _begin(task, goal - 1, goal):
        return FULL
    for _ in range(_POPS_PER_CALL):
        if progress.queued == 0:
            return FAILED
        if max(progress.states, progress.queued) + _HEADROOM > len(search.states):
            return FULL
        _, item, progress.queued = pop(search.heap, progress.queued)
        if item >= 0:
            if not _test_moves(task, item >> 32, item & 0xFFFFFFFF):
                return FULL
        elif search.states[~item].node == goal:
            return _trace(search, ~item)
        elif not search.states[~item].expanded:
            _expand(task, ~item)
    return RUNNING


@inline
def _begin(task: _Task, origin: int, goal: int) -> bool:
    """Queue the first state, unless an end is never free. False if out of room."""
    search, progress = task.search, task.progress
    if not (_visit(task, origin) and _visit(task, goal)):
        return False
    visit = search.visits[goal]
    if visit.first == visit.stop or search.states[visit.stop - 1].closes < FOREVER:
        return True
    visit.first = visit.stop - 1  # the robot has to be able to stay
    progress.goal_opens = search.states[visit.first].opens
    for index in range(search.visits[origin].first, search.visits[origin].stop):
        state = search.states[index]
        if state.opens <= progress.departure <= state.closes:
            state.arrival, state.cost, state.extra = progress.departure, progress.departure, 0.0
            progress.queued = push(search.heap, progress.queued, 0.0, ~index)
    return True


@inline
def _point_of(task: _Task, node: int) -> complex:
    nodes = task.terrain.roadmap.nodes
    if node < len(nodes):
        return complex(nodes[node])
    return complex(task.route.origin if node == len(nodes) else task.body.goal)


@routine
def _visit(task: _Task, node: int) -> bool:
    """Make the states of a node. False if there is no room for them."""
    search, progress, point = task.search, task.progress, _point_of(task, node)
    count = busy_spells(task.traffic, point, radius_on(task.body, point, point), search.spells)
    if count < 0 or progress.states + count >= len(search.states):
        return False
    visit, opens = search.visits[node], 0.0
    visit.search, visit.first = progress.search, progress.states
    for spell in range(count + 1):
        closes = np.floor(search.spells[spell, 0]) if spell < count else FOREVER
        if opens <= closes and opens < FOREVER:
            state = search.states[progress.states]
            state.point, state.node, state.opens, state.closes = point, node, opens, closes
            state.cost, state.parent, state.tried, state.expanded = math.inf, -1, -1, False
            progress.states += 1
        if spell < count:
            opens = max(opens, np.ceil(search.spells[spell, 1]))
    visit.stop = progress.states
    return True


@inline
def _priority(task: _Task, node: int, point: complex, time: float, extra: float) -> float:
    ahead = 0.0
    if node < len(task.terrain.roadmap.nodes):
        ahead = remaining(task.route, task.table, task.body.goal, node, point) * task.progress.pace
    finish = max(time + ahead, task.progress.goal_opens)
    return float(finish + extra + ahead * (_GREED * (1.0 + _DISTANCE_COST) - 1.0))


@inline
def _shortcut_source(task: _Task, index: int, point: complex) -> int:
    """The parent of a state if it is near enough to try a shortcut from, or else the state."""
    states, spacing = task.search.states, task.terrain.roadmap.field.spacing
    parent = states[index].parent
    if parent >= 0 and norm(point - states[parent].point) <= _LONGEST_SHORTCUT * spacing:
        return int(parent)
    return index


@routine
def _expand(task: _Task, index: int) -> None:
    roadmap, state = task.terrain.roadmap, task.search.states[index]
    state.expanded = True
    at_origin = state.node == len(roadmap.nodes)
    if at_origin or norm(task.body.goal - state.point) <= 1.5 * (END_CELLS + 1) * roadmap.field.spacing:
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
            _queue_move(task, index, np.int64(edge.target))


@inline
def _queue_move(task: _Task, index: int, node: int) -> None:
    search, progress, point = task.search, task.progress, _point_of(task, node)
    state, source = search.states[index], search.states[_shortcut_source(task, index, point)]
    drive = norm(point - source.point) * progress.pace
    time, extra = source.arrival + drive, source.extra + _DISTANCE_COST * drive
    # The state's own cost shows the waits and tolls that a shortcut would most likely meet too.
    step = norm(point - state.point) * progress.pace
    time = max(time, state.cost - state.extra - step)
    visit = search.visits[node]
    if visit.search == progress.search:
        soonest = math.inf
        for target in range(visit.stop - 1, visit.first - 1, -1):
            other = search.states[target]
            if not other.expanded and other.closes >= time and other.opens <= state.closes + step + 1:
                soonest = max(time, other.opens - 1.0) if other.cost > time + extra else soonest
        time = soonest
    if time < math.inf and progress.queued < len(search.heap):
        key = _priority(task, node, point, time, extra)
        progress.queued = push(search.heap, progress.queued, key, (index << 32) + node)


@inline
def _test_moves(task: _Task, index: int, node: int) -> bool:
    """Try to reach each state of `node` from a state and from its parent. False if out of room."""
    search, progress = task.search, task.progress
    visit = search.visits[node]
    if visit.search != progress.search and not _visit(task, node):
        return False
    state, point = search.states[index], _point_of(task, node)
    source = _shortcut_source(task, index, point)
    on_edge = max(state.node, node) < len(task.terrain.roadmap.nodes) and not is_tapered(task.body)
    latest = state.closes + norm(point - state.point) * progress.pace + 1.0
    for target in range(visit.first, visit.stop):
        other = search.states[target]
        if other.opens > latest:
            break
        if other.expanded:
            continue
        cost = other.cost
        if source != index and other.tried != source:
            other.tried = source
            _relax(task, source, other, False)
        _relax(task, index, other, on_edge)
        if other.cost < cost and progress.queued < len(search.heap):
            key = _priority(task, node, point, other.cost - other.extra, other.extra)
            progress.queued = push(search.heap, progress.queued, key, ~target)
    return True


@routine
def _relax(task: _Task, index: int, target: Record, known_clear: bool) -> None:
    """Take the earliest straight move from a state to `target`, if that improves on it."""
    source = task.search.states[index]
    drive = norm(target.point - source.point) * task.progress.pace
    move = Move(source.point, target.point, max(1, math.ceil(drive - 1e-7)))
    extra = source.extra + _DISTANCE_COST * drive
    departure = max(source.arrival, target.opens - move.ticks)
    latest = min(source.closes, target.closes - move.ticks, target.cost - extra - drive - 1e-6)
    if departure > latest:
        return
    if not (known_clear or can_drive(task.terrain.walls, task.body, move.a, move.b, move.ticks)):
        return
    while departure <= min(latest, 0.5 * FOREVER):
        possible, toll = try_move(task.traffic, task.body, move, departure, task.nobody)
        if possible == departure:
            if departure + drive + extra + toll < target.cost:
                target.parent, target.departure = index, departure
                target.arrival, target.extra = departure + move.ticks, extra + toll
                target.cost = departure + drive + target.extra
            return
        departure = possible


@inline
def _trace(search: Search, last: int) -> int:
    """Write the path and the rest at its goal at the end of the buffers. Returns its length."""
    place, state = len(search.times) - 1, search.states[last]
    search.times[place], search.points[place] = FOREVER, state.point
    while place >= 2:
        place -= 1
        search.times[place], search.points[place] = state.arrival, state.point
        if state.parent < 0:
            return len(search.times) - place
        departure, state = state.departure, search.states[state.parent]
        if departure > state.arrival:
            place -= 1
            search.times[place], search.points[place] = departure, state.point
    return FULL
