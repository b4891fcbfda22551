"""Occupancy grids, costmaps, updates and keep-out masks, sent to the real node."""

import math
from array import array
from dataclasses import replace

import numpy as np
import pytest
from live_planner import CODES, LivePlanner, ends, faults, robot
from map_msgs.msg import OccupancyGridUpdate
from nav_msgs.msg import OccupancyGrid

from tfdp_ros.formats.occupancy import Occupancy
from tfdp_ros.model import Box, Workspace
from tfdp_ros.ros import qos
from tfdp_ros.ros.to_messages import grid_message

A = robot("a", (1, 2), (5, 2), radius=0.22, max_speed=0.01)
WALL, DOOR = np.s_[:, 58:62], np.s_[34:46, 58:62]  # across the floor at x = 3; 0.6 m of it


def floor(*paints, origin=(0, 0, 0)):
    """6 x 4 m in cells of 0.05 m, painted with (cells, value) in turn."""
    cells = np.zeros((80, 120), np.int8)
    for where, value in paints:
        cells[where] = value
    return Occupancy(cells, 0.05, origin)


def update(x, y, width, height, value, frame="map", second=0):
    data = array("b", [value] * (width * height))
    message = OccupancyGridUpdate(x=x, y=y, width=width, height=height, data=data)
    message.header.frame_id, message.header.stamp.sec = frame, second
    return message


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    live = LivePlanner(tmp_path_factory.mktemp("mapped") / "log")
    yield live
    live.close()


@pytest.fixture
def planner(mapped):
    mapped.configure(occupied_threshold=65, allow_unknown=False)
    mapped.send("/keepout_filter_mask", grid_message(floor(), "map"))
    show(mapped, floor())
    mapped.solve(robot("a", A.start, None), forget_others=True)
    return mapped


def resumed(plan):
    """A, from wherever it was when it was planned again."""
    return replace(A, start=ends(plan)["a"][0])


def show(planner, occupancy):
    planner.send("/map", grid_message(occupancy, "map"))


@pytest.mark.parametrize("value", [1, 70, 99, 100, -1])
def test_a_wall_blocks_whatever_its_value(planner, value):
    show(planner, floor((WALL, value)))
    assert planner.call(A).status == CODES.UNREACHABLE


def test_unknown_cells_open_and_close_with_the_parameter(planner):
    show(planner, floor((WALL, -1)))
    planner.configure(allow_unknown=True)
    plan = planner.solve(A)
    planner.configure(allow_unknown=False)
    assert planner.next_plan(plan).trajectories == []


def test_a_turned_origin_puts_obstacles_where_rviz_draws_them(start_planner):
    planner = start_planner()
    show(planner, floor((np.s_[0:50, 40:50], 100), origin=(-3, 2, math.pi / 2)))
    driver = robot("a", (-4, 3), (-4, 7), radius=0.22)
    as_drawn = Workspace((-7, 2, -3, 8), obstacles=(Box((-4.25, 4.25), (2.5, 0.5)),))
    assert faults(as_drawn, planner.solve(driver), driver) == []
    assert "origin is turned: this node honours that, and Nav2 does not" in planner.log


def test_a_costmap_is_not_inflated_twice_and_brings_its_stored_update(start_planner):
    topic = "/global_costmap/costmap"
    planner = start_planner(remap=[f"map:={topic}"], ready=False)
    costmap = floor((np.s_[:, 54:66], 99), (WALL, 100), (DOOR, 99), (np.s_[38:42, 54:66], 90))
    pillar = np.s_[30:50, 80:84]
    for kind, name, message in (
        (OccupancyGridUpdate, f"{topic}_updates", update(80, 30, 4, 20, 100)),
        (OccupancyGrid, topic, grid_message(costmap, "map")),
    ):
        qos.latched_publisher(planner.node, kind, name).publish(message)
    planner.wait(lambda: "looks like a costmap" in planner.log and planner.state == "ready", 600)
    assert planner.call(A).status == CODES.UNREACHABLE

    planner.configure(occupied_threshold=100)
    solid = Workspace(grid=floor((WALL, 100), (DOOR, 0), (pillar, 100)).grid())
    planner.solve(A)
    planner.wait(
        lambda: (plan := planner.plans[-1]).trajectories and not faults(solid, plan, resumed(plan))
    )


def test_an_update_closes_a_door_and_another_opens_it(planner):
    show(planner, floor((WALL, 100), (DOOR, 0)))
    standing = planner.solve(A)
    for message, reason in (
        (update(119, 0, 2, 1, 100), "2 x 1 cells at (119, 0) does not fit the map of 120 x 80"),
        (update(58, -1, 4, 80, 100), "at (58, -1) does not fit"),
        (update(58, 34, 4, 12, 100, "odom"), "the update of the map is in frame 'odom'"),
        (OccupancyGridUpdate(width=2**31, height=2**31), "cells came with 0 values"),
    ):
        planner.send("/map_updates", message)
        planner.says(reason)
        assert "the previous map is still in use" in planner.state
    assert planner.plans[-1] == standing

    planner.send("/map_updates", update(58, 34, 4, 12, 100))
    withdrawal = planner.next_plan(standing)
    assert withdrawal.trajectories == []
    planner.send("/map_updates", update(58, 60, 4, 12, 0))
    plan = planner.next_plan(withdrawal)
    moved = Workspace(grid=floor((WALL, 100), (np.s_[60:72, 58:62], 0)).grid())
    assert faults(moved, plan, resumed(plan)) == []


def test_an_update_before_any_map_or_older_than_it_is_refused(start_planner):
    planner = start_planner()
    planner.send("/map_updates", update(58, 0, 4, 80, 100))
    planner.says("an update of the map came before any map")
    message = grid_message(floor(), "map")
    message.header.stamp.sec = 20
    planner.send("/map", message)
    stored = qos.latched_publisher(planner.node, OccupancyGridUpdate, "/map_updates")
    stored.publish(update(58, 0, 4, 80, 100, second=10))
    planner.says("older than the map")
    assert planner.call(A).status == CODES.SOLVED


def test_the_whole_disc_stays_out_of_a_mask_with_another_resolution_and_origin(planner):
    standing = planner.solve(A)
    values = np.array([[-1, 100, 100, 50], [0, 100, 100, 99]], np.int8)
    mask = Occupancy(values, 0.33, (2.013, 2.107, 0))
    planner.send("/keepout_filter_mask", grid_message(mask, "map"))
    planner.wait(lambda: planner.plans[-1].id > standing.id + 1)  # withdrawn, and planned again
    zone = Workspace((0, 0, 6, 4), obstacles=(Box((2.673, 2.437), (0.66, 0.66)),))
    assert faults(zone, planner.solve(A), A) == []
    assert planner.call(robot("a", A.start, (3.3, 2.4), radius=0.22)).status == CODES.SOLVED


def test_a_map_of_another_resolution_replaces_the_plan_and_its_repeats_do_nothing(planner):
    coarse = np.zeros((20, 30), np.int8)
    coarse[:15, 15] = 100
    walled = Occupancy(coarse, 0.2, (0, 0, 0))
    standing = planner.solve(A)
    show(planner, walled)
    plan = planner.wait(lambda: planner.plans[-1].id == standing.id + 2 and planner.plans[-1])
    assert faults(Workspace(grid=walled.grid()), plan, resumed(plan)) == []
    changes = planner.counted("map changes")
    coarse[0, 0] = 30  # a new shade blocks nothing new
    for _ in range(2):
        show(planner, walled)
    assert (planner.solve().id, planner.counted("map changes")) == (plan.id + 1, changes)
