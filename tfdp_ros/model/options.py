"""Every solver setting, declared once. Flags, ROS parameters and the reference come from here."""

from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

from tfdp_ros.model import checks
from tfdp_ros.model.errors import InvalidInput


def _setting(default: Any, meaning: str, **limits: Any) -> Any:
    """A field whose metadata has `meaning`, and `range` (inclusive) or `choices` if limited."""
    return field(default=default, metadata={"meaning": meaning, **limits})


@dataclass(frozen=True)
class Options:
    """How to solve. The type of each setting is the type of its default."""

    time_limit: float = _setting(10.0, "Seconds that a solve may take.", range=(1e-3, 86400.0))
    seed: int = _setting(0, "Seed of every random choice.", range=(0, 2**31 - 1))
    refine: bool = _setting(False, "Spend the whole time limit improving the plan.")
    device: str = _setting(
        "auto",
        "Where to denoise: cpu (Numba), cuda (PyTorch), torch-cpu (PyTorch without a GPU), "
        "or auto, which takes a GPU from gpu_threshold waypoints up.",
        choices=("auto", "cpu", "cuda", "torch-cpu"),
    )
    method: str = _setting(
        "auto",
        "The planning method. All but auto are there for comparison: the paper's as it was "
        "published, and its baselines.",
        choices=("auto", "paper", "sdf", "mppi", "joint-rrt"),
    )
    first_guess: str = _setting(
        "auto",
        "What the methods paper, sdf and mppi start from; auto is rrt for them.",
        choices=("auto", "rrt", "voronoi", "straight", "brownian"),
    )
    denoise_steps: int = _setting(
        24, "Langevin steps per plan; 0 switches denoising off.", range=(0, 10_000)
    )
    gpu_threshold: int = _setting(
        500_000, "Waypoints in a plan from which device auto takes a GPU.", range=(0, 2**31 - 1)
    )
    threads: int = _setting(0, "CPU threads; 0 uses every core.", range=(0, 256))

    def __post_init__(self) -> None:
        for setting in _SETTINGS:
            value = getattr(self, setting.name)
            if value is not setting.default:
                checks.settle(self, **{setting.name: _checked(setting, value)})


_SETTINGS = fields(Options)


def _checked(setting: Any, value: Any) -> Any:
    name, limits = setting.name, setting.metadata
    if "choices" in limits:
        if not isinstance(value, str) or value not in limits["choices"]:
            choices = ", ".join(limits["choices"])
            raise InvalidInput(f"{name} must be one of {choices}, not {value!r}")
        return value
    if isinstance(setting.default, bool):
        if not isinstance(value, bool):
            raise InvalidInput(f"{name} must be true or false, not {value!r}")
        return value
    if isinstance(setting.default, float):
        value = checks.number(name, value)
    elif isinstance(value, bool) or not isinstance(value, Integral):
        raise InvalidInput(f"{name} must be a whole number, not {value!r}")
    low, high = limits["range"]
    if not low <= value <= high:
        raise InvalidInput(f"{name} must be between {low} and {high}, not {value}")
    return type(setting.default)(value)
