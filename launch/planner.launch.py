"""The planner node; with `scenario` or `map`, also a node that publishes it."""

from launch import LaunchDescription

from tfdp_ros.ros.launching import ARGUMENTS, describe_launch, nodes_to_launch


def generate_launch_description() -> LaunchDescription:
    return describe_launch(ARGUMENTS, nodes_to_launch)
