"""What the real node refuses for its size, and what it lets go of."""

import numpy as np
import pytest
from live_planner import CODES, ROOM, request, robot
from nav_msgs.msg import OccupancyGrid, Path

from tfdp_ros import msg
from tfdp_ros.model import InvalidInput, Trajectory
from tfdp_ros.ros.from_messages import read_obstacles, read_occupancy, read_tasks
from tfdp_ros.ros.plan_publisher import PlanPublisher

AUDIT = """
import sys
sys.addaudithook(lambda event, given: event == "open" and print("opened", given[0], flush=True))
"""


def test_sizes_are_refused_before_the_content_is_looked_at():
    with pytest.raises(InvalidInput, match="there may be 20,000 robots, not 20,001"):
        read_tasks([None] * 20_001, "/tfdp")
    with pytest.raises(InvalidInput, match="there may be 100,000 obstacles, not 100,001"):
        read_obstacles(msg.ObstacleMap(circles=[msg.Circle()] * 100_001))
    with pytest.raises(InvalidInput, match="1,000,000 points in all, not 1,001,000"):
        read_obstacles(msg.ObstacleMap(polygons=[msg.Polygon(x=[0.0] * 1000)] * 1001))
    huge = OccupancyGrid()
    huge.info.width = huge.info.height = 40_000
    with pytest.raises(InvalidInput, match="100,000,000 cells, not 40000 x 40000"):
        read_occupancy(huge)


def test_an_arrival_that_no_stamp_can_hold_is_refused(shared_planner):
    snail = Trajectory("snail", np.array([0, 1e9]), np.array([[0, 0], [1e4, 0]]), np.zeros(2))
    with pytest.raises(InvalidInput, match=r"snail would arrive after 1e\+09 s"):
        PlanPublisher(shared_planner.node, False).publish(None, [snail], "map", 0.0)


def test_a_dropped_robot_gets_its_empty_path_and_then_loses_its_topic(planner):
    paths = planner.inbox(Path, "/tfdp/visitor/path")
    planner.path("visitor", planner.solve(robot("visitor", (1, 1), (2, 2))))
    planner.solve(robot("stays", (5, 5), None), forget_others=True)
    planner.wait(lambda: not planner.node.count_publishers("/tfdp/visitor/path"))
    assert paths[-1].poses == []
    assert [planner.node.count_publishers(f"/tfdp/{name}/path") for name in ("a", "stays")] == [
        1,
        1,
    ]
    assert planner.path("visitor", planner.solve(robot("visitor", (1, 1), (2, 2)))).poses


def test_no_request_makes_the_node_open_a_file(start_planner, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(AUDIT)
    wrapper = "sh", "-c", 'PYTHONPATH="$0:$PYTHONPATH" exec "$@"', str(tmp_path)
    planner = start_planner(wrapper=wrapper)
    earlier = planner.log
    assert "opened" in earlier

    target = str(tmp_path / "secret")
    planner.send_workspace(ROOM, frame=target)
    assert planner.call(robot(target, (1, 1), (2, 2))).status == CODES.INVALID_REQUEST
    assert planner.call(robot("a", (1, 1), (2, 2)), frame_id="a.yaml").status != CODES.SOLVED
    plan = planner.solve(robot("tmp/secret", (1, 1), (2, 2)), frame_id=target)
    planner.send("/tfdp/tasks", request(msg.TaskArray, robot("etc", (3, 3), (4, 4))))
    planner.next_plan(plan)
    opened = [line for line in planner.log[len(earlier) :].splitlines() if line[:6] == "opened"]
    assert [line for line in opened if not line.endswith((".py", ".pyc"))] == []  # its own code
