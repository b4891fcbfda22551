"""RRT-Connect in the joint space of some robots. With one robot it finds a route.

A state is a position for each. All drive straight to the next state, and that is checked exactly.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from tfdp_ros.methods.recipe import Recipe
from tfdp_ros.model import Status
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.runtime.jit import inline, kernel, routine
from tfdp_ros.search.refusal import NoPlan
from tfdp_ros.world.enclosure import is_cut_off
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Indices, Points, Records, closest_approach, dot, norm
from tfdp_ros.world.walls import Walls, is_clear

_STRIDES_ACROSS = 16  # the longest move of a robot along an edge is the map's diagonal over this
_LONGEST_CONNECTION = 2 * _STRIDES_ACROSS  # edges
_WORK_PER_CALL = 5_000_000  # distances worked out between two looks at the clock
_MOST_POSITIONS = 20_000_000  # in each tree
_DOUBT_FROM = 1_000  # samples after which a goal may be out of reach


class _Space(NamedTuple):
    walls: Walls
    bodies: Records
    stride: float
    waits: bool


class _Trees(NamedTuple):
    """One from the start and one from the goal."""

    states: Points  # [2, capacity, robots]
    parents: Indices  # [2, capacity]
    sizes: Indices  # [2]
    met: Indices  # [2]: the node of each at which they have joined


def rrt_connect(
    fleet: Fleet, robots: Indices, recipe: Recipe, rng: RandomState, budget: Budget
) -> Points:
    """The states [robots, states] from the starts to the goals. No other robot is avoided."""
    world, bodies = fleet.world, fleet.slim_bodies[robots]
    size = world.high - world.low
    space = _Space(world.walls, bodies, abs(size) / _STRIDES_ACROSS, recipe.rrt_waits)
    ends = np.array([bodies["start"], bodies["goal"]])
    trees = _Trees(ends[:, None], np.full((2, 1), -1), np.ones(2, np.int64), np.zeros(2, np.int64))
    drawn, is_joined, is_in_doubt = 0, _can_move(space, ends[0], ends[1]), False
    if is_joined:
        return np.ascontiguousarray(ends.T)
    while not is_joined:
        budget.check()
        if not is_in_doubt and (is_in_doubt := drawn >= min(_DOUBT_FROM, recipe.rrt_samples)):
            refuse_if_cut_off(fleet, robots, budget)
        nodes = int(trees.sizes.max())
        if drawn >= recipe.rrt_samples or nodes * len(robots) > _MOST_POSITIONS:
            who = fleet.name(robots[0]) if len(robots) == 1 else f"{len(robots)} robots"
            raise NoPlan(
                Status.TIMEOUT, [f"RRT-Connect found no way for {who} in {drawn:,} samples"]
            )
        work = len(robots) * (nodes + _STRIDES_ACROSS * (len(robots) + 100))
        count = min(max(_WORK_PER_CALL // work, 1), drawn + 64, recipe.rrt_samples - drawn)
        trees = _with_room(trees, nodes + count * _LONGEST_CONNECTION)
        x, y = rng.random_sample((2, count, len(robots)))
        samples = world.low + x * size.real + 1j * y * size.imag
        is_joined, drawn = _grow(space, trees, samples), drawn + count
    states = np.array([*_branch(trees, 0)[::-1], *_branch(trees, 1)[1:]])
    return np.ascontiguousarray((_pulled(space, states, budget) if recipe.shortcuts else states).T)


def refuse_if_cut_off(fleet: Fleet, robots: Indices, budget: Budget) -> None:
    """Raise `NoPlan` if it is proven that one of them cannot reach its goal."""
    for robot in robots.tolist():
        body = fleet.bodies[robot]
        start, goal, radius = complex(body["start"]), complex(body["goal"]), float(body["radius"])
        if is_cut_off(fleet.world.walls, start, goal, radius - fleet.tolerance, budget):
            reason = f"no gap on the way is wide enough for {fleet.name(robot)}"
            raise NoPlan(Status.UNREACHABLE, [f"{reason} with its radius of {radius:g} m"])


def _with_room(trees: _Trees, capacity: int) -> _Trees:
    _, had, robots = trees.states.shape
    if capacity <= had:
        return trees
    capacity = max(capacity, 2 * had)
    states = np.empty((2, capacity, robots), np.complex128)
    parents = np.empty((2, capacity), np.int64)
    used = trees.sizes.max()
    states[:, :used], parents[:, :used] = trees.states[:, :used], trees.parents[:, :used]
    return trees._replace(states=states, parents=parents)


def _branch(trees: _Trees, tree: int) -> list[Points]:
    states, node = [], trees.met[tree]
    while node >= 0:
        states.append(trees.states[tree, node])
        node = trees.parents[tree, node]
    return states


def _pulled(space: _Space, states: Points, budget: Budget) -> Points:
    """From each state, go to the last one that is in sight."""
    kept = [0]
    while kept[-1] < len(states) - 1:
        budget.check()
        here, later = states[kept[-1]], range(len(states) - 1, kept[-1] + 1, -1)
        kept.append(next((at for at in later if _can_move(space, here, states[at])), kept[-1] + 1))
    return states[kept]


@kernel
def _can_move(space: _Space, before: Points, after: Points) -> bool:
    robot = 0
    while robot < len(before) and _fits(space, before, after, robot, robot):
        robot += 1
    return robot == len(before)


@routine
def _fits(space: _Space, before: Points, after: Points, robot: int, others: int) -> bool:
    """Whether a robot's move is clear of the walls and of the first so many robots."""
    radius = space.bodies[robot].radius
    for other in range(others):
        gap = closest_approach(before[robot] - before[other], after[robot] - after[other])
        if other != robot and dot(gap, gap) < (radius + space.bodies[other].radius) ** 2:
            return False
    return is_clear(space.walls, before[robot], after[robot], radius)


@kernel
def _grow(space: _Space, trees: _Trees, samples: Points) -> bool:
    """Extend the smaller tree towards each sample, and the other towards that new node."""
    for sample in range(len(samples)):
        tree = int(trees.sizes[1] < trees.sizes[0])
        new = _extend(space, trees, tree, _nearest(trees, tree, samples[sample]), samples[sample])
        if new < 0:
            continue
        target = trees.states[tree, new]
        node = _nearest(trees, 1 - tree, target)
        for _ in range(_LONGEST_CONNECTION):
            node = _extend(space, trees, 1 - tree, node, target)
            if node < 0:
                break
            if _squared_distance(trees.states[1 - tree, node], target) == 0.0:
                trees.met[tree], trees.met[1 - tree] = new, node
                return True
    return False


@inline
def _squared_distance(one: Points, two: Points) -> float:
    total = 0.0
    for robot in range(len(one)):
        total += dot(one[robot] - two[robot], one[robot] - two[robot])
    return total


@routine
def _nearest(trees: _Trees, tree: int, target: Points) -> int:
    least, nearest = math.inf, 0
    for node in range(trees.sizes[tree]):
        distance = _squared_distance(trees.states[tree, node], target)
        if distance < least:
            least, nearest = distance, node
    return nearest


@routine
def _extend(space: _Space, trees: _Trees, tree: int, node: int, target: Points) -> int:
    """Add a node one stride nearer to the target, and return it; or -1 if nobody can move."""
    new, has_moved = trees.sizes[tree], False
    before, after = trees.states[tree, node], trees.states[tree, new]
    for robot in range(len(before)):
        after[robot] = before[robot]
    for robot in range(len(before)):
        way = target[robot] - before[robot]
        if not space.bodies[robot].parked and way != 0.0:
            share = space.stride / norm(way)
            after[robot] = target[robot] if share >= 1.0 else before[robot] + way * share
        if _fits(space, before, after, robot, len(before) if space.waits else robot):
            has_moved |= after[robot] != before[robot]
        elif space.waits:
            after[robot] = before[robot]
        else:
            return -1
    if not has_moved:
        return -1
    trees.parents[tree, new], trees.sizes[tree] = node, new + 1
    return int(new)
