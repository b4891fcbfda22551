import numpy as np
import pytest

from tfdp_ros.motion.polynomials import piece_at, state_weights, through_states

KNOTS = np.array([[0, 0.5, 3, 4], [0, 2, 2.25, 4]])
ROBOTS, TIMES = np.arange(2)[:, None], np.linspace(0, 4, 4001)


@pytest.fixture(params=range(3))
def states(request):
    return np.random.RandomState(request.param).normal(size=(2, 4, 8)).view(complex) * 3


def derivative(curves, order):
    return derivative(curves.derivative(), order - 1) if order else curves


@pytest.mark.parametrize("order", range(4))
def test_both_sides_of_a_knot_have_its_state(states, order):
    curves = derivative(through_states(KNOTS, states), order)
    for side in (KNOTS, KNOTS - 1e-13):
        assert curves.at(ROBOTS, side) == pytest.approx(states[..., order], abs=1e-6)


def test_the_derivative_agrees_with_finite_differences(states):
    curves = through_states(KNOTS, states)
    slopes = (curves.at(ROBOTS, TIMES + 1e-6) - curves.at(ROBOTS, TIMES - 1e-6)) / 2e-6
    assert curves.derivative().at(ROBOTS, TIMES) == pytest.approx(slopes, abs=1e-5)
    assert curves.slowed(2.5).at(ROBOTS, 2.5 * TIMES) == pytest.approx(curves.at(ROBOTS, TIMES))


@pytest.mark.parametrize("order", range(4))
def test_the_weights_give_the_same_values(states, order):
    robots = np.arange(len(TIMES)) % 2
    first, weights = state_weights(KNOTS, robots, TIMES, order)
    summed = (states.ravel()[first[:, None] + np.arange(8)] * weights).sum(axis=1)
    expected = derivative(through_states(KNOTS, states), order).at(robots, TIMES)
    assert summed == pytest.approx(expected, abs=1e-6)


def test_peaks_are_bounds_and_tight_ones(states):
    curves = through_states(KNOTS, states)
    sampled, bound = abs(curves.at(ROBOTS, TIMES)).max(axis=1), curves.peaks().max(axis=(1, 2))
    assert (sampled <= bound + 1e-12).all()
    assert (bound < 1.005 * sampled).all()


def test_chords_stay_within_their_error(states):
    curves, errors = through_states(KNOTS, states), np.array([1e-2, 1e-4])
    for robot, times in enumerate(curves.chord_times(errors)):
        chords = np.interp(TIMES, times, curves.at(robot, times))
        assert (times[0], times[-1]) == (0, 4)
        assert 0.3 * errors[robot] < abs(chords - curves.at(robot, TIMES)).max() <= errors[robot]


def test_horner_in_float32_stays_within_its_bound(states):
    states[..., 0] += 100
    curves, times = through_states(KNOTS, states), TIMES.astype(np.float32).astype(float)
    pieces = piece_at(KNOTS, ROBOTS, times)
    since, value = (times - KNOTS[ROBOTS, pieces]).astype(np.float32), np.complex64(0)
    for power in range(7, -1, -1):
        value = value * since + curves.coefficients[ROBOTS, pieces, power].astype(np.complex64)
    errors = abs(value - curves.at(ROBOTS, times)).max(axis=1)
    assert (errors > 1e-6).all()
    assert (errors < curves.float32_error()).all()
