"""A second opinion on solved plans, in continuous time, that shares no geometry with the product.

It judges the true radii: it neither asks for `margin` nor grants `start_tolerance`.
"""

import itertools
import math

import numpy as np
import shapely

from tfdp_ros.model import Box, Circle, Plan, Problem, Robot, Status

TOLERANCE = 1e-6
LONGEST_SPAN = 0.1  # seconds that a segment counts for at most, in an acceleration


class Scene:
    """A workspace as shapely geometry."""

    def __init__(self, workspace):
        outlines = [] if workspace.bounds is None else [shapely.box(*workspace.bounds)]
        solids, circles = [], []
        if (grid := workspace.grid) is not None:
            rows, columns = grid.blocked.shape
            middle, whole = [[columns / 2, rows / 2]], [columns, rows]
            outlines += list(_rectangles(middle, whole, grid.origin, grid.resolution))
            cells = np.argwhere(_shore(grid.blocked))[:, ::-1] + 0.5
            solids += list(_rectangles(cells, [1, 1], grid.origin, grid.resolution))
        for shape in workspace.obstacles:
            if isinstance(shape, Circle):
                circles.append([*shape.center, shape.radius])
            elif isinstance(shape, Box):
                solids += list(_rectangles([[0, 0]], shape.size, (*shape.center, shape.yaw)))
            else:
                solids.append(shapely.Polygon(shape.points))
        self.grid = grid
        self.outlines = outlines
        self.barriers = shapely.STRtree([*solids, *(outline.exterior for outline in outlines)])
        self.circles = np.reshape(circles, (-1, 3))

    def contains(self, points):
        """Whether each of `points` [n, 2] is inside the workspace and off the blocked cells."""
        inside = np.all([shapely.intersects_xy(each, *points.T) for each in self.outlines], axis=0)
        if self.grid is not None:
            x, y, yaw = self.grid.origin
            local = (points @ [1, 1j] - complex(x, y)) * np.exp(-1j * yaw) / self.grid.resolution
            cells = np.floor([local.imag, local.real]).astype(int)
            inside &= ~self.grid.blocked.take(
                np.ravel_multi_index(cells, self.grid.blocked.shape, mode="clip")
            )
        return inside

    def clearance(self, tails, heads):
        """How near each segment from `tails` to `heads` [n, 2] comes to a wall or an obstacle."""
        # A line of no length is not a valid geometry.
        moves = np.where(
            (tails == heads).all(axis=1),
            shapely.points(tails),
            shapely.linestrings(np.stack([tails, heads], axis=1)),
        )
        _, gaps = self.barriers.query_nearest(moves, return_distance=True, all_matches=False)
        return np.minimum(gaps, gap_to_discs(tails, heads, self.circles))


def faults(problem, plan):
    """Everything that is wrong with `plan`; empty if it is solved and valid."""
    if not plan.solved:
        return [f"the status is {plan.status}: {plan.message}"]
    if [each.name for each in plan.trajectories] != [robot.name for robot in problem.robots]:
        return ["the plan does not list the problem's robots in their order"]
    if malformed := [each.name for each in plan.trajectories if not _well_formed(each)]:
        return [f"{name} has malformed samples" for name in malformed]
    scene, fleet = (
        Scene(problem.workspace),
        list(zip(problem.robots, plan.trajectories, strict=True)),
    )
    found = []
    for robot, track in fleet:
        complaints = [*_task_faults(robot, track), *_motion_faults(scene, robot, track)]
        found += [f"{robot.name} {complaint}" for complaint in complaints]
    for (one, its_track), (other, other_track) in itertools.combinations(fleet, 2):
        depth = one.radius + other.radius - _least_distance(its_track, other_track)
        if depth > TOLERANCE:
            found.append(f"{one.name} and {other.name} overlap by {depth:.3g} m")
    return found


def gap_to_discs(tails, heads, discs):
    """How near each segment comes to the rim of any of `discs`, whose rows are (x, y, radius)."""
    centers = discs[:, :2]
    gaps = _miss_distance(tails[:, None] - centers, heads[:, None] - centers) - discs[:, 2]
    return gaps.min(axis=1, initial=np.inf)


def peak_accel(track):
    """The greatest change of velocity over the mean span of its two segments, from rest to rest."""
    spans = np.diff(track.times)
    if not len(spans):
        return 0.0
    velocities = np.pad(np.diff(track.positions @ [1, 1j]) / spans, 1)
    counted = np.pad(np.minimum(spans, LONGEST_SPAN), 1)
    return (np.abs(np.diff(velocities)) / (counted[1:] + counted[:-1]) * 2).max()


def _miss_distance(tails, heads):
    """The distance from the origin to each segment [..., 2]."""
    tail, head = tails @ [1, 1j], heads @ [1, 1j]
    # Turned so that the segment runs along the real axis, it is an interval at a fixed height.
    turn = np.exp(-1j * np.angle(head - tail))
    tail, head = tail * turn, head * turn
    return np.hypot(np.maximum(np.maximum(tail.real, -head.real), 0), tail.imag)


def _rectangles(centers, size, pose, scale=1.0):
    """Polygons around `centers` [n, 2] of a frame with this pose and scale."""
    x, y, yaw = pose
    half = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * size / 2
    local = (np.asarray(centers)[:, None] + half) @ [1, 1j]
    world = local * scale * np.exp(1j * yaw) + complex(x, y)
    return shapely.polygons(np.stack([world.real, world.imag], axis=-1))


def _shore(blocked):
    """The blocked cells beside a free one. No robot reaches the others without crossing these."""
    free = np.pad(~blocked, 1)
    return blocked & (free[:-2, 1:-1] | free[2:, 1:-1] | free[1:-1, :-2] | free[1:-1, 2:])


def _well_formed(track):
    count = len(track.times)
    return (
        count > 0
        and track.positions.shape == (count, 2)
        and track.headings.shape == (count,)
        and np.isfinite(np.column_stack([track.times, track.positions, track.headings])).all()
        and track.times[0] == 0
        and (np.diff(track.times) > 0).all()
    )


def _where(track, times):
    return np.column_stack([np.interp(times, track.times, axis) for axis in track.positions.T])


def _task_faults(robot, track):
    for end, pose, sample in (("start", robot.start, 0), ("goal", robot.goal, -1)):
        if pose is None:
            continue
        if math.dist(pose[:2], track.positions[sample]) > TOLERANCE:
            yield f"misses its {end}"
        if len(pose) > 2 and abs(math.remainder(track.headings[sample] - pose[2], math.tau)) > 1e-6:
            yield f"misses its {end} heading"
    if robot.prefix is not None:
        times = np.union1d(track.times, robot.prefix.times)
        times = times if robot.goal is None else times[times <= robot.prefix.times[-1]]
        if np.abs(_where(track, times) - _where(robot.prefix, times)).max() > TOLERANCE:
            yield "leaves its prefix"
    elif robot.goal is None and np.abs(track.positions - robot.start[:2]).max() > TOLERANCE:
        yield "is parked but moves"


def _motion_faults(scene, robot, track):
    points = track.positions
    strides, spans = np.hypot(*np.diff(points, axis=0).T), np.diff(track.times)
    if (strides > robot.max_speed * spans * (1 + TOLERANCE) + 1e-9).any():
        yield f"reaches {(strides / spans).max():.9g} m/s"
    if robot.max_accel and (accel := peak_accel(track)) > robot.max_accel * (1 + 1e-3):
        yield f"reaches {accel:.5g} m/s^2"
    if not scene.contains(points).all():
        yield "is outside the free space"
    depth = robot.radius - scene.clearance(points, np.vstack([points[1:], points[-1]])).min()
    if depth > TOLERANCE:
        yield f"enters a wall or an obstacle by {depth:.3g} m"


def _least_distance(one, other):
    """Between the samples of both, the offset from one robot to the other moves in a line."""
    times = np.union1d(one.times, other.times)
    offsets = _where(one, times) - _where(other, times)
    return _miss_distance(offsets, np.vstack([offsets[1:], offsets[-1]])).min()


def run_faults(problem, driven, arrived=0.1):
    """The same for robots that were really driven: they wobble, and stop near their goals."""
    stops = {track.name: tuple(track.positions[-1]) for track in driven}
    starts = {track.name: tuple(track.positions[0]) for track in driven}
    loose = [
        Robot(each.name, starts[each.name], stops[each.name], each.radius, 1.25 * each.max_speed)
        for each in problem.robots
    ]
    astray = [
        f"{each.name} does not arrive"
        for each in problem.robots
        if math.dist(stops[each.name], each.destination) > arrived
    ]
    return faults(Problem(problem.workspace, loose), Plan(Status.SOLVED, "", driven)) + astray
