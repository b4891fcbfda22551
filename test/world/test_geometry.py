"""The primitives against shapely, on random segments and on degenerate ones."""

import numpy as np
import pytest
import shapely

from tfdp_ros.world.geometry import (
    closest_approach,
    crosses_ray,
    offset_from,
    segment_offset,
    segments_cross,
)

RNG = np.random.RandomState(0)
ANYWHERE = (RNG.uniform(-1, 1, (300, 4, 2)) @ [1, 1j]).tolist()
# Ends on a small lattice often coincide or lie in line.
ON_A_LATTICE = (RNG.randint(-1, 3, (600, 4, 2)) @ [1, 1j]).tolist()


def shape(*ends):
    points = [(each.real, each.imag) for each in ends]
    return shapely.Point(points[0]) if len(set(ends)) == 1 else shapely.LineString(points)


def test_offset_from_leads_from_the_nearest_point_of_the_segment():
    for point, a, b, _ in ANYWHERE + ON_A_LATTICE:
        offset = offset_from(point, a, b)
        assert abs(offset) == pytest.approx(shape(point).distance(shape(a, b)), abs=1e-12)
        assert shape(point - offset).distance(shape(a, b)) < 1e-12


def test_closest_approach_is_the_shortest_value_on_the_way():
    for before, after, *_ in ANYWHERE + ON_A_LATTICE:
        closest, way = closest_approach(before, after), shape(before, after)
        assert abs(closest) == pytest.approx(way.distance(shape(0j)), abs=1e-12)
        assert way.distance(shape(closest)) < 1e-12


def test_segment_offset_is_the_shortest_move_that_makes_them_touch():
    for a, b, c, d in ANYWHERE + ON_A_LATTICE:
        offset = segment_offset(a, b, c, d)
        assert abs(offset) == pytest.approx(shape(a, b).distance(shape(c, d)), abs=1e-12)
        assert shape(a, b).distance(shape(c + offset, d + offset)) < 1e-12


def test_segments_cross_only_in_their_interiors():
    for a, b, c, d in ANYWHERE + ON_A_LATTICE:
        assert segments_cross(a, b, c, d) == shape(a, b).crosses(shape(c, d))


def test_rounding_does_not_make_segments_on_one_slanted_line_cross():
    for origin, direction, *_ in ANYWHERE:
        a, b, c, d = (origin + direction * share for share in (0.1, 0.7, 1.3, 2.9))
        assert abs(segment_offset(a, b, c, d)) == pytest.approx(0.6 * abs(direction))


def test_a_ray_through_corners_leaves_a_triangle_an_odd_number_of_times():
    for a, b, c, point in ANYWHERE + ON_A_LATTICE:
        outline = shape(a, b, c, a)
        if outline.distance(shape(point)) > 1e-9:
            crossings = sum(crosses_ray(*side, point) for side in ((a, b), (b, c), (c, a)))
            assert crossings % 2 == outline.convex_hull.contains(shape(point))
