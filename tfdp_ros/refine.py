"""Spend the rest of the time limit on a better plan.

Each thread searches by itself: it makes a schedule, replans the groups that delay each other
most, and from time to time polishes what it has with a new noise draw. The best draft that passes
the certificate is kept.
"""

import itertools
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tfdp_ros.certify import certify
from tfdp_ros.model import Options
from tfdp_ros.polish import Draft, polish
from tfdp_ros.runtime.budget import Budget, OutOfTime
from tfdp_ros.runtime.jit import kernel
from tfdp_ros.search.crowd import crowd_guess, is_lattice_crowd
from tfdp_ros.search.guess import Guess
from tfdp_ros.search.refusal import NoPlan
from tfdp_ros.search.routes import find_routes
from tfdp_ros.search.schedule import CAREFUL, HASTY, Schedule
from tfdp_ros.search.staging import staged_guess
from tfdp_ros.search.terrain import spacings_for, terrain_for
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.geometry import Records, dot, norm
from tfdp_ros.world.tracks import Tracks

_MOST_THREADS = 8
_ROBOTS_AT_ONCE = 4_000  # in all threads, each of which has tables of its own
_POPS_PER_CALL = 2_000
_REPORT_EVERY = 0.05  # seconds
_MORE_STEPS = 6  # times those of the first plan
_LATTICES = 2  # the coarsest ones, which attempts take in turn
_STALE = 0.001  # the gain in a spell below which a schedule is given up for a new one


class _Figures(NamedTuple):
    arrivals: float  # summed, in seconds
    length: float  # summed
    jolts: float  # about the sum of the squared changes of velocity, over the squared top speed

    @property
    def cost(self) -> float:
        """1% sooner is worth as much as 2% shorter or a third less jolting."""
        jolts = self.jolts + 1e-3 * self.arrivals
        weighted = (1.0, self.arrivals), (0.5, self.length), (0.03, jolts)
        return sum(weight * math.log(max(value, 1e-300)) for weight, value in weighted)


def refine(
    asked: Fleet,
    fleet: Fleet,
    guess: Guess,
    first: Draft,
    options: Options,
    budget: Budget,
    report: Callable[[str, float], None],
) -> Draft:
    """A certified draft whose arrivals and length, each summed, are no worse than the first's."""
    refinery = _Refinery(asked, fleet, first, options, report)
    if refinery.first.length > 0 and len(fleet.movers):
        threads = max(1, min(budget.threads, _MOST_THREADS, _ROBOTS_AT_ONCE // len(fleet.bodies)))
        with suppress(OutOfTime):
            budget.together(refinery.work, threads, guess)
    return refinery.best


def rehearse_refining(fleet: Fleet, budget: Budget) -> None:
    """Call each kernel that only refining or a long search needs."""
    routes = find_routes(fleet, terrain_for(fleet, spacings_for(fleet)[0], budget), budget)
    schedule = Schedule(fleet, routes, 0, CAREFUL)
    schedule.plan(0, np.inf, budget)
    schedule.improve(1, iter([True, False]).__next__)
    schedule.tidy()
    _measure(fleet.prefixes, fleet.tasks)


class _Refinery:
    def __init__(
        self,
        asked: Fleet,
        fleet: Fleet,
        first: Draft,
        options: Options,
        report: Callable[[str, float], None],
    ) -> None:
        self._asked, self._fleet, self._report = asked, fleet, report
        steps = min(_MORE_STEPS * options.denoise_steps, max(options.denoise_steps, 500))
        self._options = replace(options, denoise_steps=steps)
        self.best, self.first = first, _Figures(*_measure(first.tracks, fleet.tasks))
        self._cost, self._lock = self.first.cost, threading.Lock()
        self._draws, self._spacings = itertools.count(2, 2), spacings_for(fleet)
        self._style = 0  # whether odd draws, which round their corners more, suit this problem
        self._polish_seconds, self._reported = 0.0, 0.0

    def work(self, thread: int, threads: int, budget: Budget, guess: Guess) -> None:
        """Runs until `budget` raises."""
        is_crowd = is_lattice_crowd(self._fleet, self._spacings[0])
        if thread == threads - 1:
            taut, rounded = (self._offer(guess, budget, style) for style in (0, 1))
            self._style = int(rounded < taut)
        for attempt in itertools.count(thread, threads):
            budget.check()
            self._tell(thread)
            seed = self._options.seed + 1 + attempt
            if is_crowd and (attempt + (threads == 1)) % 2:
                self._offer(crowd_guess(self._fleet, seed, budget, is_careful=True), budget)
            elif schedule := self._schedule(0 if is_crowd else attempt, seed, budget):
                self._improve(schedule, thread, budget)

    def _schedule(self, attempt: int, seed: int, budget: Budget) -> Schedule | None:
        fleet, levels = self._fleet, min(len(self._spacings), _LATTICES)
        for spacing in self._spacings[attempt % levels :]:
            terrain = terrain_for(fleet, spacing, budget)
            routes = find_routes(fleet, terrain, budget)
            if np.isfinite(routes.routes["length"]).all():
                greed = CAREFUL if len(fleet.movers) < 200 * budget.remaining + 30 else HASTY
                schedule = Schedule(fleet, routes, seed, greed, is_shuffled=attempt >= levels)
                if schedule.plan(4 * len(fleet.movers) + 10, np.inf, budget):
                    return schedule
                self._offer(staged_guess(fleet, terrain, schedule, seed, 4, budget), budget)
                break
        return None

    def _improve(self, schedule: Schedule, thread: int, budget: Budget) -> None:
        """In ever longer spells, until one gains nothing. The last leaves time to polish."""
        self._offer(schedule.guess(), budget)
        spell, gain = 2 * self._polish_seconds, 1.0
        while gain > _STALE:
            last = budget.remaining - 1.4 * self._polish_seconds
            pause = time.monotonic() + (last if last < 2 * spell else spell)

            def keep_going(pause: float = pause) -> bool:
                budget.check()
                self._tell(thread)
                return time.monotonic() < pause

            gain, spell = schedule.improve(_POPS_PER_CALL, keep_going), 1.5 * spell
            if gain > 0:
                self._offer(schedule.guess(), budget)

    def _offer(self, guess: Guess | None, budget: Budget, style: int | None = None) -> float:
        """Polish a guess, keep the result if it is the best, and return its cost."""
        began, draw = (
            time.monotonic(),
            next(self._draws) + (self._style if style is None else style),
        )
        try:
            draft = guess and polish(self._fleet, guess, self._options, draw, budget)
        except NoPlan:  # too long a plan
            draft = None
        if not draft:
            return math.inf
        figures, asked = _Figures(*_measure(draft.tracks, self._fleet.tasks)), self._asked
        self._polish_seconds = max(0.7 * self._polish_seconds, time.monotonic() - began)
        cost = figures.cost
        is_no_worse = (
            figures.arrivals <= self.first.arrivals and figures.length <= self.first.length
        )
        if is_no_worse and cost < self._cost:
            faults = certify(asked, draft.tracks, draft.headings, asked.tolerance, budget)
            with self._lock:
                if not faults and cost < self._cost:
                    self.best, self._cost = draft, cost
        return cost

    def _tell(self, thread: int) -> None:
        """Only the caller's own thread reports."""
        if thread == 0 and time.monotonic() > self._reported + _REPORT_EVERY:
            self._reported = time.monotonic()
            self._report("refining", 0.0)


@kernel
def _measure(tracks: Tracks, tasks: Records) -> tuple[float, float, float]:
    """The fields of `_Figures`. A jolt counts in the seconds that it takes to drive a radius."""
    arrivals = length = jolts = 0.0
    for robot in range(len(tasks)):
        task, velocity, arrival = tasks[robot], 0j, 0.0
        for sample in range(tracks.first[robot], tracks.first[robot + 1] - 1):
            step = tracks.points[sample + 1] - tracks.points[sample]
            earlier = velocity
            velocity = step * (1.0 / (tracks.times[sample + 1] - tracks.times[sample]))
            if sample > tracks.first[robot]:
                jolts += dot(velocity - earlier, velocity - earlier) * task.radius / task.speed**3
            length += norm(step)
            arrival = tracks.times[sample + 1] if step != 0 else arrival
        arrivals += arrival
    return arrivals, length, jolts
