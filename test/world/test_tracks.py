"""`encounters` may list too much, but never misses a pair that brute force finds."""

import numpy as np
import pytest

from tfdp_ros.world.tracks import encounters, join_tracks, standing_tracks


def near_pairs(points, reaches):
    is_near = abs(points[:, None] - points) < reaches[:, None] + reaches
    return {tuple(pair) for pair in np.argwhere(np.tril(is_near, -1)).tolist()}


@pytest.mark.parametrize("seed", range(10))
def test_no_meeting_of_moving_robots_is_missed(seed):
    rng, count, slab = np.random.RandomState(seed), 40, 1.5
    times = [np.cumsum([0, *rng.uniform(0.05, 1, rng.randint(12))]) for _ in range(count)]
    points = [
        (rng.uniform(0, 25, 2) + rng.randn(len(clock), 2).cumsum(axis=0)) @ [1, 1j]
        for clock in times
    ]
    reaches, tracks = 0.3 * 4 ** rng.uniform(-1, 1, count), join_tracks(times, points)
    parts = (encounters(tracks, reaches, reaches > 0, slab, *slabs) for slabs in ((0, 3), (3, 8)))
    listed = [tuple(row) for part in parts for row in part.tolist()]
    met = set()
    for time in np.arange(0, 8 * slab, 0.05):
        now = np.array([np.interp(time, *track) for track in zip(times, points, strict=True)])
        met |= {
            (one, two, int(time / slab))
            for one, two in near_pairs(now, reaches)
            if time <= max(times[one][-1], times[two][-1])
        }
    assert met
    assert met <= set(listed)
    assert len(set(listed)) == len(listed) < 8 * count**2 / 10


@pytest.mark.parametrize("spread", [0.0, 1.0, 30.0, 1e7])
def test_standing_robots_are_listed_exactly_however_dense(spread):
    rng = np.random.RandomState(0)
    points, reaches = rng.rand(200, 2) @ [spread, 1j * spread], rng.uniform(0.1, 1, 200)
    reaches[100] = 20.0
    listed = encounters(standing_tracks(points), reaches, reaches > 0, 1.0, 0, 1)[:, :2].tolist()
    assert sorted(map(tuple, listed)) == sorted(near_pairs(points, reaches))
