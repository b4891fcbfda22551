"""What is released, and what happens when a robot fails or the plan changes."""

from dataclasses import replace

import numpy as np
import oracle
import pytest
from scenes import HALL, moving, robot, solved

from tfdp_ros import bench
from tfdp_ros.execution.dispatcher import Dispatcher
from tfdp_ros.execution.simulated_fleet import SimulatedFleet
from tfdp_ros.execution.stalls import describe_stalls
from tfdp_ros.model import InvalidInput, Problem, Workspace


class Floor:
    """A dispatcher and its robots. `errors` is added to the poses that the dispatcher gets."""

    def __init__(self, problem, trajectories=None, stall=0.0):
        self.problem = problem = replace(problem, margin=0.1)
        self.fleet = SimulatedFleet(problem.robots, [0.0] * len(problem.robots), stall, 0)
        self.dispatcher = Dispatcher(self.fleet.names, [each.radius for each in problem.robots])
        self.errors, self.sent, self.deaf = np.zeros((len(problem.robots), 3)), [], set()
        self.adopt(trajectories or solved(problem).trajectories)

    def adopt(self, trajectories):
        robots = self.problem.robots[: len(trajectories)]
        radii, speeds = zip(*((r.radius, r.max_speed) for r in robots), strict=True)
        self.dispatcher.adopt(trajectories, radii, speeds, 0.1)

    def run(self, seconds, releasing=True):
        for _ in range(round(seconds * 20)):
            poses = self.fleet.poses + self.errors
            for each in self.dispatcher.step(poses, self.fleet.time, releasing):
                self.sent.append((each, self.fleet.positions[each.robot]))
                if each.robot not in self.deaf:
                    self.fleet.follow(*each)
            self.fleet.step()

    def replan(self, **goals):
        while (promises := self.dispatcher.promise(self.fleet.time)) is None:
            self.run(0.05, releasing=False)
        robots = [
            replace(each, start=(end.real, end.imag), goal=goals.get(each.name, each.goal))
            for each in self.problem.robots
            for end in promises[each.name].points[-1:]
        ]
        self.problem = replace(self.problem, robots=robots)
        trajectories = solved(self.problem).trajectories
        self.run(0.15, releasing=False)
        self.dispatcher.check_joins(trajectories)
        self.adopt(trajectories)

    @property
    def stalls(self):
        return describe_stalls(self.dispatcher, self.fleet.time - 3)

    @property
    def faults(self):
        return oracle.run_faults(self.problem, self.fleet.trajectories())


@pytest.fixture
def crossing():
    """`a` passes the middle first, and `b` waits for it. `c` has nothing to do with them."""
    paths = (
        moving("a", [0, 8], (1, 5), (9, 5)),
        moving("b", [0, 5, 11], (5, 2), (5, 2), (5, 8)),
        moving("c", [0, 8], (1, 9.5), (9, 9.5)),
    )
    robots = [robot(p.name, tuple(p.positions[0]), tuple(p.positions[-1])) for p in paths]
    return Floor(Problem(HALL, robots), paths)


def test_stretches_are_dense_trimmed_to_the_robot_and_short():
    problem = Problem(Workspace((0, 0, 52, 2)), [robot("a", (1, 1), (51, 1))])
    floor = Floor(problem, [moving("a", np.linspace(0, 50, 64), *np.linspace((1, 1), (51, 1), 64))])
    floor.run(55)
    assert floor.faults == []
    for release, position in floor.sent:
        assert abs(np.diff(release.points)) == pytest.approx(0.045, abs=0.0051)
        assert -0.05 < position.real - release.points[0].real < 0.25
        assert abs(release.points[-1] - position) < 2.1


@pytest.mark.parametrize("depth", [0.12, 1.0])
def test_stepping_aside_and_back_comes_as_two_legs(depth):
    aside = moving("a", [0, 1, 2], (5, 5), (5, 5 + depth), (5, 5))
    floor = Floor(Problem(HALL, [robot("a", (5, 5), (5, 5))]), [aside])
    floor.run(12)
    directions = [set(np.sign(np.diff(each.points.imag))) for each, _ in floor.sent]
    assert directions[0] == {1}
    assert all(len(each) == 1 for each in directions)
    assert floor.fleet.trajectories()[0].positions[:, 1].max() > 5 + depth - 0.06
    assert floor.faults == []


@pytest.mark.parametrize(
    ("error", "cause"), [(np.nan, "a has no usable pose"), (0.3, "m off its path")]
)
def test_a_robot_that_fails_is_stopped_and_holds_up_only_who_needs_it(crossing, error, cause):
    crossing.run(1)
    crossing.errors[0, :2] = 0 * error, error
    crossing.run(12)
    assert crossing.fleet.positions[0].real < 2.3
    assert crossing.fleet.positions[1].imag < 4.4
    assert abs(crossing.fleet.positions[2] - (9 + 9.5j)) < 0.1
    assert cause in crossing.stalls[0]
    assert crossing.stalls[1:] == ["b waits for a"]
    crossing.errors[:] = 0
    crossing.run(15)
    assert (crossing.faults, crossing.stalls) == ([], [])


def test_a_robot_that_drops_its_path_is_reported_and_asked_again(crossing):
    crossing.deaf = {0}
    crossing.run(10)
    assert crossing.stalls == ["a does not follow its path", "b waits for a"]
    crossing.deaf = set()
    crossing.run(17)
    assert crossing.faults == []


def test_a_robot_that_has_waited_is_not_blamed_as_it_sets_off(crossing):
    crossing.deaf = {0}
    crossing.run(10)
    crossing.deaf = set()
    for _ in range(300):
        crossing.run(0.05)
        assert "b does not follow its path" not in crossing.stalls
    assert crossing.faults == []


def test_a_swerve_that_mends_itself_is_not_reported(crossing):
    crossing.run(1)
    crossing.errors[0, 1] = 0.15
    crossing.run(0.3)
    crossing.errors[:] = 0
    crossing.run(0.4)
    assert (crossing.fleet.busy[0], crossing.stalls) == (False, [])


def test_a_drifting_robot_is_stopped_within_its_margin(crossing):
    for _ in range(100):  # its controller sees no error, and the dispatcher 4 cm more each second
        crossing.errors[0, 1] += 0.002
        crossing.run(0.05)
        if not crossing.fleet.busy[0]:
            break
    assert 0.04 < crossing.errors[0, 1] < 0.09


def test_nobody_drives_into_a_robot_that_is_off_its_path(crossing):
    crossing.deaf = {2}
    crossing.fleet.positions[2] = 2.9 + 5.2j  # on what is about to be released to `a`
    crossing.run(10)
    assert abs(crossing.fleet.positions[0] - crossing.fleet.positions[2]) > 0.55
    assert "a waits for c, which stands in its way" in crossing.stalls
    crossing.deaf = set()
    crossing.replan()
    crossing.run(25)
    assert (crossing.dispatcher.has_arrived, crossing.stalls) == (True, [])


def test_a_robot_that_was_silent_while_its_way_closed_needs_a_new_plan(crossing):
    crossing.run(1)
    crossing.errors[0] = np.nan
    crossing.run(1)
    crossing.dispatcher.halt(["a"])
    crossing.replan()
    assert not crossing.dispatcher.needs_plan
    place, crossing.errors[0] = crossing.fleet.positions[0], 0
    crossing.run(3)
    assert crossing.fleet.positions[0] == place
    assert crossing.dispatcher.needs_plan
    assert crossing.stalls[0] == "a needs a new plan, since its way is blocked"
    crossing.replan()
    crossing.run(20)
    assert (crossing.faults, crossing.dispatcher.needs_plan) == ([], False)


def test_a_silent_robot_does_not_wake_into_one_that_has_strayed_into_its_way(crossing):
    crossing.run(1)
    crossing.errors[0] = np.nan
    crossing.run(1)
    crossing.fleet.positions[2] = crossing.fleet.positions[0] + 0.7
    crossing.fleet.busy[2] = False
    crossing.run(2)
    crossing.replan()
    crossing.errors[0] = 0
    for _ in range(60):
        crossing.run(0.05)
        assert abs(crossing.fleet.positions[0] - crossing.fleet.positions[2]) > 0.5


def test_a_silent_robot_that_a_plan_drops_is_no_longer_in_the_way(crossing):
    crossing.deaf, crossing.fleet.positions[2] = {2}, 4 + 5j
    crossing.run(3)
    crossing.errors[2] = np.nan  # it has been carried off
    crossing.run(1)
    crossing.dispatcher.promise(crossing.fleet.time)
    start = crossing.dispatcher.routes[0].at(crossing.dispatcher.released[0])
    crossing.adopt([moving("a", [0, 8], (start.real, start.imag), (9, 5))])
    crossing.run(10)
    assert abs(crossing.fleet.positions[0] - (9 + 5j)) < 0.1
    assert "c" not in crossing.dispatcher.promise(crossing.fleet.time)


def test_a_robot_that_brakes_slowly_is_planned_from_where_it_comes_to_rest():
    floor = Floor(Problem(HALL, [robot("a", (1, 5), (9, 5), max_accel=0.4)]))
    floor.run(4)
    floor.dispatcher.halt(["a"])
    floor.replan()
    floor.run(3, releasing=False)
    assert abs(floor.dispatcher.routes[0].points[0] - floor.fleet.positions[0]) < 0.05


def test_shuffling_on_the_spot_is_not_taken_for_straying():
    shuffle = [(3, 5.015), (3, 4.985)] * 10
    path = moving("a", range(23), (1, 5), (3, 5), *shuffle, (6, 5))
    floor = Floor(Problem(HALL, [robot("a", (1, 5), (6, 5))]), [path])
    floor.run(15)
    assert all(len(each.points) for each, _ in floor.sent)
    assert floor.faults == []


def test_with_no_releases_robots_finish_their_stretch_and_stop(crossing):
    crossing.run(1)
    ends = crossing.dispatcher.released.copy()
    crossing.run(10, releasing=False)
    assert crossing.dispatcher.progress.tolist() == ends.tolist()
    assert crossing.fleet.positions[0].real == pytest.approx(1 + ends[0], abs=0.06)


def test_a_plan_that_does_not_join_on_is_refused(crossing):
    crossing.run(1)
    old = solved(crossing.problem).trajectories
    with pytest.raises(InvalidInput, match="without knowing where a is"):
        crossing.dispatcher.check_joins(old)
    crossing.dispatcher.promise(crossing.fleet.time)
    with pytest.raises(InvalidInput, match="does not join on to the stretch of a"):
        crossing.dispatcher.check_joins(old)
    with pytest.raises(InvalidInput, match="moves z, which is not among"):
        crossing.dispatcher.check_joins([moving("z", [0, 1], (0, 0), (1, 0))])


def test_the_others_do_not_slow_down_for_a_new_goal(crossing):
    crossing.run(2)
    crossing.replan(a=(1, 1))
    crossing.run(15)
    assert crossing.faults == []
    places = crossing.fleet.trajectories()[2].positions_at(np.arange(1.0, 7.0, 0.5))
    assert np.diff(places[:, 0]).min() > 0.45


@pytest.mark.parametrize("seed", range(3))
def test_goals_that_change_all_the_time_cause_no_contact_and_no_deadlock(seed):
    floor, random = Floor(bench.room_floor(seed, 12), stall=5.0), np.random.default_rng(seed)
    for _ in range(30):
        floor.run(random.uniform(0.05, 2))
        one, two = (floor.problem.robots[at] for at in random.choice(12, 2, replace=False))
        floor.replan(**{one.name: two.goal, two.name: one.goal})
    for _ in range(40):
        floor.run(0 if floor.dispatcher.has_arrived else 10)
    floor.run(5)
    assert floor.faults == []
