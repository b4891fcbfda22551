"""Fit smooth curves to a plan, for the whole fleet at once.

A plan's robots touch, so curves that are merely close to it collide. Here they are also pushed
clear of the walls and of each other, harder in every round, and eased where they pass a limit.
The unknowns are each robot's position, velocity, acceleration and jerk at its inner knots.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from tfdp_ros.model.checks import Floats
from tfdp_ros.motion.knots import Course
from tfdp_ros.motion.penalties import Bounds, Matrix, minimise
from tfdp_ros.motion.polynomials import TERMS, Curves, state_weights, through_states
from tfdp_ros.motion.tangents import find_tangents
from tfdp_ros.world.geometry import Indices, Points, Records

ROUNDS = 40
_PROBES = 16  # instants in each piece at which the plan is followed and the limits are watched
_ROOM = 0.03  # radii that the push aims to add, since a penalty never quite gets there
_STRIDE = 0.5  # radii that tangents may move in a round, so that none jumps a wall or a robot
# Weights, beside 1 for straying from the plan.
_FIRST_PUSH, _FIRM_PUSH, _LAST_PUSH, _PUSH_GROWTH = 30.0, 1e4, 1e6, 2.0
_LIMITS = 1000.0
_DAMPING = 0.02  # times the push, for moving at all: a tangent is true only near where it was taken
_AMBITION = 0.9  # the share of its present time scale that a round aims for


def fit(course: Course, knots: Floats, accels: Floats) -> Iterator[Curves]:
    """Ever better curves in the world's frame, which begin and end at rest. None is certified."""
    fitter, frame = _Fitter(course, knots, accels), course.fleet.world.frame
    for index in range(ROUNDS):
        fitter.improve(min(_FIRST_PUSH * _PUSH_GROWTH**index, _LAST_PUSH))
        states = fitter.states * frame.turn
        states[..., 0] += frame.origin
        yield through_states(knots, states)


class _Fitter:
    def __init__(self, course: Course, knots: Floats, accels: Floats) -> None:
        self._course, self._knots, bodies = course, knots, course.fleet.bodies
        self._limits = {1: bodies["speed"], 2: accels}  # by the order of the derivative
        even = course.clock()
        near_end = even[1] * np.array([0.25, 0.5, 0.75, 1.5])
        self._clock = np.unique(np.concatenate([even, near_end, course.duration - near_end]))
        self._anchors = course.points_at(self._clock)  # where the tangents are taken

        self.states = np.zeros((*knots.shape, 4), np.complex128)
        self.states[..., 0] = course.points_at(knots)
        self.states[:, 0, 0], self.states[:, -1, 0] = bodies["start"], bodies["goal"]
        self.states[bodies["parked"], :, 0] = bodies["start"][bodies["parked"], None]
        self._is_free = np.zeros(self.states.shape, np.bool_)
        self._is_free[~bodies["parked"], 1:-1] = True

        shares, spans = np.polynomial.legendre.leggauss(_PROBES)
        halves = np.diff(knots)[..., None] / 2
        times = (knots[:, :-1, None] + halves * (1 + shares)).reshape(len(knots), -1)
        self._robots = np.arange(len(knots)).repeat(times.shape[1])
        self._spans = (halves * spans).ravel()
        self._probes = [self._rows(self._robots, times.ravel(), order) for order in range(4)]
        weights = sparse.diags(self._spans)
        squares = {
            order: self._probes[order].T @ weights @ self._probes[order] for order in (0, 2, 3)
        }
        self._cost: Matrix = sum(
            course.swerve ** (2 * order) * each for order, each in squares.items()
        )
        self._pull = self._probes[0].T @ (self._spans * course.points_at(times).ravel())
        free = self._is_free.ravel()
        self._curvature, self._inertia = (
            sparse.kron(sparse.csr_matrix(each)[free][:, free], sparse.eye(2), "csr")
            for each in (self._cost, squares[0])
        )
        self._is_rough = True

    def improve(self, push: float) -> None:
        if not self._is_free.any():
            return
        parts = [self._contacts(push), *([] if self._is_rough else self._speeding())]
        rows = sparse.vstack([each.rows for each in parts], "csr")
        bounds = Bounds(rows, np.concatenate([each.least for each in parts]))
        slope = (self._cost @ self.states.ravel() - self._pull)[self._is_free.ravel()]
        block = 8 * (self._knots.shape[1] - 2)
        curvature = self._curvature + _DAMPING * push * self._inertia
        change = minimise(curvature, slope.view(np.float64), bounds, block)
        self.states[self._is_free] += change.view(np.complex128)
        self._is_rough = False

        everyone = np.arange(len(self._knots))[:, None]
        moves = through_states(self._knots, self.states).at(everyone, self._clock) - self._anchors
        stride = _STRIDE * self._course.fleet.bodies["radius"][:, None]
        self._anchors += moves * (stride / np.maximum(np.abs(moves), stride))

    def _contacts(self, push: float) -> Bounds:
        tangents = find_tangents(self._course.fleet, self._anchors)
        robots, others = tangents["robot"], tangents["other"]
        times = np.interp(tangents["sample"], np.arange(len(self._clock)), self._clock)
        gaps = self._rows(robots, times, 0) - self._rows(others.clip(0), times, 0, others >= 0)
        room, share = self._room(tangents, times)
        room *= min(
            1.0, (_FIRM_PUSH / push) ** 0.25
        )  # a firm push needs less, and a gap may lack it
        weights = push * self._course.beat / share.clip(1e-4) ** 2
        return self._bounds(gaps, tangents["normal"], tangents["least"] + room * share, weights)

    def _room(self, tangents: Records, times: Floats) -> tuple[Floats, Floats]:
        """The room to add to each tangent, and the share of it that can be had.

        An end may touch, and cannot move. A curve leaves it with the fourth power of time.
        """
        bodies, robots, others = self._course.fleet.bodies, tangents["robot"], tangents["other"]
        is_pair = others >= 0
        room = _ROOM * (bodies["radius"][robots] + bodies["radius"][others] * is_pair)
        share = np.ones(len(times))
        for end, since in ((0, times), (-1, self._course.duration - times)):
            places, pieces = (
                self.states[:, end, 0],
                np.diff(self._knots)[:, end] * ~bodies["parked"],
            )
            offsets = places[robots] - places[others] * is_pair
            slack = (offsets * tangents["normal"].conjugate()).real - tangents["least"]
            piece = np.maximum(pieces[robots], pieces[others] * is_pair)
            share = np.minimum(share, abs(slack) / room + (since / piece) ** 4)
        return room, share

    def _speeding(self) -> Iterator[Bounds]:
        """Bounds on the speeds and accelerations that set the time scale, or nearly do."""
        values = {order: self._probes[order] @ self.states.ravel() for order in self._limits}
        limits = {order: each[self._robots] for order, each in self._limits.items()}
        scales = {order: (abs(values[order]) / limits[order]) ** (1 / order) for order in limits}
        aim = max(1 / self._course.scale, _AMBITION * max(each.max() for each in scales.values()))
        radii = self._course.fleet.bodies["radius"][self._robots]
        for order, scale in scales.items():
            near = scale > 0.8 * aim
            value, most = values[order][near], limits[order][near] * aim**order
            weights = _LIMITS * self._spans[near] * (radii[near] / (order * most)) ** 2
            yield self._bounds(self._probes[order][near], -value / abs(value), -most, weights)

    def _rows(self, robots: Indices, times: Floats, order: int, factors: ArrayLike = 1.0) -> Matrix:
        """The matrix that turns the states into a derivative of these robots at these times."""
        first, weights = state_weights(self._knots, robots, times, order)
        entries = (
            (weights.T * np.asarray(factors)).T.ravel(),
            (first[:, None] + np.arange(TERMS)).ravel(),
        )
        starts = np.arange(len(times) + 1) * TERMS
        return sparse.csr_matrix((*entries, starts), shape=(len(times), self.states.size))

    def _bounds(self, rows: Matrix, normals: Points, least: Floats, weights: Floats) -> Bounds:
        """That `rows @ states` reaches `least` along `normals`, in terms of the free changes."""
        present = ((rows @ self.states.ravel()) * normals.conjugate()).real
        rows, roots = rows[:, self._is_free.ravel()], np.sqrt(weights)
        entries = (rows.data * (roots * normals).repeat(np.diff(rows.indptr))).view(np.float64)
        columns = (2 * rows.indices[:, None] + np.arange(2)).ravel()
        shape = rows.shape[0], 2 * rows.shape[1]
        in_xy = sparse.csr_matrix((entries, columns, 2 * rows.indptr), shape=shape)
        return Bounds(in_xy, roots * (least - present))
