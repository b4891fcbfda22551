"""What the node knows of the static world, put together from its topics."""

import reprlib
from dataclasses import dataclass
from functools import cached_property

from tfdp_ros.model import Grid, InvalidInput, Obstacle, Workspace
from tfdp_ros.ros.keep_out import keeping_out

DEFAULT_FRAME = "map"
LONGEST_FRAME = 255  # characters; every pose of every Path repeats the name


@dataclass(frozen=True)
class Scene:
    """An immutable snapshot. Scenes compare by content."""

    frame: str = ""  # empty until a parameter or the first map names it
    grid: Grid | None = None
    bounds: tuple[float, ...] | None = None
    obstacles: tuple[Obstacle, ...] = ()
    mask: Grid | None = None  # its blocked cells are keep-out zones

    @cached_property
    def workspace(self) -> Workspace | None:
        """None while there are neither bounds nor a grid."""
        if self.grid is None and self.bounds is None:
            return None
        workspace = Workspace(self.bounds, self.grid, self.obstacles)
        return workspace if self.mask is None else keeping_out(workspace, self.mask)

    def frame_of(self, what: str, frame_id: str) -> str:
        """The frame of a part of this scene. Refuses any other frame."""
        frame = frame_name(frame_id) or self.frame or DEFAULT_FRAME
        if self.frame and frame != self.frame:
            raise InvalidInput(frame_mismatch(what, frame, self.frame))
        return frame


def frame_name(frame_id: str) -> str:
    """A frame's name without the slash that ROS 1 put in front."""
    if len(frame_id) > LONGEST_FRAME:
        shown = reprlib.repr(frame_id)
        raise InvalidInput(f"the frame {shown} is longer than {LONGEST_FRAME} characters")
    return frame_id.removeprefix("/")


def frame_mismatch(what: str, frame: str, own: str) -> str:
    """The sentence that names both frames."""
    return f"{what} is in frame {frame!r}, but the planner works in frame {own!r}"
