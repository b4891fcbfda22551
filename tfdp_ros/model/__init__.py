"""The frozen types that every other part shares. Units are metres, seconds and radians."""

from tfdp_ros.model.errors import DeviceUnavailable, InvalidInput, TfdpError, Unsupported
from tfdp_ros.model.options import Options
from tfdp_ros.model.plan import Plan, Status, Trajectory, Trouble
from tfdp_ros.model.problem import Prefix, Problem, Robot
from tfdp_ros.model.workspace import Box, Circle, Grid, Obstacle, Polygon, Workspace

__all__ = [
    "Box",
    "Circle",
    "DeviceUnavailable",
    "Grid",
    "InvalidInput",
    "Obstacle",
    "Options",
    "Plan",
    "Polygon",
    "Prefix",
    "Problem",
    "Robot",
    "Status",
    "TfdpError",
    "Trajectory",
    "Trouble",
    "Unsupported",
    "Workspace",
]
