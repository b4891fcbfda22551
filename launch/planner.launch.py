"""The planner node; with `scenario` or `map`, also a node that publishes it."""

from ament_index_python.packages import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from tfdp_ros.ros.launching import ARGUMENTS, nodes_to_launch


def _nodes(context: LaunchContext) -> list[Node]:
    arguments = {name: context.launch_configurations[name] for name in ARGUMENTS}
    return [Node(**each) for each in nodes_to_launch(get_package_share_path("tfdp_ros"), arguments)]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=meaning)
        for name, (default, meaning) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_nodes)])
