"""Turn a timed chain into the trajectories that the user gets."""

import math

import numpy as np

from tfdp_ros.diffusion.chain import Chain
from tfdp_ros.model import Trajectory
from tfdp_ros.model.checks import Floats
from tfdp_ros.runtime.jit import kernel
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Records, norm
from tfdp_ros.world.tracks import Tracks, join_tracks
from tfdp_ros.world.walls import as_points

_CREEP = 0.02  # of the top speed; a slower robot is waiting, and keeps its heading


def world_tracks(fleet: Fleet, chain: Chain, times: Floats) -> Tracks:
    """The samples in the world's frame, with the given ends and prefixes exactly as they came."""
    robots, points = fleet.problem.robots, fleet.world.frame.to_world(chain.points)
    points[chain.first[1:] - 2] = [complex(*robot.destination) for robot in robots]
    points[chain.first[:-1]] = [complex(*robot.start[:2]) for robot in robots]
    spans = list(zip(chain.departure.tolist(), (chain.first[1:] - 1).tolist(), strict=True))
    clocks, places = [times[a:b] for a, b in spans], [points[a:b] for a, b in spans]
    for index, prefix in fleet.prefixes.items():
        given = robots[index].prefix
        exact = fleet.world.frame.to_world(prefix.points) if given is None else as_points(given.positions).copy()
        exact[0] = complex(*robots[index].start[:2])
        later = (clocks[index] > prefix.times[-1] + 1e-9 * chain.tick) & ~fleet.parked[index]
        clocks[index] = np.append(prefix.times, clocks[index][later])
        places[index] = np.append(exact, places[index][later])
    for index, robot in enumerate(robots):
        if len(clocks[index]) == 1 and robot.goal and len(robot.goal) > 2 and len(robot.start) > 2:
            clocks[index], places[index] = np.array([0.0, chain.tick]), places[index].repeat(2)  # to turn
    return join_tracks(clocks, places)


def trajectories_of(fleet: Fleet, tracks: Tracks) -> tuple[Trajectory, ...]:
    """Add the headings: along the path, and as asked at the ends."""
    robots, headings = fleet.problem.robots, np.empty(len(tracks.times))
    unset = (math.inf,)
    ends = [(*(robot.start[2:] or unset), *((robot.goal or ())[2:] or unset)) for robot in robots]
    _face_forward(tracks, fleet.bodies, np.array(ends), headings)
    positions, first = tracks.points.view(np.float64).reshape(-1, 2), tracks.first.tolist()
    return tuple(
        Trajectory(robot.name, tracks.times[a:b], positions[a:b], headings[a:b])
        for robot, a, b in zip(robots, first, first[1:], strict=False)
    )


@kernel
def _face_forward(tracks: Tracks, bodies: Records, ends: Floats, headings: Floats) -> None:
    """`ends` is [robots, 2]: the start and goal headings, infinite where none is given."""
    for robot in range(len(bodies)):
        first, last = tracks.first[robot], tracks.first[robot + 1] - 1
        heading, known_from = ends[robot, 0], first
        for sample in range(first, last + 1):
            if sample < last:
                step = tracks.points[sample + 1] - tracks.points[sample]
                span = tracks.times[sample + 1] - tracks.times[sample]
                if norm(step) > _CREEP * bodies[robot].speed * span:
                    heading = math.atan2(step.imag, step.real)
            if heading < math.inf or sample == last:
                for earlier in range(known_from, sample + 1):
                    headings[earlier] = heading if heading < math.inf else 0.0
                known_from = sample + 1
        for sample, given in ((first, ends[robot, 0]), (last, ends[robot, 1])):
            if given < math.inf:
                headings[sample] = given
