"""Maps, poses, goals and tasks sent to the real node, and what it shows of them."""

import numpy as np
import yaml
from live_planner import CODES, HOPELESS, LANE, ROOM, ends, faults, request, robot
from nav_msgs.msg import OccupancyGrid
from rclpy.serialization import serialize_message
from visualization_msgs.msg import Marker, MarkerArray

from tfdp_ros import msg
from tfdp_ros.model import Box, Circle, Grid, Workspace
from tfdp_ros.ros import qos
from tfdp_ros.ros.rviz_config import rviz_config
from tfdp_ros.ros.to_messages import grid_message

A = robot("a", (1, 5), (9, 5), max_speed=0.05)


def floor(*blocks):
    """10 x 8 m, with blocks given as (xmin, ymin, xmax, ymax) in cells of 0.1 m."""
    blocked = np.zeros((80, 100), bool)
    for xmin, ymin, xmax, ymax in blocks:
        blocked[ymin:ymax, xmin:xmax] = True
    return Grid(blocked, 0.1)


def test_a_burst_of_goals_makes_one_plan_and_a_robot_with_no_goal_is_parked(planner):
    before = planner.plans[-1]
    assert planner.set_parameter("goal_window", 0.5).successful
    try:
        starts = {"a/start": (1, 5), "b/start": (9, 5), "c/start": (5, 5)}
        planner.send_poses({"a/goal": (9, 5, 1.0), "b/goal": (1, 5, -1.0), **starts})
        plan = planner.next_plan(before)
    finally:
        planner.set_parameter("goal_window", 0.1)
    robots = {
        "a": robot("a", (1, 5, 0), (9, 5, 1.0), radius=0.22),
        "b": robot("b", (9, 5, 0), (1, 5, -1.0), radius=0.4, max_speed=2.0),
        "c": robot("c", (5, 5, 0), None, radius=0.22),
        "idle": robot("idle", (9.5, 9.5), None),
    }
    assert ends(plan).keys() == robots.keys()
    assert faults(ROOM, plan, *map(robots.get, ends(plan))) == []
    assert planner.solve().id == before.id + 2


def test_a_goal_waits_for_a_pose_and_a_pose_alone_plans_nothing(planner):
    before = planner.plans[-1]
    planner.send_poses({"a/goal": (8, 8)})
    planner.wait(lambda: "the goal of a waits for /tfdp/a/start" in planner.state)
    planner.send_poses({"a/start": (1, 1)})
    plan = planner.next_plan(before)
    assert ends(plan)["a"] == ((1, 1), (8, 8))

    planner.send_poses({"a/start": (3, 1)})
    planner.spin(0.3)
    again = planner.solve()
    assert (again.id, ends(again)["a"]) == (plan.id + 1, ((3, 1), (8, 8)))


def test_a_pose_in_another_frame_is_refused_naming_both(planner):
    before = planner.solve(A)
    planner.send_poses({"a/goal": (2, 2)}, frame="odom")
    reason = "goal of a is in frame 'odom', but the planner works in frame 'map'"
    planner.wait(lambda: reason in planner.state)
    assert ends(planner.solve())["a"][1] == (9, 5)
    planner.send_poses({"a/goal": (3, 3)}, frame="")
    planner.wait(lambda: planner.plans[-1].id == before.id + 2 and reason not in planner.state)
    assert ends(planner.plans[-1])["a"][1] == (3, 3)


def test_bytes_that_are_no_text_or_no_message_do_not_end_the_node(planner):
    garbled = serialize_message(request(msg.TaskArray, robot("QQQQ", (1, 1), (2, 2))))
    for content in (garbled.replace(b"QQQQ", b"\xff" * 4), garbled[:40]):
        planner.publisher(msg.TaskArray, "/tfdp/tasks").publish(content)
    planner.says("garbled")
    assert ends(planner.solve(A)).keys() == {"a", "idle"}


def test_newer_tasks_replace_a_running_topic_solve(planner):
    planner.send_workspace(LANE)
    before = planner.plans[-1]
    assert planner.set_parameter("time_limit", 600).successful
    try:
        planner.send("/tfdp/tasks", request(msg.TaskArray, *HOPELESS))
        planner.wait(lambda: planner.state.startswith("planning"))
        planner.send("/tfdp/tasks", request(msg.TaskArray, A, forget_others=True))
        assert ends(planner.next_plan(before)) == {"a": ((1, 5), (9, 5))}
    finally:
        planner.set_parameter("time_limit", 10.0)


def test_a_map_that_breaks_the_plan_withdraws_it_until_there_is_a_way_again(planner):
    standing = planner.solve(A, forget_others=True)
    planner.send_workspace(Workspace(ROOM.bounds, obstacles=(Circle((5, 1), 0.5),)))
    assert planner.plans[-1] == standing

    planner.send_workspace(Workspace(ROOM.bounds, obstacles=(Box((5, 5), (1, 10)),)))
    withdrawal = planner.next_plan(standing)
    assert (withdrawal.id, withdrawal.trajectories) == (standing.id + 1, [])
    assert planner.path("a", withdrawal).poses == []
    planner.wait(lambda: "withdrew" in planner.state and "unreachable" in planner.state)

    door = Workspace(ROOM.bounds, obstacles=(Box((5, 4), (1, 8)),))
    planner.send_workspace(door)
    plan = planner.next_plan(withdrawal)
    assert faults(door, plan, robot("a", ends(plan)["a"][0], (9, 5), max_speed=0.05)) == []


def test_a_broken_plan_is_withdrawn_in_the_middle_of_another_solve(planner):
    planner.send_workspace(LANE)
    standing = planner.solve(A, forget_others=True)
    call = planner.call_async(*HOPELESS, time_limit=3.0)
    planner.wait(lambda: planner.state.startswith("planning"))
    planner.send_workspace(Workspace(LANE.bounds, None, (*LANE.obstacles, Circle((5, 5), 1))))
    planner.wait(lambda: any(each.id > standing.id for each in planner.plans))
    assert (planner.plans[-1].trajectories, call.done()) == ([], False)
    assert planner.result(call).status == CODES.TIMEOUT
    planner.wait(lambda: planner.plans[-1].trajectories)


def test_markers_show_the_scene_and_robots_that_move_where_rviz_listens(planner):
    config = yaml.safe_load(rviz_config(None))["Visualization Manager"]
    topics = {each["Name"]: each["Topic"]["Value"] for each in config["Displays"]}
    planner.send_workspace(Workspace(ROOM.bounds, obstacles=(Circle((5, 1), 0.5),)))
    planner.solve(robot("a", (1, 5), (9, 5), radius=0.3, max_speed=4.0), forget_others=True)
    frames = planner.inbox(MarkerArray, topics["Fleet"])

    def positions():
        discs = [each for frame in frames for each in frame.markers if each.ns == "robots"]
        return [each.points[0].x for each in discs if each.scale.x == 0.6]

    planner.wait(lambda: 9.0 in positions())
    assert positions() == sorted(positions())
    assert len(set(positions())) >= 3
    clear, *last = frames[-1].markers
    assert clear.action == Marker.DELETEALL
    assert {each.ns for each in last} == {
        "bounds",
        "obstacles",
        "paths",
        "goals",
        "robots",
        "names",
    }
    assert len({(each.ns, each.id) for each in frames[-1].markers}) == len(last) + 1
    assert {each.header.frame_id for each in last} == {config["Global Options"]["Fixed Frame"]}
    listeners = planner.node.get_subscriptions_info_by_topic(topics["Map"])
    assert {each.topic_type for each in listeners} == {"nav_msgs/msg/OccupancyGrid"}


def test_a_latched_map_from_before_the_start_is_used_and_names_the_frame(start_planner):
    planner = start_planner(ready=False)
    grid = floor((45, 0, 55, 60))
    message = grid_message(grid, "world")
    message.data[:] = type(message.data)("b", [-1 if cell else 0 for cell in message.data])
    qos.latched_publisher(planner.node, OccupancyGrid, "/map").publish(message)
    planner.wait(lambda: planner.state == "ready" and planner.service.service_is_ready(), 600)

    plan = planner.solve(A)
    assert plan.header.frame_id == "world"
    assert faults(Workspace(grid=grid), plan, A) == []  # round the unknown cells
    planner.send_workspace(ROOM, frame="map")
    planner.wait(lambda: "frame 'map', but the planner works in frame 'world'" in planner.state)


def test_volatile_maps_repeated_and_malformed(start_planner):
    planner = start_planner("robots:=[a]", "max_speed:=0.05", "map_wait:=0")
    answer = planner.call(A)
    assert (answer.status, "/map" in answer.message) == (CODES.NO_MAP, True)
    planner.send_poses({"a/start": (1, 5), "a/goal": (9, 5)})
    planner.spin(0.2)
    good = grid_message(floor((45, 0, 55, 60)), "map")
    planner.send("/map", good)
    standing = planner.wait(lambda: planner.plans and planner.plans[-1])

    short, coarse, empty = (grid_message(floor(), "map") for _ in range(3))
    short.data.pop()
    coarse.info.resolution = float("nan")
    empty.info.width = 0
    for message, reason in (
        (short, "100 x 80 cells came with 7999 values"),
        (coarse, "resolution of the map must be finite"),
        (empty, "at least one cell"),
        (grid_message(floor(), "odom"), "the map is in frame 'odom'"),
    ):
        planner.send("/map", message)
        planner.wait(lambda reason=reason: reason in planner.state)
        assert "the previous map is still in use" in planner.state
    for second in range(3):
        good.header.stamp.sec = second
        planner.send("/map", good)
    assert planner.counted("requests solved") == 1
    assert (planner.state, planner.plans) == ("ready", [standing])
