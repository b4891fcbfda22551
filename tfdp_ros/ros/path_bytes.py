"""Serialise paths with NumPy. Building their poses as objects takes longer than planning.

The layout is little-endian CDR, in which each number is aligned to its own size.
"""

import struct
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.model import Trajectory
from tfdp_ros.model.checks import Floats

NANOSECONDS = 1_000_000_000
_LITTLE_ENDIAN_CDR = b"\x00\x01\x00\x00"
# A point, from its first number up to that of the next. The plural fields are lengths of lists.
_POINT_LAYOUT = np.dtype(
    [
        ("position", "<f8", 3),
        ("orientation", "<f8", 4),
        ("velocities", "<u8"),
        ("twist", "<f8", 6),
        ("accelerations", "<u4"),
        ("sec", "<i4"),
        ("nanosec", "<u4"),
        ("next_transforms", "<u4"),
    ]
)


def to_nanoseconds(times: Floats) -> NDArray[np.int64]:
    """Round rising times so that they still rise, and no robot has to speed up.

    Plain rounding can shorten a segment by a nanosecond, which on a short one breaks the speed
    limit. Here a segment shrinks by a ten-millionth at most, and long ones make up the delay.
    """
    exact = times * NANOSECONDS
    spans = exact.copy()
    spans[1:] -= exact[:-1]
    earliest = np.ceil(spans * (1 - 1e-7)).astype(np.int64).cumsum()
    return earliest + np.maximum.accumulate(np.rint(exact).astype(np.int64) - earliest)


def serialize_path(trajectory: Trajectory | None, frame: str, published: int, start: int) -> bytes:
    """A Path stamped `published`, with poses stamped from `start` (nanoseconds). None is empty."""
    name = frame.encode() + b"\0"
    count = 0 if trajectory is None else len(trajectory.times)
    head = _header(published, frame) + struct.pack("<I", count)
    if trajectory is None:
        return _LITTLE_ENDIAN_CDR + head

    poses = np.zeros(count, _pose_layout(len(name)))
    stamps = start + to_nanoseconds(trajectory.times)
    poses["sec"], poses["nanosec"] = np.divmod(stamps, NANOSECONDS)
    poses["frame_size"], poses["frame"] = len(name), name
    _place(poses, trajectory)
    # Only the first pose can begin off an 8-byte boundary, which changes its padding.
    raw, named = poses.view(np.uint8).data, 12 + len(name)
    padding, rest = bytes(-(len(head) + named) % 8), raw[named + -named % 8 :]
    return b"".join([_LITTLE_ENDIAN_CDR, head, raw[:named], padding, rest])


def serialize_trajectory(name: str, trajectory: Trajectory | None, frame: str, start: int) -> bytes:
    """A MultiDOFJointTrajectory from `start`. A point's velocity holds until the next point."""
    count = 0 if trajectory is None else len(trajectory.times)
    head = _header(start, frame) + struct.pack("<I", 1) + _text(name) + struct.pack("<I", count)
    if trajectory is None:
        return _LITTLE_ENDIAN_CDR + head
    points = np.zeros(count, _POINT_LAYOUT)
    _place(points, trajectory)
    points["velocities"] = points["next_transforms"] = 1
    spans = np.diff(trajectory.times)[:, None]
    points["twist"][:-1, :2] = np.diff(trajectory.positions, axis=0) / spans
    points["sec"], points["nanosec"] = np.divmod(to_nanoseconds(trajectory.times), NANOSECONDS)
    head += struct.pack("<I", 1)
    return b"".join(
        [_LITTLE_ENDIAN_CDR, head, bytes(-len(head) % 8), points.view(np.uint8).data[:-4]]
    )


def _header(stamp: int, frame: str) -> bytes:
    return struct.pack("<iI", *divmod(stamp, NANOSECONDS)) + _text(frame)


def _text(text: str) -> bytes:
    content = text.encode() + b"\0"
    return struct.pack("<I", len(content)) + content + bytes(-len(content) % 4)


def _place(poses: NDArray[np.void], trajectory: Trajectory) -> None:
    poses["position"][:, :2] = trajectory.positions
    halves, orientations = trajectory.headings / 2, poses["orientation"]
    orientations[:, 2], orientations[:, 3] = np.sin(halves), np.cos(halves)


@lru_cache(maxsize=8)
def _pose_layout(frame_size: int) -> np.dtype:
    """A PoseStamped that begins on an 8-byte boundary."""
    padding = -(12 + frame_size) % 8
    return np.dtype(
        [
            ("sec", "<i4"),
            ("nanosec", "<u4"),
            ("frame_size", "<u4"),
            ("frame", f"S{frame_size + padding}"),
            ("position", "<f8", 3),
            ("orientation", "<f8", 4),
        ]
    )
