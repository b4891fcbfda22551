"""What an engine is given and has to do."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.world.geometry import Records, record_type

Singles = NDArray[np.float32]

PAD = 2  # unused waypoints at both ends of a batch, so that no neighbour is out of range
STRIDE_X, STRIDE_Y, LEASH, BENDS, SIZE, GIVE, LIMIT, GROWTH = range(8)  # the rows of `waypoints`

# The step from waypoint `index` has to stay on one side of a line, whose normal is (x, y). `head`
# and `tail` are the gaps at its two ends, and `size` is the radius that sigma is counted in. The
# line moves with the step from waypoint `other`, which is 0, a pad, for a line that is fixed.
CONTACT = record_type(
    index="u4", other="u4", x="f4", y="f4", head="f4", tail="f4", size="f4", weight="f4"
)


class Batch(NamedTuple):
    """A window of a chain in float32. Engines work on each waypoint's move since its contacts
    were measured, which keeps their precision at any distance from the origin.

    The rows of `waypoints`, whose length is a multiple of the vector width plus both pads:
    STRIDE_X and STRIDE_Y are the step from each waypoint, LEASH is how far it may move, and BENDS
    is 1 if a bend there counts. SIZE is the unit of its noise, and GIVE the share of a push that it
    takes. LIMIT is the longest step allowed, and GROWTH the room that it loses per metre moved.
    """

    waypoints: Singles  # [8, padded]
    keys: NDArray[np.uint32]  # [padded]: a hash of the robot and the waypoint's tick
    obstacles: Records  # of CONTACT: with walls, and with robots that may not be moved
    pairs: Records  # of CONTACT: between two robots, once for both


class Steps(NamedTuple):
    """A run of Langevin steps."""

    levels: Singles  # [steps, fields of Level]
    keys: NDArray[np.int64]  # [steps]: a hash of the seed, the draw and the step


class EngineFull(Exception):
    """A GPU has run out of memory."""


class Engine(NamedTuple):
    """`run` takes the steps from `moves`, which is [now or one step ago, x or y, padded]."""

    name: str
    run: Callable[[Batch, Steps, Singles], Singles]
    window: int  # the number of waypoints that it likes to take at once
