"""The planner and the executor; with `sim`, also a simulated fleet for them to drive."""

from launch import LaunchDescription

from tfdp_ros.ros.launching import FLEET_ARGUMENTS, describe_launch, fleet_to_launch


def generate_launch_description() -> LaunchDescription:
    return describe_launch(FLEET_ARGUMENTS, fleet_to_launch)
