"""Distances to walls, and what is solid, against the oracle in random worlds."""

import numba
import numpy as np
import pytest
import shapely
from oracle import Scene
from random_worlds import draw_problem

from tfdp_ros.model import Box, Grid, Polygon, Workspace
from tfdp_ros.world.walls import clearance, in_solid, is_clear, solid_far_away
from tfdp_ros.world.world import World


@numba.njit
def is_solid(walls, point):
    return in_solid(walls, point, solid_far_away(walls))


@numba.njit
def measured(walls, a, b, reach, radius):
    return clearance(walls, a, b, reach), is_clear(walls, a, b, radius)


def rows_of(world, points):
    placed = world.frame.to_world(points)
    return np.column_stack([placed.real, placed.imag])


def scattered(world, rng, count):
    size = world.high - world.low
    return world.low + rng.uniform(-0.1, 1.1, (count, 2)) @ [size.real, 1j * size.imag]


@pytest.mark.parametrize("seed", range(25))
def test_clearance_and_solids_match_the_oracle(seed):
    workspace, rng = draw_problem(seed)[0].workspace, np.random.RandomState(seed)
    world, scene = World(workspace), Scene(workspace)
    size, tails = abs(world.high - world.low), scattered(world, rng, 40)
    heads = tails + (scattered(world, rng, 40) - tails) * rng.choice([0, 0.05, 1], 40)
    points = rows_of(world, tails)
    solids = shapely.STRtree([each for each in scene.barriers.geometries if each.area])
    is_free = scene.contains(points)
    is_free[solids.query(shapely.points(points), "intersects")[0]] = False
    assert [not is_solid(world.walls, each) for each in tails] == is_free.tolist()

    expected = scene.clearance(points, rows_of(world, heads))
    reach, rounding = 0.1 * size, 1e-8 + 1e-12 * size
    for a, b, distance in zip(tails[is_free], heads[is_free], expected[is_free], strict=True):
        found, fits = measured(world.walls, a, b, reach, reach / 3)
        assert found == pytest.approx(min(distance, reach), abs=rounding)
        assert fits == (distance >= reach / 3)


def test_every_cell_of_a_noisy_map_is_as_drawn_also_level_with_its_corners():
    blocked = np.random.RandomState(0).rand(9, 12) < 0.45
    walls = World(Workspace(grid=Grid(blocked, 0.5, (3, -2, 1)))).walls
    for (row, column), is_blocked in np.ndenumerate(blocked):
        assert is_solid(walls, complex(column + 0.5, row + 0.5) / 2) == is_blocked
        if row and blocked[row - 1, column] == is_blocked:
            assert is_solid(walls, complex(column + 0.5, row) / 2) == is_blocked


def test_shapes_that_overlap_are_solid_where_they_do():
    box, triangle = Box((4, 4), (4, 4)), Polygon([(3, 3), (14, 3), (3, 9)])
    walls = World(Workspace((0, 0, 10, 10), None, (box, box, triangle))).walls
    assert all(is_solid(walls, each) for each in (2.5 + 2.5j, 4 + 4j, 8 + 4j, 11 + 3.5j))
    assert not any(is_solid(walls, each) for each in (1 + 3j, 1 + 4j, 1 + 9j, 9 + 9j))
