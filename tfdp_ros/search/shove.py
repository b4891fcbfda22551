"""One joint step of a crowd: priority inheritance with backtracking (PIBT), for discs.

A robot takes its best move that clears all moves decided so far. Whoever stands in its way has to
find such a move at once, and so on down the line. If one of them cannot, that one stays where it
is, and the moves that relied on it are taken back. Contact is judged on the swept discs, so the
robots may have any size and stand anywhere.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.runtime.hashing import scramble
from tfdp_ros.runtime.jit import inline, integer, routine
from tfdp_ros.search.corridors import gains, has_junction_behind, is_lane, would_trap
from tfdp_ros.search.routes import Routes, on_roadmap
from tfdp_ros.search.sweeps import UNITS_PER_CELL, Words
from tfdp_ros.search.terrain import can_drive
from tfdp_ros.world.bodies import radius_on
from tfdp_ros.world.buckets import Buckets, cells_near, follow, rows_near
from tfdp_ros.world.field import cell_of
from tfdp_ros.world.geometry import (
    Indices,
    Record,
    Records,
    closest_approach,
    dot,
    norm,
    record_type,
)
from tfdp_ros.world.roadmap import nodes_around, rows_around

WALKER = record_type(
    point="c16",
    target="c16",
    radius="f8",  # on its way to `target`
    state="i4",
    node="i4",  # or OFF_ROAD
    target_node="i4",
    goal_node="i4",
    left="f8",  # the cost from here to its goal
    least="f8",  # the lowest that has been since it was last at its goal
    idle="i4",  # steps since then
    wish_node="i4",
    wish="c16",  # where it would go next if it were alone
    credit="f8",  # the share of a step that a slow robot has saved up
)
OPEN, DECIDED, STUCK = range(3)
OFF_ROAD = -1
STAY = -2
OPTION = record_type(score="f4", node="i4", has_toll="?")
FRAME = record_type(robot="i4", options="i4", pushes="i4", next_push="i4", trail="i4", partner="i4")
MOST_OPTIONS = 24
LONGEST_MOVE = 2.2  # cells

# What a move costs, in cells, on top of the way that is left after it. Manners fade and whims
# grow with every step in which a robot gets no nearer, which breaks up standoffs.
_DRIVING, _WAITING, _IMPATIENCE, _WHIM = 0.9, 0.8, 0.05, 0.1
_DISPLACING, _ROUSING = 0.1, 2.0  # a robot on its way; one at its goal
_OPPOSING, _CUTTING_IN = 0.7, 0.1  # thwarting the move that another wishes for
_HINDERING = 0.5  # staying in the way of the one that pushes


class Crowd(NamedTuple):
    routes: Routes
    costs: Words
    walkers: Records  # of WALKER
    buckets: Buckets  # the robots by where they stand
    standing: NDArray[np.int32]  # [nodes]: the robot on each, or -1
    largest: float  # radius
    ticks: int  # per step
    frames: Records  # [robots] of FRAME: the line of robots that push each other
    options: Records  # [robots, MOST_OPTIONS] of OPTION, by frame
    pushed: Indices  # a stack of those that each frame's move displaces
    trail: Indices  # [robots]: the decided, in order


@routine
def shove(crowd: Crowd, first: int, key: int) -> None:
    """Decide for a robot and for all that it displaces."""
    walkers, frames, depth, decided, must_choose = crowd.walkers, crowd.frames, 0, 0, True
    _open_frame(crowd, 0, first, 0, decided, key)
    while depth >= 0:
        frame = frames[depth]
        if must_choose:
            for index in range(frame.trail, decided):
                _take_back(walkers[crowd.trail[index]])
            decided, must_choose = frame.trail, False
            if not _choose(crowd, depth, frames[depth - 1].pushes if depth else 0):
                walkers[frame.robot].state = STUCK
                depth, must_choose = depth - 1, True
                continue
            crowd.trail[decided], decided = frame.robot, decided + 1
        if frame.next_push == frame.pushes:
            decided = _pull(crowd, frame, decided)
            depth -= 1
            continue
        other = crowd.pushed[frame.next_push]
        frame.next_push += 1
        if walkers[other].state == OPEN:
            depth, must_choose = depth + 1, True
            _open_frame(crowd, depth, other, frame.pushes, decided, key)
        elif walkers[other].state == STUCK:
            must_choose = True


@inline
def _take_back(walker: Record) -> None:
    walker.state, walker.target, walker.target_node = OPEN, walker.point, walker.node


@inline
def _pull(crowd: Crowd, frame: Record, decided: int) -> int:
    """Draw the robot for which this one backs out into its place, if that displaces nobody."""
    if frame.partner < 0:
        return decided
    leader, walker = crowd.walkers[frame.robot], crowd.walkers[frame.partner]
    body, pushes = crowd.routes.bodies[frame.partner], frame.pushes
    if walker.state == OPEN and leader.state == DECIDED:
        radius, terrain = radius_on(body, walker.point, leader.point), crowd.routes.terrain
        if (
            _toll(crowd, frame, frame.partner, leader.point, radius) < math.inf
            and frame.pushes == pushes
            and can_drive(terrain, body, walker.point, leader.point, crowd.ticks)
        ):
            walker.state, walker.target, walker.target_node = DECIDED, leader.point, leader.node
            walker.radius, crowd.trail[decided] = radius, frame.partner
            return decided + 1
    return decided


@inline
def _partner(crowd: Crowd, robot: int) -> int:
    """The robot for which this one has to back out of a lane or stay out of it, or -1."""
    routes, roadmap = crowd.routes, crowd.routes.terrain.roadmap
    here, ahead = integer(crowd.walkers[robot].node), integer(crowd.walkers[robot].wish_node)
    if min(here, ahead) < 0 or not is_lane(roadmap, ahead):
        return -1
    for index in range(roadmap.first_edge[here], roadmap.first_edge[here + 1]):
        node = roadmap.edges[index].target
        other = integer(crowd.standing[node])
        if other < 0 or routes.routes[other].row < 0:
            continue
        if node == ahead:
            is_trap = crowd.walkers[other].state == OPEN and would_trap(
                routes, robot, other, here, ahead
            )
        else:
            is_trap = gains(routes, other, here, ahead) and would_trap(
                routes, other, robot, here, ahead
            )
        if is_trap and has_junction_behind(roadmap, here, ahead):
            return int(other)
    return -1


@inline
def _open_frame(crowd: Crowd, depth: int, robot: int, base: int, trail: int, key: int) -> None:
    """List the moves that the walls allow a robot."""
    frame, walker, body = crowd.frames[depth], crowd.walkers[robot], crowd.routes.bodies[robot]
    frame.robot, frame.options, frame.pushes, frame.trail = robot, 0, base, trail
    frame.partner = _partner(crowd, robot)
    terrain, roadmap, point = crowd.routes.terrain, crowd.routes.terrain.roadmap, walker.point
    spacing = roadmap.field.spacing
    if depth == 0 and frame.partner < 0:
        _offer(crowd, depth, STAY, walker.left + (_WAITING + _IMPATIENCE * walker.idle) * spacing)
    to_goal = norm(body.goal - point)
    is_last = walker.goal_node == OFF_ROAD and 0.0 < to_goal <= LONGEST_MOVE * spacing
    if is_last and can_drive(terrain, body, point, body.goal, crowd.ticks):
        _offer(crowd, depth, OFF_ROAD, 0.0)
    if walker.node != OFF_ROAD:
        for index in range(roadmap.first_edge[walker.node], roadmap.first_edge[walker.node + 1]):
            edge = roadmap.edges[index]
            if edge.clearance >= radius_on(body, point, roadmap.nodes[edge.target]):
                cost = crowd.costs[index] * (spacing / UNITS_PER_CELL)
                _rate(crowd, depth, edge.target, cost, key)
        return
    column, row = cell_of(roadmap.field, point)
    for near_row in rows_around(roadmap, row, 2):
        for node in nodes_around(roadmap, column, near_row, 2):
            length = norm(roadmap.nodes[node] - point)
            if length <= LONGEST_MOVE * spacing and can_drive(
                terrain, body, point, roadmap.nodes[node], crowd.ticks
            ):
                _rate(crowd, depth, node, length, key)


@inline
def _rate(crowd: Crowd, depth: int, node: int, cost: float, key: int) -> None:
    routes, frame = crowd.routes, crowd.frames[depth]
    tables, spacing = routes.tables, routes.terrain.roadmap.field.spacing
    walker = crowd.walkers[frame.robot]
    bias = _WHIM * (1.0 + 0.2 * walker.idle) / 2**32 * scramble(key + 7919 * frame.robot + node)
    score = on_roadmap(tables, routes.routes[frame.robot].row, node) + _DRIVING * cost
    if frame.partner >= 0 and (node == walker.wish_node or crowd.standing[node] == frame.partner):
        bias += 100.0
    if depth > 0 and walker.node >= 0:  # out of the way of the one that pushes
        row = routes.routes[crowd.frames[depth - 1].robot].row
        gain = on_roadmap(tables, row, walker.node) - on_roadmap(tables, row, node)
        if gain > 0.0:
            bias += (_HINDERING if walker.left > 0 else 2.0 * _HINDERING) * min(gain / spacing, 1.0)
    _offer(crowd, depth, node, score + bias * spacing)


@inline
def _offer(crowd: Crowd, depth: int, node: int, score: float) -> None:
    frame = crowd.frames[depth]
    if frame.options < MOST_OPTIONS and score < math.inf:
        option = crowd.options[depth, frame.options]
        option.node, option.score, option.has_toll = node, score, False
        frame.options += 1


@inline
def _choose(crowd: Crowd, depth: int, base: int) -> bool:
    """Take the best move left that clears the decided ones, and list whom it displaces."""
    frame, options = crowd.frames[depth], crowd.options[depth]
    walker, body = crowd.walkers[frame.robot], crowd.routes.bodies[frame.robot]
    while frame.options > 0:
        best = 0
        for rival in range(1, frame.options):
            if options[rival].score < options[best].score:
                best = rival
        option, node = options[best], options[best].node
        frame.pushes = frame.next_push = base
        if node == STAY:  # undecided, so that a later robot may still displace it
            return True
        target = body.goal if node == OFF_ROAD else crowd.routes.terrain.roadmap.nodes[node]
        radius = radius_on(body, walker.point, target)
        toll = _toll(crowd, frame, frame.robot, target, radius)
        if 0.0 < toll < math.inf and not option.has_toll:
            option.score, option.has_toll = option.score + toll, True
            continue
        frame.options -= 1
        options[best] = options[frame.options]
        if toll < math.inf:
            walker.state, walker.target, walker.target_node = DECIDED, target, node
            walker.radius = radius
            return True
    return False


@inline
def _toll(crowd: Crowd, frame: Record, mover: int, target: complex, radius: float) -> float:
    """What a move costs the others, or infinity if it is impossible. Lists whom it displaces."""
    buckets, point, toll = crowd.buckets, crowd.walkers[mover].point, 0.0
    middle, spacing = (point + target) * 0.5, crowd.routes.terrain.roadmap.field.spacing
    reach = radius + crowd.largest + 0.5 * norm(target - point) + LONGEST_MOVE * spacing
    for row in rows_near(buckets, middle, middle, reach):
        for cell in cells_near(buckets, row, middle, middle, reach):
            link = buckets.head[cell, 0]
            while link >= 0:
                robot, link = follow(buckets, link)
                other = crowd.walkers[robot]
                if robot == mover:
                    continue
                needed, apart = (radius + other.radius) ** 2, point - other.point
                gap = closest_approach(apart, target - other.target)
                is_displaced = dot(gap, gap) < needed
                if is_displaced:
                    if other.state != OPEN or frame.pushes == len(crowd.pushed):
                        return math.inf
                    crowd.pushed[frame.pushes] = robot
                    frame.pushes += 1
                    toll += _DISPLACING if other.left > 0.0 else _ROUSING
                if other.state == OPEN and other.left > 0.0:
                    gap = closest_approach(apart, target - other.wish)
                    if dot(gap, gap) < needed:
                        toll += _OPPOSING if is_displaced else _CUTTING_IN
    return toll * spacing / (1.0 + 0.1 * crowd.walkers[mover].idle)
