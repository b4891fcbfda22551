"""The three processes of a driven fleet, over DDS."""

import math
from dataclasses import replace

import numpy as np
import pytest
from live_fleet import LiveFleet, close_an_aisle, since
from live_planner import robot
from nav_msgs.msg import Path

from tfdp_ros.model import Box, Problem, Workspace
from tfdp_ros.ros import qos

pytest.importorskip("nav2_msgs")

# Two lanes that meet at both ends, and four robots that swap ends.
LANES = Workspace((0, 0, 9, 5), obstacles=(Box((4.5, 2.5), (3, 1)),))
ENDS = [(0.7, 1), (8.3, 1), (0.7, 4), (8.3, 4)]
ROBOTS = [robot(f"r{at}", end, ENDS[at ^ 1], 0.22, 1.0) for at, end in enumerate(ENDS)]


@pytest.fixture
def fleet(tmp_path):
    live = LiveFleet(tmp_path, Problem(LANES, ROBOTS))
    yield live
    live.close()


def test_new_goals_and_a_closed_aisle_are_taken_on_the_move(fleet):
    released = fleet.inbox(Path, "/tfdp/r0/released", qos.QUEUED)
    fleet.solve(*ROBOTS)
    closed, poses = close_an_aisle(fleet, [Box((4.5, 1), (0.3, 2))])
    for name, goal in (("r2", (7, 2.5)), ("r1", (2, 2.5)), ("r2", (7.5, 4.3))):
        fleet.spin(0.5)
        assert fleet.send_goal(name, goal).message == ""
    fleet.wait_for_arrival(90)
    driven = fleet.finish()
    assert fleet.faults(driven) + fleet.faults(since(driven, poses), closed) == []
    assert "withdrew the plan" in fleet.log

    poses = [each for path in released for each in path.poses]
    assert {(each.header.stamp.sec, each.header.stamp.nanosec) for each in poses} == {(0, 0)}
    for path in released:
        points = np.array([complex(at.pose.position.x, at.pose.position.y) for at in path.poses])
        assert abs(np.diff(points)).max(initial=0) <= 0.0501


def test_a_robot_whose_goal_is_shut_off_waits_for_it_and_the_rest_go_on(fleet):
    fleet.solve(*ROBOTS)
    fleet.wait(lambda: fleet.poses["r0"][0] > 1.5)  # or it would wait on the goal of r1
    fleet.send_workspace(replace(LANES, obstacles=(*LANES.obstacles, Box((4.5, 4.9), (1, 0.1)))))
    assert not fleet.send_goal("r0", (7, 0.5)).status
    fleet.send_workspace(replace(LANES, obstacles=(*LANES.obstacles, Box((7, 0.2), (0.4, 0.4)))))
    fleet.wait(lambda: "so it waits" in fleet.log)
    fleet.wait(lambda: fleet.report() == "all have arrived" and fleet.poses["r1"][0] < 1, 90)
    assert not fleet.all_there()
    fleet.send_workspace(LANES)
    fleet.wait_for_arrival(90)
    assert fleet.faults(fleet.finish()) == []


@pytest.mark.parametrize("victim", ["process", "executor"])
def test_the_fleet_stops_when_the_planner_or_the_executor_is_killed(fleet, victim):
    fleet.solve(*ROBOTS)
    fleet.wait(lambda: fleet.poses["r0"][0] > 1.5)
    getattr(fleet, victim).kill()
    fleet.wait_for_standstill()
    assert not fleet.all_there()
    if victim == "process":
        assert "the planner is silent" in fleet.report()
    else:  # a new one does not take up the old plan, but has it made again
        fleet.start_executor()
        fleet.wait_for_arrival(90)
    assert fleet.faults(fleet.finish(), arrived=math.inf) == []
