"""Random tasks in any workspace, with ends that fit and goals that can be reached."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import RandomState
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from tfdp_ros.model import InvalidInput, Options, Problem, Robot, Workspace
from tfdp_ros.model.checks import Floats
from tfdp_ros.model.problem import MAX_ROBOTS
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Indices
from tfdp_ros.world.overlaps import SOLID, overlaps_at
from tfdp_ros.world.roadmap import Roadmap
from tfdp_ros.world.world import world_of

_SPARE = 1.01  # times the radius and margin, so that ends still fit once they are rounded
_ROOMY = 1.5  # times that; such spots are taken first, since they are in nobody's doorway
_GAPS = (4.0, 3.0, 2.0)  # between ends, in the same unit; a robot can pass through the first
_MOST_CELLS = 400_000


def random_tasks(
    workspace: Workspace,
    robots: int,
    *,
    radius: float,
    max_speed: float,
    max_accel: float | None = None,
    margin: float = 0.0,
    seed: int = 0,
) -> Problem:
    """Equal robots in the largest connected free space, so each alone can reach its goal."""
    if not 0 < robots <= MAX_ROBOTS:
        raise InvalidInput(f"a problem needs 1 to {MAX_ROBOTS:,} robots, not {robots:,}")
    model = Robot("the robots", (0, 0), None, radius, max_speed, max_accel)
    reach = _SPARE * (model.radius + Problem(workspace, (model,), margin).margin)
    rng = RandomState(Options(seed=seed).seed)
    spots, is_roomy = _connected_spots(workspace, model, reach)
    spots = spots.round(math.ceil(-math.log10((_SPARE - 1) * model.radius))) + 0.0
    tree, most = cKDTree(spots), 0
    for gap in _GAPS:
        apart = gap * reach / _SPARE
        starts, goals = (_spread(rng, tree, is_roomy, robots, apart) for _ in range(2))
        most = max(most, min(len(starts), len(goals)))
        if most == robots:
            # A robot that drew its own start as its goal takes the next one's.
            for robot in np.flatnonzero(starts == goals):
                goals[[robot - 1, robot]] = goals[[robot, robot - 1]]
            fleet = [
                replace(model, name=f"robot_{index}", start=start, goal=goal)
                for index, (start, goal) in enumerate(zip(spots[starts], spots[goals], strict=True))
            ]
            return Problem(workspace, tuple(fleet), margin)
    raise InvalidInput(
        f"room was found for {most} of {robots} robots, "
        f"with a radius of {radius:g} m and a margin of {margin:g} m"
    )


def _connected_spots(workspace: Workspace, model: Robot, reach: float) -> tuple[Floats, Indices]:
    """The roadmap's nodes [spots, 2] in its largest free part, and whether each is roomy."""
    world = world_of(workspace)
    spacing = world.spacings(2 * reach, _MOST_CELLS)[:2][-1]
    roadmap = world.roadmap(spacing, reach, _ROOMY * reach, Budget(math.inf))
    points = world.frame.to_world(roadmap.nodes).view(np.float64).reshape(-1, 2)
    if not len(points):
        return points, np.zeros(0, np.int64)
    parts, is_roomy = _parts(roadmap)
    _, examples, sizes = np.unique(parts, return_index=True, return_counts=True)
    largest = np.argsort(-sizes, kind="stable")[:MAX_ROBOTS]
    # The roadmap has nodes inside boxes and polygons too.
    probes = [replace(model, name=str(part), start=points[examples[part]]) for part in largest]
    overlaps = overlaps_at(Fleet.of(Problem(workspace, tuple(probes))), "start")
    free = np.delete(largest, [each.robot for each in overlaps if each.other == SOLID])
    chosen = np.isin(parts, free[:1])
    return points[chosen], is_roomy[chosen]


def _parts(roadmap: Roadmap) -> tuple[Indices, Indices]:
    """For each node, the connected part that it is in, and 1 if it is roomy."""
    count, edges = len(roadmap.nodes), roadmap.edges
    graph = csr_matrix(
        (np.ones(len(edges)), edges["target"].copy(), roadmap.first_edge), (count, count)
    )
    is_roomy = np.zeros(count, np.int64)
    is_roomy[edges["target"][edges["clearance"] >= roadmap.radii[1]]] = 1
    return connected_components(graph, directed=False)[1], is_roomy


def _spread(rng: RandomState, tree: cKDTree, is_roomy: Indices, count: int, gap: float) -> Indices:
    """Up to `count` spots that are more than `gap` from each other, in random order."""
    order = rng.permutation(tree.n)
    is_taken, chosen = np.zeros(tree.n, np.bool_), []
    for spot in order[np.argsort(-is_roomy[order], kind="stable")].tolist():
        if not is_taken[spot]:
            chosen.append(spot)
            if len(chosen) == count:
                break
            is_taken[tree.query_ball_point(tree.data[spot], gap)] = True
    return rng.permutation(np.array(chosen, np.int64))
