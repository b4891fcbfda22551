"""The proof that a goal is out of reach, against the free space that shapely computes."""

import itertools
import math

import numpy as np
import pytest
import shapely
from oracle import Scene

from tfdp_ros.model import Box, Circle, Grid, Workspace
from tfdp_ros.runtime.budget import Budget
from tfdp_ros.world.enclosure import is_cut_off
from tfdp_ros.world.world import World


def cluttered(seed):
    rng = np.random.RandomState(seed)
    if seed % 3 == 0:
        return Workspace(grid=Grid(rng.rand(10, 10) < 0.3, 1.0))
    circles = [Circle(rng.uniform(0, 10, 2), rng.uniform(0.1, 1)) for _ in range(8)]
    yaws = rng.uniform(0, 3, 8) * (seed % 3 - 1)
    boxes = [Box(rng.randint(0, 11, 2), rng.permutation([5, 0.02]), yaw) for yaw in yaws]
    return Workspace((0, 0, 10, 10), None, (*circles, *boxes))


def rooms(scene, radius):
    """The connected parts of the space in which the centre of a disc can be."""
    discs = shapely.buffer(
        shapely.points(scene.circles[:, :2]), scene.circles[:, 2] + radius, quad_segs=32
    )
    grown = shapely.union_all(
        [*shapely.buffer(scene.barriers.geometries, radius, quad_segs=32), *discs]
    )
    return shapely.get_parts(scene.outlines[0].difference(grown))


def test_points_are_cut_off_exactly_when_they_are_in_different_rooms():
    verdicts = []
    for seed in range(18):
        workspace, radius = cluttered(seed), 0.23 + 0.02 * seed
        scene, walls = Scene(workspace), World(workspace).walls
        spots = np.random.RandomState(seed).randint(1, 20, (40, 2)) / 2
        spots = spots[scene.contains(spots) & (scene.clearance(spots, spots) > radius + 0.02)][:8]
        # Arcs are drawn as chords, so only what holds for a range of radii is certain.
        labels = [
            shapely.contains(rooms(scene, radius + change)[:, None], shapely.points(spots))
            for change in (-0.005, 0.005)
        ]
        for one, two in itertools.combinations(range(len(spots)), 2):
            loose, tight = ((label[:, one] != label[:, two]).any() for label in labels)
            if loose == tight:
                ends = complex(*spots[one]), complex(*spots[two])
                assert is_cut_off(walls, *ends, radius, Budget(math.inf)) == tight, (seed, ends)
                verdicts.append(tight)
    assert 20 < sum(verdicts) < len(verdicts) - 20


@pytest.mark.parametrize(("radius", "expected"), [(0.5 - 1e-7, False), (0.5 + 1e-7, True)])
def test_a_door_decides_to_a_fraction_of_a_micrometre(radius, expected):
    posts = Box((5, 2), (0.1, 4)), Circle((5, 7.5), 2.5)
    walls = World(Workspace((0, 0, 10, 10), None, posts)).walls
    assert is_cut_off(walls, 1 + 4j, 9 + 4j, radius, Budget(math.inf)) == expected
