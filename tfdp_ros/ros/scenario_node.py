"""Publish a scenario's map and tasks, or a map alone: `ros2 run tfdp_ros scenario`."""

import argparse
from typing import NoReturn

from rclpy.node import Node
from rclpy.utilities import remove_ros_args

import tfdp_ros.msg as msg
from tfdp_ros.ros.process import run
from tfdp_ros.ros.qos import latched_publisher
from tfdp_ros.ros.scene import DEFAULT_FRAME
from tfdp_ros.ros.scene_publisher import PLANNER, ScenePublisher, planner_listens
from tfdp_ros.ros.stage import load_stage
from tfdp_ros.ros.to_messages import task_message

POLL_PERIOD = 0.1  # seconds


class ScenarioNode(Node):
    """Sends the tasks once the planner has the scene, and then keeps the scene latched."""

    def __init__(self, scenario: str, map_file: str) -> None:
        super().__init__("tfdp_scenario")
        workspace, problem, occupancy = load_stage(scenario, map_file)
        self._scene = ScenePublisher(self, workspace, DEFAULT_FRAME, occupancy)
        if problem is not None:
            tasks = [task_message(robot) for robot in problem.robots]
            self._tasks = msg.TaskArray(tasks=tasks, forget_others=True)
            self._publisher = latched_publisher(self, msg.TaskArray, f"{PLANNER}/tasks")
            self._timer = self.create_timer(POLL_PERIOD, self._send_tasks)

    def _send_tasks(self) -> None:
        if planner_listens(self, self._publisher) and self._scene.delivered():
            self._timer.cancel()
            self._publisher.publish(self._tasks)
            self.get_logger().info(f"sent {len(self._tasks.tasks)} tasks")


def main() -> NoReturn:
    """Run the node until it is told to stop."""
    parser = argparse.ArgumentParser(prog="scenario", description=__doc__)
    parser.add_argument("--scenario", default="", help="a bundled scenario's name, or a file")
    parser.add_argument("--map", default="", help="a map file, in place of the scenario's own")
    arguments = parser.parse_args(remove_ros_args()[1:])
    run(lambda: ScenarioNode(arguments.scenario, arguments.map))


if __name__ == "__main__":
    main()
