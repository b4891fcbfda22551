"""The simulated fleet as a node: it serves `FollowPath` and publishes poses, as Nav2 robots do."""

from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_msgs.msg import Header

from tfdp_ros.execution.simulated_fleet import TICK, SimulatedFleet
from tfdp_ros.formats import save_plan
from tfdp_ros.model import Plan, Problem, Status
from tfdp_ros.ros import qos
from tfdp_ros.ros.controllers import follow_path_type
from tfdp_ros.ros.from_messages import check_robot_name, read_pose
from tfdp_ros.ros.scene import DEFAULT_FRAME
from tfdp_ros.ros.to_messages import pose_message

RESULT_LIFETIME = 2  # seconds; every status message lists all the goals that are kept


class SimulatorNode(Node):
    """If the machine cannot keep up, the robots are slower."""

    def __init__(self, problem: Problem, stall: float, seed: int, record: str) -> None:
        """With `record`, what the robots really did is written to that file at the end."""
        super().__init__("tfdp_simulator")
        robots, self._record, self._action = problem.robots, record, follow_path_type()
        for robot in robots:
            check_robot_name(robot.name, "")
        headings = [(*robot.start, 0.0)[2] for robot in robots]
        self._fleet = SimulatedFleet(robots, headings, stall, seed, recording=bool(record))
        self._goals: dict[int, tuple[ServerGoalHandle, Future]] = {}  # by robot
        self._publishers_of_poses = [
            qos.publisher(self, PoseStamped, f"/{robot.name}/pose", qos.NEWEST) for robot in robots
        ]
        self._endings: dict[bytes, Future] = {}  # by goal
        self._servers = [
            ActionServer(
                self,
                self._action,
                f"/{robot.name}/follow_path",
                self._execute,
                callback_group=ReentrantCallbackGroup(),
                goal_callback=_judge,
                handle_accepted_callback=partial(self._on_goal, index),
                cancel_callback=lambda _: CancelResponse.ACCEPT,
                result_timeout=RESULT_LIFETIME,
            )
            for index, robot in enumerate(robots)
        ]
        self.create_timer(TICK, self._tick)

    def destroy_node(self) -> None:
        if self._record:
            save_plan(Plan(Status.SOLVED, "", self._fleet.trajectories()), self._record)
        for server in self._servers:
            server.destroy()
        super().destroy_node()

    def _on_goal(self, robot: int, goal: ServerGoalHandle) -> None:
        self._end(robot, has_arrived=False)
        poses = [each.pose for each in goal.request.path.poses]
        points = np.array([complex(each.position.x, each.position.y) for each in poses])
        self._fleet.follow(robot, points, np.array(read_pose("the goal", poses[-1])[2:]))
        ending = self._endings[bytes(goal.goal_id.uuid)] = Future(executor=self.executor)
        self._goals[robot] = goal, ending
        goal.execute()

    async def _execute(self, goal: ServerGoalHandle) -> Any:
        has_arrived = await self._endings[key := bytes(goal.goal_id.uuid)]
        del self._endings[key]
        if has_arrived:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        return self._action.Result()

    def _end(self, robot: int, has_arrived: bool) -> None:
        if robot in self._goals:
            self._goals.pop(robot)[1].set_result(has_arrived)
            self._fleet.busy[robot] = False

    def _tick(self) -> None:
        for robot, (goal, _) in list(self._goals.items()):
            if goal.is_cancel_requested or not self._fleet.busy[robot]:
                self._end(robot, has_arrived=not goal.is_cancel_requested)
        self._fleet.step()
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=DEFAULT_FRAME)
        for publisher, pose in zip(self._publishers_of_poses, self._fleet.poses, strict=True):
            publisher.publish(PoseStamped(header=header, pose=pose_message(*pose)))


def _judge(goal: Any) -> GoalResponse:
    """Only what Nav2 could follow: finite poses in the map's frame, the last with no stamp."""
    path = goal.path
    numbers = [
        (
            at.position.x,
            at.position.y,
            1 / (abs(at.orientation.z) + abs(at.orientation.w) or np.nan),
        )
        for at in (each.pose for each in path.poses)
    ]
    is_sound = numbers and np.isfinite(numbers).all() and path.header.frame_id == DEFAULT_FRAME
    is_timeless = is_sound and not path.poses[-1].header.stamp.sec
    return GoalResponse.ACCEPT if is_timeless else GoalResponse.REJECT
