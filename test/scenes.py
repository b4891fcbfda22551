"""Small problems, and ways to solve and compare them, that several test files share."""

import cmath
from dataclasses import replace

import numpy as np
from oracle import faults

from tfdp_ros.certify import find_faults
from tfdp_ros.formats import find_scenario, load_scenario
from tfdp_ros.model import Box, Grid, Problem, Robot, Trajectory, Workspace
from tfdp_ros.planner import plan

AMPLE_TIME = 30.0  # seconds; only a failing test uses them
HALL = Workspace((0, 0, 10, 10))


def robot(name, start, goal, radius=0.25, max_speed=1.0, **more):
    return Robot(name, start, goal, radius, max_speed, **more)


def moving(name, times, *points):
    return Trajectory(name, np.array(times, float), np.array(points, float), np.zeros(len(times)))


def bundled(name):
    return load_scenario(find_scenario(name))


def solved(problem, **settings):
    """A plan that both the oracle and the certificate accept."""
    result = plan(problem, **{"time_limit": AMPLE_TIME} | settings)
    found = faults(problem, result) or find_faults(problem, result.trajectories)
    assert not found, found
    return result


def with_robots(problem, **changes):
    return replace(problem, robots=[replace(each, **changes) for each in problem.robots])


def floor(*rows, cell=1.0, parts=1):
    """A map drawn with # for solid squares of side `cell`. The first row lies at y = 0."""
    blocked = np.array([[mark == "#" for mark in row] for row in rows])
    return Workspace(grid=Grid(blocked.repeat(parts, 0).repeat(parts, 1), cell / parts))


def turned(problem, angle, shift=(0.0, 0.0)):
    """A problem on a map or among boxes, turned about the origin and then shifted."""

    def moved(pose):
        point = complex(*pose[:2]) * cmath.rect(1, angle) + complex(*shift)
        return (point.real, point.imag, *(yaw + angle for yaw in pose[2:]))

    grid = problem.workspace.grid
    boxes = [Box(moved(b.center), b.size, b.yaw + angle) for b in problem.workspace.obstacles]
    workspace = Workspace(None, replace(grid, origin=moved(grid.origin)), boxes)
    robots = [
        replace(each, start=moved(each.start), goal=each.goal and moved(each.goal))
        for each in problem.robots
    ]
    return replace(problem, workspace=workspace, robots=robots)


def scanned(problem, angle, resolution):
    """A problem on a map, turned and drawn anew on upright cells, so that its walls are ragged."""
    old, problem = problem.workspace.grid, turned(problem, angle)
    corners = problem.workspace.grid.corners
    low = corners.min(axis=0)
    y, x = np.indices(np.ceil((corners.max(axis=0) - low) / resolution).astype(int)[::-1]) + 0.5
    before = ((x + 1j * y) * resolution + complex(*low)) * cmath.rect(1 / old.resolution, -angle)
    cells = np.floor([before.imag, before.real]).astype(int) + 1
    padded = np.pad(old.blocked, 1, constant_values=True)
    blocked = padded.take(np.ravel_multi_index(cells, padded.shape, mode="clip"))
    return replace(problem, workspace=Workspace(grid=Grid(blocked, resolution, (*low, 0))))


def lattice_crowd(count=80, side=20, seed=0):
    """Equal robots that start and end on the centres of a map's cells, among pillars."""
    rng, blocked = np.random.RandomState(seed), np.zeros((side, side), bool)
    blocked[2::4, 2::4] = True
    free = np.argwhere(~blocked)[:, ::-1] + 0.5
    starts, goals = (rng.permutation(free)[:count] for _ in range(2))
    return Problem.from_arrays(Workspace(grid=Grid(blocked, 1.0)), starts, goals, 0.35, 1.0)


def loose_crowd(count, side, seed=0, obstacles=()):
    """Unequal robots whose ends lie on no lattice, in a square hall `side` metres wide."""
    rng = np.random.RandomState(seed)
    spots = np.argwhere(np.ones((side, side))) + 0.5
    for box in obstacles:
        spots = spots[(abs(spots - box.center) > np.divide(box.size, 2) + 0.49).any(axis=1)]
    ends = (rng.permutation(spots)[:count] + rng.uniform(-0.2, 0.2, (count, 2)) for _ in range(2))
    workspace = Workspace((0, 0, side, side), None, obstacles)
    return Problem.from_arrays(
        workspace, *ends, rng.uniform(0.15, 0.29, count), rng.uniform(0.5, 1.5, count)
    )


def is_same(one, other):
    """Whether two plans are equal to the last bit. A bare comparison prints for minutes."""
    return one.to_dict() == other.to_dict()


def arrival(track):
    """When the robot stops moving."""
    moves = np.flatnonzero(np.diff(track.positions, axis=0).any(axis=1))
    return track.times[moves[-1] + 1] if len(moves) else 0.0


def path_of(track, step=0.01, until=None):
    """Where the robot is at even times."""
    return track.positions_at(np.arange(0, (until or track.times[-1]) + step, step))
