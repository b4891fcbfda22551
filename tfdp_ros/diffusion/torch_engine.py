"""The GPU engine: the same step on whole tensors. It only gathers, so it is repeatable on a GPU."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tfdp_ros.diffusion.contacts import Slots
from tfdp_ros.diffusion.engine import OBSTACLE_WEIGHT, PAD, SEPARATION_WEIGHT, Batch, Engine, Singles, Steps
from tfdp_ros.diffusion.scores import (
    Level,
    langevin,
    leashed,
    noise,
    obstacle_score,
    separation_score,
    smoothness_score,
    speed_score,
)
from tfdp_ros.runtime.budget import Budget


class _Tangents(NamedTuple):
    """The contacts of both steps at each waypoint, as [slots, waypoints]. Unused ones are 0."""

    x: Tensor
    y: Tensor
    gap: Tensor
    size: Tensor
    other: Tensor  # padded index


def torch_engine(device: str) -> Engine:
    """`device` is "cuda" or "cpu"."""
    return Engine(f"torch-{device}", partial(_run, torch.device(device)))


def _run(device: torch.device, batch: Batch, steps: Steps, moves: Singles, budget: Budget) -> Singles:
    load = partial(torch.as_tensor, device=device)
    tensors = Batch(*map(load, batch[:-1]), batch.contacts)  # type: ignore[arg-type, call-arg]
    walls, robots = (_Tangents(*map(load, _tangents(slots))) for slots in batch.contacts[:2])
    now, last = load(moves)
    for level, key in zip(steps.levels.tolist(), steps.keys.tolist(), strict=True):
        budget.check()
        now, last = _step(tensors, walls, robots, Level(*level), key, now, last), now
    return torch.stack([now, last]).cpu().numpy()


def _tangents(slots: Slots) -> tuple[np.ndarray, ...]:
    used = np.arange(slots.count.max())[:, None] < slots.count
    heads = np.zeros(used.shape, slots.contacts.dtype)
    heads["size"] = 1.0
    heads[used] = slots.contacts[: len(used)][used]
    tails = np.roll(heads, 1, axis=1)

    def both(head: np.ndarray, tail: np.ndarray) -> np.ndarray:
        return np.concatenate([head, tail])

    return (
        both(heads["x"], tails["x"]),
        both(heads["y"], tails["y"]),
        both(heads["head"], tails["tail"]),
        both(heads["size"], tails["size"]),
        both(heads["other"], tails["other"] + 1).astype(np.int64) + PAD,
    )


def _near(values: Tensor, offset: int = 0) -> Tensor:
    """For each waypoint, the value of the one `offset` places on."""
    return values[..., PAD + offset : values.shape[-1] - PAD + offset]


def _step(
    batch: Batch, walls: _Tangents, robots: _Tangents, level: Level, key: int, now: Tensor, last: Tensor
) -> Tensor:
    strides = batch.strides + now.roll(-1, 1) - now
    earlier, before, after, later = (_near(strides, offset) for offset in (-2, -1, 0, 1))
    bends, (x, y), radius = batch.bends, _near(now), _near(batch.radius)
    score = smoothness_score(earlier, before, after, later, _near(bends, -1), _near(bends, 1), level)
    score += torch.stack(speed_score(*before, *after, _near(batch.limit), level))
    pushes = obstacle_score(x, y, walls.x, walls.y, walls.gap, level.sigma * walls.size)
    score += OBSTACLE_WEIGHT * torch.stack(pushes).sum(1)
    pushes = separation_score(
        x, y, *now[:, robots.other], robots.x, robots.y, robots.gap, level.sigma * robots.size
    )
    score += SEPARATION_WEIGHT * torch.stack(pushes).sum(1)
    shake = torch.stack(noise(_near(batch.keys), key))
    moved = langevin(_near(now), _near(last), score, shake, radius, level)
    moved = torch.stack(leashed(*moved, radius, level)) * _near(batch.free)
    return torch.nn.functional.pad(moved, (PAD, PAD))
