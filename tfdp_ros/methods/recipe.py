"""The settings of the paper's method and of its baselines."""

from dataclasses import dataclass, fields
from numbers import Integral

import numpy as np

from tfdp_ros.diffusion.scores import Level
from tfdp_ros.model import InvalidInput, checks

Schedule = tuple[float, float]  # at the first step and at the last, and geometric in between

_MOST = 1_000_000  # steps, waypoints or samples


@dataclass(frozen=True)
class Recipe:
    """Lengths are in robot radii, of which the paper's is 0.05."""

    # The paper gives these.
    steps: int = 250
    rate: float = 0.5  # its eta
    sigma: Schedule = (2.0, 0.002)
    temperature: Schedule = (0.3, 1e-4)  # (0, 0) is no noise
    kinetic: Schedule = (0.5, 1e-3)  # the weight of first differences
    bending: Schedule = (0.0, 0.0)  # of second differences, the prior of its section 4.1

    # It leaves these open.
    waypoints: int = 64  # at least; long routes get more
    speed: float = 0.4  # the weight of the speed limit
    guards_steps: bool = True  # widen each radius by what the steps at a waypoint could cut off
    shortcuts: bool = True  # whether a route from RRT-Connect is pulled tight
    sdf_scale: float = 0.5  # its alpha, of which it tries several
    sdf_band: float = 0.5  # the clearance from which the SDF cost is zero
    mppi_samples: int = 16  # for each waypoint and step
    mppi_softness: float = 0.1  # the temperature of its weights, over sigma squared
    rrt_samples: int = _MOST  # after which a search gives up
    rrt_waits: bool = True  # a blocked robot stands still while the others extend the tree

    def __post_init__(self) -> None:
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if isinstance(field.default, bool):
                if not isinstance(value, bool):
                    raise InvalidInput(f"{name} must be true or false, not {value!r}")
            elif isinstance(field.default, int):
                checks.settle(self, **{name: _count(name, value, _FEWEST.get(name, 1))})
            elif isinstance(field.default, float):
                least = checks.SMALLEST if name in _POSITIVE else 0.0
                checks.settle(self, **{name: checks.at_least(name, value, least)})
            else:
                checks.settle(self, **{name: _schedule(name, value)})

    def levels(self) -> list[Level]:
        """The settings of each step."""
        sigma, temperature, kinetic, bending = (
            np.geomspace(*ends, self.steps) if ends[0] else np.zeros(self.steps)
            for ends in (self.sigma, self.temperature, self.kinetic, self.bending)
        )
        jitter = np.sqrt(2 * self.rate * temperature)
        rows = np.column_stack([sigma, jitter, kinetic, bending]).tolist()
        return [Level._make([*row, self.speed, self.rate, 0.0]) for row in rows]


_FEWEST = {"steps": 0, "waypoints": 2, "mppi_samples": 2}
_POSITIVE = ("sigma", "sdf_band", "mppi_softness")


def _count(name: str, value: int, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= value <= _MOST:
        raise InvalidInput(f"{name} must be a whole number, {least} to {_MOST:,}, not {value!r}")
    return int(value)


def _schedule(name: str, value: Schedule) -> tuple[float, ...]:
    ends, may_be_off = checks.numbers(name, value, 2), name not in _POSITIVE
    if min(ends) <= 0 and not (may_be_off and ends == (0, 0)):
        wanted = "two positive numbers" + ", or (0, 0)" * may_be_off
        raise InvalidInput(f"{name} must be {wanted}, not {value!r}")
    return ends
