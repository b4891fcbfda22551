"""Differential-drive robots that follow paths by pure pursuit, late and imprecisely."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from tfdp_ros.execution.stretches import Stretches
from tfdp_ros.model import InvalidInput, Options, Robot, Trajectory, checks
from tfdp_ros.model.checks import Floats
from tfdp_ros.world.geometry import Points

TICK = 0.05  # seconds
POSE_NOISE = 0.02  # metres; the standard deviation along each axis, drawn anew each tick
SPEED_NOISE = 0.05  # of the speed; the standard deviation, cut off at three
LAG = 0.1  # seconds from a pose to the wheels
STALL_INTERVAL = 20.0  # seconds of driving between two stalls, on average
LONGEST_STALL = 600.0  # seconds
_LOOKAHEAD, _LOOKAHEAD_TIME = 0.2, 0.3  # metres at the least, and seconds at full speed
_TURN_RATE, _TURN_GAIN = 2.5, 5.0  # radians a second at the most; the same for each radian
_SPIN_FROM = 0.6  # radians off course, from which a robot turns on the spot
_APPROACH = 0.3  # seconds in which it aims to cover what is left
_CREEP = 0.05  # metres a second
_ARRIVED, _FACING = 0.005, 0.03  # metres, radians


class SimulatedFleet:
    """Arrays are [robots]. Nothing stops a robot from driving through another."""

    def __init__(
        self,
        robots: Sequence[Robot],
        headings: Sequence[float],
        longest_stall: float,
        seed: int,
        recording: bool = True,
    ) -> None:
        check_stall(longest_stall)
        seed = Options(seed=seed).seed
        count = len(robots)
        self.names, self.ticks = [robot.name for robot in robots], 0
        self.positions = np.array([complex(*robot.start[:2]) for robot in robots])
        self.headings = np.array(headings, float)
        self.busy = np.zeros(count, np.bool_)  # whether it has a path that it has not finished
        self.stalled_until = np.zeros(count)
        self._top_speeds = np.array([robot.max_speed for robot in robots])
        self._accels = np.array([robot.max_accel or np.inf for robot in robots])
        self._longest_stall, self._recording = longest_stall, recording
        self._noise, self._luck = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(2))
        self._stretches, self._is_there = Stretches(count), np.zeros(count, np.bool_)
        self._along, self._lengths, self._last_headings, self._speeds = np.zeros((4, count))
        self._commands = deque([np.zeros((2, count))] * round(LAG / TICK))
        self._history = [(self.positions.copy(), self.headings.copy())]
        self._sense()

    @property
    def time(self) -> float:
        return self.ticks * TICK

    @property
    def poses(self) -> Floats:
        """What the robots believe, as [robots, 3]."""
        return np.column_stack([self._sensed.real, self._sensed.imag, self.headings])

    def follow(self, robot: int, points: Points, headings: Floats) -> None:
        """Replace a robot's path. With no points, it stops."""
        self.busy[robot] = len(points) > 0
        if len(points):
            along = np.append(0.0, abs(np.diff(points)).cumsum())
            # It aims beyond the end, since noise would swing a nearby aim from side to side.
            onward = points[-1] - np.interp(along[-1] - 0.02, along, points)
            beyond = points[-1] + 100 * onward / (abs(onward) or 1.0)
            self._stretches.set(robot, np.append(points, beyond), np.append(along, along[-1] + 100))
            self._along[robot], self._lengths[robot] = 0.0, along[-1]
            self._is_there[robot], self._last_headings[robot] = along[-1] == 0, headings[-1]

    def step(self) -> None:
        """Let one tick pass."""
        self._commands.append(self._steer())
        speeds, turns = self._commands.popleft()
        count, is_running = len(speeds), self.stalled_until <= self.time
        chance, length = self._luck.random((2, count))
        stalls = is_running & (speeds > 0) & (chance < TICK / STALL_INTERVAL)
        self.stalled_until[stalls] = self.time + self._longest_stall * length[stalls]
        is_running = self.stalled_until <= self.time
        change = self._accels * TICK
        self._speeds = np.clip(speeds, self._speeds - change, self._speeds + change) * is_running
        slip = 1 + SPEED_NOISE * self._noise.standard_normal((2, count)).clip(-3, 3)
        turn = turns * is_running * slip[0] * TICK
        stride = self._speeds * slip[1] * TICK
        self.positions = self.positions + stride * np.exp(1j * (self.headings + turn / 2))
        self.headings = _wrapped(self.headings + turn)
        self.ticks += 1
        if self._recording:
            self._history.append((self.positions, self.headings))
        self._sense()

    def trajectories(self) -> tuple[Trajectory, ...]:
        """What the robots have really done."""
        positions, headings = (np.array(each).T for each in zip(*self._history, strict=True))
        changes = (np.diff(positions) != 0) | (np.diff(headings) != 0)
        kept = np.pad(changes, ((0, 0), (0, 1))) | np.pad(changes, ((0, 0), (1, 0)))
        kept[:, 0], times = True, np.linspace(0, self.time, self.ticks + 1)
        return tuple(
            Trajectory(name, times[keep], np.c_[at.real, at.imag][keep], yaw[keep])
            for name, keep, at, yaw in zip(self.names, kept, positions, headings, strict=True)
        )

    def _sense(self) -> None:
        x, y = self._noise.normal(0, POSE_NOISE, (2, len(self.names)))
        self._sensed = self.positions + x + 1j * y

    def _steer(self) -> Floats:
        """Each robot's speed and rate of turn."""
        self._along = self._stretches.project(self._sensed, self._along + 1.0)[0]
        left = np.maximum(self._lengths - self._along, 0.0)
        self._is_there |= left < _ARRIVED
        lookahead = np.maximum(_LOOKAHEAD, _LOOKAHEAD_TIME * self._speeds)
        aim = self._stretches.at(self._along + lookahead) - self._sensed
        errors = _wrapped(
            np.where(self._is_there, self._last_headings, np.angle(aim)) - self.headings
        )
        self.busy &= ~(self._is_there & (abs(errors) < _FACING))

        curvatures = 2 * np.sin(errors) / np.maximum(abs(aim), _LOOKAHEAD)
        braking = np.sqrt(self._accels * (left + 1e-9))  # at half of its limit
        speeds = np.minimum(np.minimum(left / _APPROACH, braking) + _CREEP, self._top_speeds)
        speeds = np.minimum(speeds, _TURN_RATE / (abs(curvatures) + 1e-9))
        spins = self._is_there | (abs(errors) > _SPIN_FROM)
        turns = np.where(
            spins, (_TURN_GAIN * errors).clip(-_TURN_RATE, _TURN_RATE), speeds * curvatures
        )
        return np.array([speeds * ~spins, turns]) * self.busy


def check_stall(stall: float) -> None:
    if not 0 <= checks.number("stall", stall) <= LONGEST_STALL:
        raise InvalidInput(f"stall must be between 0 and {LONGEST_STALL:g} s, not {stall:g}")


def _wrapped(angles: Floats) -> Floats:
    return (angles + np.pi) % (2 * np.pi) - np.pi
