"""The passing order alone, with robots that are exactly where they say."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scenes import moving, solved

from tfdp_ros import bench
from tfdp_ros.execution.order import ALLOWANCE, Order
from tfdp_ros.execution.route import Route
from tfdp_ros.model import InvalidInput

MARGIN, RADIUS = 0.1, 0.22


def ordered(trajectories):
    routes = {at: Route.of(each, MARGIN) for at, each in enumerate(trajectories)}
    names = [each.name for each in trajectories]
    return routes, Order(names, routes, np.full(len(names), RADIUS), MARGIN)


@pytest.mark.parametrize("generate", [bench.room_floor, bench.standoff_floor])
@pytest.mark.parametrize("seed", range(4))
def test_whatever_is_released_is_apart_and_everyone_gets_through(generate, seed):
    routes, order = ordered(solved(replace(generate(seed, 8), margin=MARGIN)).trajectories)
    lengths = np.array([each.along[-1] for each in routes.values()])
    progress, random = np.zeros(len(routes)), np.random.default_rng(seed)
    while (progress < lengths).any():
        limits = np.minimum(order.limits(progress), lengths)
        free = [route.at(route.marks(progress[at], limits[at])) for at, route in routes.items()]
        gap = min(abs(one[:, None] - two).min() for one, two in itertools.combinations(free, 2))
        assert gap >= 2 * (RADIUS + ALLOWANCE * MARGIN) - 1e-5
        mover = random.choice(np.flatnonzero(limits > progress))  # there has to be one
        progress[mover] = min(limits[mover], progress[mover] + random.exponential(1.0))


def test_a_wait_in_the_plan_becomes_a_wait_for_the_other_robot():
    first = moving("first", [0, 4], (-2, 0), (2, 0))
    _, order = ordered([first, moving("second", [0, 5, 9], (0, -2), (0, -2), (0, 2))])
    assert order.limits(np.zeros(2)) == pytest.approx([np.inf, 2 - 0.62], abs=0.05)
    assert order.leaders.tolist() == [-1, 0]
    assert order.limits(np.array([2.5, 1.3]))[1] < 2
    assert order.limits(np.array([2.7, 1.3]))[1] == np.inf


def test_robots_that_touch_in_a_line_leave_from_the_front():
    line = [moving(f"r{at}", [0, 1], (0.44 * at, 0), (0.44 * at + 1, 0)) for at in range(3)]
    assert (ordered(line)[1].limits(np.zeros(3)) > 0).tolist() == [False, False, True]


def test_robots_that_can_only_circle_together_are_refused_by_name():
    angles = np.linspace(0, np.pi / 2, 20)
    turn = 0.4402 / np.sqrt(2) * np.exp(1j * angles)
    ring = [turn * 1j**at for at in range(4)]
    with pytest.raises(InvalidInput, match=r"(r\d) waits for r\d, .*which waits for \1$"):
        ordered([moving(f"r{at}", angles, *np.c_[z.real, z.imag]) for at, z in enumerate(ring)])
