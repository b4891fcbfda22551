"""The parameters of the real node: described, checked, and changed while it runs."""

from pathlib import Path

import pytest
import yaml
from ament_index_python.packages import get_package_share_path
from live_planner import CODES, ends, robot
from rcl_interfaces.srv import DescribeParameters

from tfdp_ros.ros.settings import SETTINGS


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("margin", -1.0, "margin"),
        ("margin", "wide", "margin must be a number"),
        ("radius", float("nan"), "radius"),
        ("seed", -1, "seed"),
        ("device", "gpu", "device must be one of"),
        ("raduis", 0.3, "undeclared parameter"),
        ("frame_id", "world", "frame_id"),
        ("robots", ["a", "2nd"], "ROS cannot use the robot name '2nd'"),
        ("robots", None, "robots must be a list of names"),
        ("pose_source", "gps", "pose_source must be one of"),
        ("pose_topic", "/odom", "pose_topic needs {robot}"),
        ("pose_topic", "/{robot}/my pose", "ROS cannot use pose_topic"),
    ],
)
def test_a_bad_change_is_refused_with_the_reason(shared_planner, name, value, reason):
    outcome = shared_planner.set_parameter(name, value)
    assert (outcome.successful, reason in outcome.reason) == (False, True), outcome


def test_every_parameter_is_described_and_every_number_has_a_range(shared_planner):
    client = shared_planner.node.create_client(DescribeParameters, "/tfdp/describe_parameters")
    shared_planner.wait(client.service_is_ready)
    call = client.call_async(DescribeParameters.Request(names=list(SETTINGS)))
    for name, each in zip(SETTINGS, shared_planner.result(call).descriptors, strict=True):
        assert each.description
        assert each.read_only == (name in ("frame_id", "trajectories"))
        if type(SETTINGS[name].default) in (int, float):
            assert each.floating_point_range or each.integer_range


def test_a_robot_joins_and_leaves_while_the_node_runs(planner):
    before = planner.plans[-1]
    planner.configure(robots=["a", "b", "c", "joiner"], **{"joiner.radius": 0.6})
    try:
        planner.send_poses({"joiner/start": (2, 2), "joiner/goal": (8, 2)})
        assert ends(planner.next_plan(before))["joiner"] == ((2, 2), (8, 2))
        assert planner.call(robot("near", (8, 2.8), None)).status == CODES.GOAL_BLOCKED
    finally:
        planner.configure(robots=["a", "b", "c"])
    planner.wait(lambda: not planner.node.count_subscribers("/tfdp/joiner/goal"))


def test_the_diagnostics_list_the_last_plans(planner):
    planner.call(robot("a", (1, 1), (11, 1)))
    planner.says("goal_blocked")
    values = {each.key: each.value for each in planner.diagnostics[-1].status[0].values}
    statuses = [each.split()[0] for each in values["recent plans"].split(", ")]
    assert statuses[:2] == ["goal_blocked", "solved"]
    assert values["last message"].startswith("goal of a")


def test_the_shipped_parameters_are_the_defaults_and_the_manual_has_them_all():
    text = (get_package_share_path("tfdp_ros") / "config" / "planner.yaml").read_text("utf-8")
    shipped = yaml.safe_load(text)["/**"]["ros__parameters"]
    assert shipped == {name: SETTINGS[name].default for name in shipped}
    manual = (Path(__file__).parents[2] / "docs" / "ros.md").read_text("utf-8")
    assert [name for name in SETTINGS if f"`{name}`" not in manual] == []
