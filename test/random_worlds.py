"""Seeded random worlds with small fleets, at any scale and any distance from the origin."""

import math
from dataclasses import dataclass, field

import numpy as np
import shapely
from oracle import Scene, gap_to_discs

from tfdp_ros.model import (
    Box,
    Circle,
    Grid,
    Plan,
    Polygon,
    Problem,
    Robot,
    Status,
    Trajectory,
    Workspace,
)

FAR_ORIGIN = (4e6, -3e6)  # 5,000 km away
_ROUNDING = 1e-8  # how far touching discs may overlap; the far origin rounds to about 1e-9
_OFFERS = 8  # places or steps tried at once


def draw_problem(seed):
    """A problem whose ends are all free, and whether it has a solution by construction."""
    problem, witness = draw_with_witness(seed)
    return problem, witness is not None


def draw_with_witness(seed):
    """A problem and a plan for it that moves one robot at a time, or None for unrelated goals."""
    rng = np.random.RandomState(seed)
    unit = 10 ** rng.uniform(-3, 2) if rng.rand() < 0.5 else 0.25  # the typical radius
    center = np.array(FAR_ORIGIN) if rng.rand() < 0.2 else rng.uniform(-20, 20, 2) * unit
    world = _World(rng, unit, center, half=rng.uniform(5, 18, 2) * unit)
    discs = []
    while not discs:
        workspace = world.workspace()
        fleet = _Fleet(world, Scene(workspace))
        spread = rng.choice([1.0, 2.0])
        discs = fleet.place(unit * spread ** rng.uniform(-1, 1, rng.randint(1, 9)))
    walkers = [
        _Walker(f"r{index}", disc, unit * 4 * spread ** rng.uniform(-2, 2), rng.rand() < 0.15)
        for index, disc in enumerate(discs)
    ]
    solvable = rng.rand() < 0.85
    if solvable:
        fleet.wander(walkers)
    else:
        fleet.jump(walkers)
    problem, witness = _as_walked(workspace, walkers, rng)
    return problem, witness if solvable else None


def draw_crowded(seed):
    """Up to 30 robots on up to 40% of a small floor, and a plan that moves one at a time."""
    rng = np.random.RandomState(seed)
    world = _World(rng, 0.25, rng.uniform(-5, 5, 2), half=rng.uniform(0.6, 2.2, 2))
    count = int(np.clip(rng.uniform(0.2, 0.4) * 4 * world.half.prod() / (math.pi / 16), 3, 30))
    spread, discs = rng.choice([1.0, 1.4]), []
    while len(discs) < 2:
        workspace = world.workspace(most_shapes=2)
        fleet = _Fleet(world, Scene(workspace))
        discs = fleet.place(world.unit * spread ** rng.uniform(-1, 1, count))
    walkers = [
        _Walker(f"r{index}", disc, spread ** rng.uniform(-2, 2), rng.rand() < 0.05)
        for index, disc in enumerate(discs)
    ]
    fleet.wander(walkers, turns=20)
    return _as_walked(workspace, walkers, rng)


def draw_maze(seed):
    """A few unequal robots in lanes too narrow to pass in, and a plan that moves one at a time."""
    rng = np.random.RandomState(seed)
    side, cells = rng.randint(4, 7), [(0, 0)]
    while len(cells) < side**2 // 2:
        cell = _beside(cells[rng.randint(len(cells))], rng)
        touching = sum(math.dist(cell, other) <= 1 for other in cells)
        if min(cell) >= 0 and max(cell) < side and touching == 1:
            cells.append(cell)
    blocked, yaw = np.ones((side, side), bool), rng.uniform(-math.pi, math.pi)
    blocked[tuple(np.transpose(cells))[::-1]] = False
    axes = _directions([yaw, yaw + math.pi / 2])
    spots = {cell: (np.add(cell, 0.5) + rng.uniform(-0.04, 0.04, 2)) @ axes for cell in cells}
    held = [cells[index] for index in rng.permutation(len(cells))[: rng.randint(2, 5)]]
    walkers = [
        _Walker(f"r{index}", np.append(spots[cell], rng.uniform(0.28, 0.4)), speed, False)
        for index, (cell, speed) in enumerate(zip(held, rng.uniform(0.5, 1.5, 4), strict=False))
    ]
    now = 0.0
    for index in rng.randint(len(held), size=2000):
        if (cell := _beside(held[index], rng)) in spots and cell not in held:
            held[index], now = cell, walkers[index].go(spots[cell], now)
    return _as_walked(Workspace(grid=Grid(blocked, 1.0, (0, 0, yaw))), walkers, rng)


def _beside(cell, rng):
    x, y = ((1, 0), (0, 1), (-1, 0), (0, -1))[rng.randint(4)]
    return cell[0] + x, cell[1] + y


def _as_walked(workspace, walkers, rng):
    robots = tuple(walker.robot(rng) for walker in walkers)
    tracks = tuple(walker.trajectory(robot) for walker, robot in zip(walkers, robots, strict=True))
    return Problem(workspace, robots), Plan(Status.SOLVED, "", tracks)


@dataclass
class _World:
    rng: np.random.RandomState
    unit: float
    center: np.ndarray
    half: np.ndarray

    def points(self, count):
        return self.center + self.rng.uniform(-1, 1, (count, 2)) * self.half

    def workspace(self, most_shapes=8):
        grid = self._grid() if self.rng.rand() < 0.35 else None
        bounded = grid is None or self.rng.rand() < 0.3
        bounds = (*(self.center - self.half), *(self.center + self.half)) if bounded else None
        makers = self._circle, self._box, self._thin_wall, self._star
        spots = self.points(self.rng.randint(0, most_shapes + 1 if grid is None else 3))
        return Workspace(bounds, grid, tuple(makers[self.rng.randint(4)](spot) for spot in spots))

    def _yaw(self):
        return self.rng.uniform(-math.pi, math.pi) if self.rng.rand() < 0.7 else 0.0

    def _circle(self, spot):
        return Circle(spot, self.rng.uniform(0.1, 3) * self.unit)

    def _box(self, spot):
        return Box(spot, self.rng.uniform(0.5, 7, 2) * self.unit, self._yaw())

    def _thin_wall(self, spot):
        return Box(spot, (self.rng.uniform(4, 16) * self.unit, 0.02 * self.unit), self._yaw())

    def _star(self, spot):
        """A concave polygon, wound either way."""
        count = 2 * self.rng.randint(3, 6)
        angles = (np.arange(count) + self.rng.uniform(0, 0.8, count)) * math.tau / count
        reach = np.resize([5.0, 1.2], count) * self.rng.uniform(0.6, 1, count) * self.unit
        points = spot + reach[:, None] * _directions(angles + self._yaw())
        return Polygon(points[:: self.rng.choice([1, -1])])

    def _grid(self):
        """Specks of noise, and a ragged wall one cell thick."""
        resolution, yaw = self.rng.uniform(0.3, 1.5) * self.unit, self._yaw()
        columns, rows = np.ceil(2 * self.half / resolution).astype(int)
        specks = self.rng.uniform(0, 0.03) * (resolution / self.unit) ** 2
        blocked = self.rng.rand(rows, columns) < specks
        length = self.rng.randint(columns)
        blocked[self.rng.randint(rows), :length] = self.rng.rand(length) < 0.9
        along, across = _directions([yaw, yaw + math.pi / 2]) * resolution / 2
        return Grid(blocked, resolution, (*(self.center - columns * along - rows * across), yaw))


@dataclass
class _Walker:
    name: str
    disc: np.ndarray  # x, y and radius, as it stands now
    speed: float
    parked: bool
    samples: list = field(default_factory=list)  # rows of (time, x, y)

    def __post_init__(self):
        self.samples.append((0.0, *self.disc[:2]))

    def go(self, target, now):
        """Wait until `now`, drive to `target` and return the time of arrival."""
        if now > self.samples[-1][0]:
            self.samples.append((now, *self.disc[:2]))
        arrival = now + 0.1 + math.dist(target, self.disc[:2]) / self.speed
        self.samples.append((arrival, *target))
        self.disc[:2] = target
        return arrival

    def robot(self, rng):
        start, goal = (
            (*sample[1:], rng.uniform(-4, 4)) if rng.rand() < 0.3 else sample[1:]
            for sample in (self.samples[0], self.samples[-1])
        )
        return Robot(self.name, start, None if self.parked else goal, self.disc[2], self.speed)

    def trajectory(self, robot):
        # A last wait gives a robot that never moved the time to turn.
        last_time, *last_place = self.samples[-1]
        samples = np.array([*self.samples, (last_time + 1, *last_place)])
        first, last = ((*pose, 0.0)[2] for pose in (robot.start, robot.goal or robot.start))
        headings = np.linspace(first, last, len(samples))
        return Trajectory(self.name, samples[:, 0], samples[:, 1:], headings)


@dataclass
class _Fleet:
    world: _World
    scene: Scene

    def place(self, radii):
        """Discs (x, y, radius) that overlap nothing. One that finds no room is left out."""
        discs = []
        for radius in radii:
            spot = self._free_spot(radius, discs)
            if spot is not None:
                discs.append(np.array([*spot, radius]))
        return discs

    def jump(self, walkers):
        """Move each robot to any free spot, whether or not there is a way to it."""
        for walker in walkers:
            spot = self._free_spot(walker.disc[2], _others(walkers, walker))
            if spot is not None and not walker.parked:
                walker.go(spot, 0.0)

    def wander(self, walkers, turns=None):
        """Let the robots take turns at long straight steps, while the others stand still."""
        rng, now = self.world.rng, 0.0
        movers = [walker for walker in walkers if not walker.parked]
        for walker in movers * (turns or rng.randint(1, 5)):
            here, radius, others = walker.disc[:2], walker.disc[2], _others(walkers, walker)
            lengths = np.geomspace(1.5 * self.world.half.max(), self.world.unit, _OFFERS)
            heads = here + lengths[:, None] * _directions(rng.uniform(0, math.tau, _OFFERS))
            fits = self._room(np.tile(here, (_OFFERS, 1)), heads, others) >= radius - _ROUNDING
            if fits.any():
                now = walker.go(heads[fits.argmax()], now)
        for walker in movers:
            if rng.rand() < 0.3:
                spot = self._snug(walker.disc[:2], walker.disc[2], _others(walkers, walker))
                now = walker.go(spot, now)

    def _room(self, tails, heads, discs):
        to_robots = gap_to_discs(tails, heads, np.reshape(discs, (-1, 3)))
        return np.minimum(self.scene.clearance(tails, heads), to_robots)

    def _free_spot(self, radius, discs):
        spots = self.world.points(_OFFERS)
        fits = self.scene.contains(spots) & (self._room(spots, spots, discs) >= radius)
        if not fits.any():
            return None
        spot = spots[fits.argmax()]
        return self._snug(spot, radius, discs) if self.world.rng.rand() < 0.3 else spot

    def _snug(self, spot, radius, discs):
        """Slide towards whatever is nearest until it touches; nothing else can be in the way."""
        barriers, point = self.scene.barriers, shapely.Point(spot)
        wall = shapely.shortest_line(barriers.geometries[barriers.nearest(point)], point).coords[0]
        targets = np.vstack([[*wall, 0.0], self.scene.circles, *discs])
        offsets = targets[:, :2] - spot
        distances = np.hypot(*offsets.T)
        gaps = distances - targets[:, 2] - radius
        nearest = gaps.argmin()
        return spot + offsets[nearest] * gaps[nearest] / distances[nearest]


def _others(walkers, walker):
    return [other.disc for other in walkers if other is not walker]


def _directions(angles):
    return np.column_stack([np.cos(angles), np.sin(angles)])
