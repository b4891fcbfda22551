"""What the node knows of the static world, put together from two topics."""

from dataclasses import dataclass
from functools import cached_property

from tfdp_ros.model import Grid, InvalidInput, Obstacle, Workspace

DEFAULT_FRAME = "map"


@dataclass(frozen=True)
class Scene:
    """An immutable snapshot. Scenes compare by content."""

    frame: str = ""  # empty until a parameter or the first map names it
    grid: Grid | None = None
    bounds: tuple[float, ...] | None = None
    obstacles: tuple[Obstacle, ...] = ()

    @cached_property
    def workspace(self) -> Workspace | None:
        """None while there are neither bounds nor a grid."""
        if self.grid is None and self.bounds is None:
            return None
        return Workspace(self.bounds, self.grid, self.obstacles)

    def frame_of(self, what: str, frame_id: str) -> str:
        """The frame of something that belongs in this scene. Refuses any other frame."""
        frame = frame_id.removeprefix("/") or self.frame or DEFAULT_FRAME
        if self.frame and frame != self.frame:
            raise InvalidInput(
                f"{what} is in frame {frame!r}, but the planner works in frame {self.frame!r}"
            )
        return frame
