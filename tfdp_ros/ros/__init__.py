"""The ROS 2 nodes. Only this package imports ROS, and it holds no planning logic."""
