"""Bring a pose into the planner's frame, or refuse it with both frames named."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tfdp_ros.model import InvalidInput
from tfdp_ros.model.checks import Floats
from tfdp_ros.ros.fleet import Pose, Task
from tfdp_ros.ros.scene import frame_mismatch, frame_name

STEEPEST_TILT = 0.1  # radians; in a frame that is tilted further, a pose's height would matter


class Transform(NamedTuple):
    """Where one frame lies in another."""

    rotation: Floats  # [3, 3]
    translation: Floats  # [3]
    stamp: float  # in seconds of ROS time; 0 if it never changes

    def applied(self, pose: Pose) -> Pose:
        """The pose as the other frame sees it from above."""
        point = self.rotation[:2, :2] @ pose[:2] + self.translation[:2]
        ahead = [self.rotation[:2, :2] @ (math.cos(yaw), math.sin(yaw)) for yaw in pose[2:]]
        return (*point.tolist(), *(math.atan2(y, x) for x, y in ahead))


@dataclass(frozen=True)
class Frames:
    """Any thread may call it. Every transform is the newest that the robot's TF tree has."""

    lookup: Callable[[str, str, str], Transform]  # robot, target, source; raises `InvalidInput`
    now: Callable[[], float]  # the ROS time
    timeout: Callable[[], float]  # the age in seconds at which a stream has gone silent

    def pose(self, what: str, robot: str, pose: Pose, frame_id: str, target: str) -> Pose:
        """A pose of this robot, in the frame `target`. An empty `frame_id` means that frame."""
        source = frame_name(frame_id) or target
        if source == target:
            return pose
        transform = self._transform(what, robot, target, source)
        if np.abs(transform.rotation[2, 2]) < math.cos(STEEPEST_TILT):
            raise InvalidInput(f"{frame_mismatch(what, source, target)}, and that one is tilted")
        return transform.applied(pose)

    def task(self, task: Task, frame_id: str, target: str) -> Task:
        """The task with both of its ends in the frame `target`."""
        if not frame_id or frame_id == target:
            return task
        name = task.name
        start, goal = (
            pose and self.pose(f"{end} of {name}", name, pose, frame_id, target)
            for end, pose in (("start", task.start), ("goal", task.goal))
        )
        return replace(task, start=start, goal=goal)

    def origin(self, robot: str, base: str, target: str) -> Pose:
        """Where the robot's own frame is. It may be tilted, as on a ramp or in flight."""
        return self._transform(f"pose of {robot}", robot, target, base).applied((0.0, 0.0, 0.0))

    def check_age(self, what: str, stamp: float) -> None:
        """Refuse the last message of a stream that has gone silent."""
        age, timeout = self.now() - stamp, self.timeout()
        if age > timeout:
            raise InvalidInput(f"{what} is {age:.1f} s old, and pose_timeout is {timeout:g} s")

    def _transform(self, what: str, robot: str, target: str, source: str) -> Transform:
        try:
            transform = self.lookup(robot, target, source)
            if transform.stamp:
                self.check_age("the transform", transform.stamp)
        except InvalidInput as error:
            raise InvalidInput(f"{frame_mismatch(what, source, target)}: {error}") from None
        return transform
