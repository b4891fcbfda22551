"""What an engine is given and has to do."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdp_ros.diffusion.contacts import Contacts
from tfdp_ros.runtime.budget import Budget

Singles = NDArray[np.float32]

PAD = 2  # unused waypoints at both ends of a batch, so that no neighbour is out of range
# Both steps at a waypoint push on it, and both robots of a pair give way.
OBSTACLE_WEIGHT, SEPARATION_WEIGHT = np.float32(0.6), np.float32(0.35)


class Batch(NamedTuple):
    """A chain in float32. Engines work on each waypoint's move since its contacts were measured,
    which keeps their precision at any distance from the origin. Index `PAD + w` is waypoint `w`.
    """

    strides: Singles  # [2, padded]: x and y of the step from each waypoint
    free: Singles  # [padded]: 1 if the waypoint may move, else 0
    bends: Singles  # [padded]: 1 if a bend at the waypoint counts, else 0
    radius: Singles  # [padded]
    limit: Singles  # [padded]: the longest step allowed
    keys: NDArray[np.int64]  # [padded]: a hash of the robot and the waypoint's tick
    contacts: Contacts  # by step, without padding


class Steps(NamedTuple):
    """A run of Langevin steps."""

    levels: Singles  # [steps, fields of Level]
    keys: NDArray[np.int64]  # [steps]: a hash of the seed, the draw and the step


class Engine(NamedTuple):
    """`run` takes the steps from `moves`, which is [now or one step ago, x or y, padded]."""

    name: str
    run: Callable[[Batch, Steps, Singles, Budget], Singles]
