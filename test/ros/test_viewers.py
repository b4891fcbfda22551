"""What RViz's tools send, and what RViz and the robots that track time get."""

import yaml
from geometry_msgs.msg import Point, PointStamped, PoseStamped, PoseWithCovarianceStamped
from live_planner import ROOM, ends, robot
from trajectory_msgs.msg import MultiDOFJointTrajectory
from visualization_msgs.msg import MarkerArray

from tfdp_ros.model import Circle, Workspace
from tfdp_ros.ros.rviz_config import rviz_config
from tfdp_ros.ros.to_messages import pose_message

TOOLS = {
    each["Class"].rpartition("/")[2]: each.get("Topic", {}).get("Value")
    for each in yaml.safe_load(rviz_config(None))["Visualization Manager"]["Tools"]
}


def test_a_map_and_three_tools_are_enough_to_plan(start_planner):
    planner = start_planner("max_speed:=50")
    frames = planner.inbox(MarkerArray, "/tfdp/markers")
    planner.send_workspace(Workspace(ROOM.bounds, obstacles=(Circle((5, 5), 1),)))

    def drawn(group):
        return [each for frame in frames[-1:] for each in frame.markers if each.ns == group]

    def colors():
        (discs,) = drawn("robots")
        return {label.text: at for label, at in zip(drawn("names"), discs.colors, strict=True)}

    def send_goal(x, y):
        planner.send(TOOLS["SetGoal"], PoseStamped(pose=pose_message(x, y)))

    send_goal(3, 3)
    assert "add a robot" in planner.wait(lambda: drawn("failure"))[-1].text
    for count, x in enumerate((1, 9), start=1):
        click = PoseWithCovarianceStamped()
        click.pose.pose = pose_message(x, 5)
        planner.send(TOOLS["SetInitialPose"], click)
        planner.wait(lambda count=count: len(drawn("names")) == count)
    before = colors()
    planner.send(TOOLS["PublishPoint"], PointStamped(point=Point(x=1.2, y=5.1)))
    planner.wait(lambda: drawn("picked") and drawn("picked")[0].points[0].x < 2)
    send_goal(8, 8)
    planner.wait(lambda: ends(planner.plans[-1])["robot_0"] == ((1, 5), (8, 8)))

    send_goal(5, 5.5)
    ring, text = planner.wait(lambda: drawn("failure"))
    assert "goal of robot_0 at (5.00, 5.50) is 0.72 m too close" in text.text.replace("\n", " ")
    assert all(abs(each.x - 5) < 0.3 and abs(each.y - 5.5) < 0.3 for each in ring.points)
    planner.solve(robot("a_newcomer", (1, 1), (2, 1), radius=0.22, max_speed=50))
    planner.wait(lambda: len(drawn("names")) == 3 and not drawn("failure"))
    assert all(colors()[n] == before[n] for n in before)


def test_each_robot_gets_a_trajectory_that_is_emptied_when_it_is_dropped(planner):
    received = planner.inbox(MultiDOFJointTrajectory, "/tfdp/drone/trajectory")
    plan = planner.solve(robot("drone", (1, 5), (9, 5)))
    planner.wait(lambda: received)
    assert received[-1].header == plan.header
    assert [each.transforms[0].translation.x for each in received[-1].points] == list(
        plan.trajectories[0].x
    )
    assert abs(received[-1].points[3].velocities[0].linear.x - 1) < 1e-3
    planner.reset()
    planner.wait(lambda: not received[-1].points)
