"""The paper's test of a plan: no collision at any waypoint. It never makes a plan solved.

Between two waypoints, a robot that passes it may cut a corner or go through another robot.
"""

from typing import NamedTuple

from tfdp_ros.methods.horizon import Horizon
from tfdp_ros.methods.surroundings import Scene, Surveyor, neighbours_of, signed_distance
from tfdp_ros.runtime.jit import builder
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import norm
from tfdp_ros.world.walls import solid_far_away

TOLERANCE = 0.02  # radii, which is 1 mm on the paper's maps


class Misses(NamedTuple):
    """The worst of each kind, in radii."""

    wall: float  # an overlap with an obstacle or the border
    pair: float  # an overlap of two robots
    stride: float  # by how much a step is longer than the speed limit allows

    @property
    def passes(self) -> bool:
        return max(self.wall, self.pair) <= TOLERANCE

    @property
    def passes_with_speed(self) -> bool:
        """With the paper's bound on a step as well, which its sampler has only as a penalty."""
        return max(self) <= TOLERANCE


def misses_of(fleet: Fleet, horizon: Horizon) -> Misses:
    return Misses(*_worst(Surveyor(fleet, horizon).scene(horizon.points, 0.0)))


@builder
def _worst(scene: Scene) -> tuple[float, float, float]:
    solid, wall, pair, stride = solid_far_away(scene.walls), 0.0, 0.0, 0.0
    for robot in range(len(scene.bodies)):
        body, probe = scene.bodies[robot], scene.probes[robot, 0]
        for waypoint in range(scene.points.shape[1]):
            point, radius = scene.points[robot, waypoint], body.radius
            distance = signed_distance(scene.walls, probe, point, radius, solid)[0]
            wall = max(wall, 1.0 - distance / radius)
            length = norm(point - scene.points[robot, max(waypoint - 1, 0)])
            stride = max(stride, (length - body.speed * scene.tick) / radius)
            for index in neighbours_of(scene, robot, waypoint):
                other = scene.neighbours[index]
                size = 0.5 * (radius + scene.bodies[other].radius)
                pair = max(pair, 2.0 - norm(point - scene.points[other, waypoint]) / size)
    return wall, pair, stride
