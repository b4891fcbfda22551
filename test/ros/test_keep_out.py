"""A mask's cells become solid exactly, and nothing else does."""

import numpy as np
import oracle
import pytest
import shapely

from tfdp_ros.model import Grid, InvalidInput, Workspace
from tfdp_ros.ros.keep_out import keeping_out

FLOOR = Workspace(grid=Grid(np.zeros((20, 30), bool), 0.5))


@pytest.mark.parametrize("seed", range(10))
def test_the_boxes_cover_the_cells_of_a_turned_mask_exactly(seed):
    random = np.random.default_rng(seed)
    blocked = np.kron(random.random((6, 7)) < 0.1 * (seed + 1), np.ones((2, 3))) > 0
    mask = Grid(blocked, 0.13, (2.2, 1.7, seed / 10))
    boxes = [shapely.Polygon(each.points) for each in keeping_out(FLOOR, mask).obstacles]
    points = random.uniform(0, 6, (5000, 2))
    outline = shapely.Polygon(mask.corners)
    free = oracle.Scene(Workspace(grid=mask)).contains(points)
    expected = shapely.contains_xy(outline, *points.T) & ~free
    assert np.array_equal(shapely.contains_xy(shapely.union_all(boxes), *points.T), expected)
    assert sum(each.area for each in boxes) == pytest.approx(blocked.sum() * 0.13**2)
    assert len(boxes) <= blocked.sum() / 6


def test_a_mask_that_is_laid_out_like_the_map_joins_its_cells():
    wall, zone = np.zeros((2, 20, 30), bool)
    wall[3], zone[:, 7] = True, True
    joined = keeping_out(Workspace(grid=Grid(wall, 0.5)), Grid(zone, 0.5))
    assert joined == Workspace(grid=Grid(wall | zone, 0.5))


def test_a_mask_of_too_many_pieces_is_refused():
    chessboard = np.indices((1000, 1000)).sum(axis=0) % 2 == 0
    with pytest.raises(InvalidInput, match="more than 100,000 boxes"):
        keeping_out(FLOOR, Grid(chessboard, 0.01))
