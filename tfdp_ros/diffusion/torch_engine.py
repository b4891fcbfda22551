"""The GPU engine: the same step on whole tensors, for several noise draws side by side.

A step reads its settings on the device and only gathers, so it can be replayed as a CUDA graph,
and gives the same result every time.
"""

import logging
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tfdp_ros.diffusion import engine
from tfdp_ros.diffusion.engine import PAD, Batch, Engine, EngineFull, Singles, Steps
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
from tfdp_ros.world.geometry import Records

_WINDOW = 1_000_000  # waypoints
_NEXT_DRAW = 0x9E3779B1  # added to the key of a step
_log = logging.getLogger(__name__)


class _Lines(NamedTuple):
    """Contacts, once for each end of their step."""

    own: Tensor
    other: Tensor
    x: Tensor
    y: Tensor
    gap: Tensor
    size: Tensor
    weight: Tensor


class _Scene(NamedTuple):
    waypoints: Tensor
    keys: Tensor  # [draws, padded]
    obstacles: _Lines
    pairs: _Lines
    sources: Tensor  # [slots, padded]: the pushes on each waypoint; the last push is zero


_Step = Callable[[_Scene, Tensor, Tensor, Tensor, Tensor], Tensor]


def torch_engine(device: str, draws: int = 1, is_fused: bool = False) -> Engine:
    """`device` is "cuda" or "cpu". Of several `draws`, the smoothest is kept."""
    step = _fused_step(device) if is_fused else _step
    return Engine(f"torch-{device}", partial(_run, device, step, draws), _WINDOW)


@cache
def _fused_step(device: str) -> _Step:
    """The step as a few generated kernels, if this machine has the compilers for that."""
    fused = torch.compile(_step, dynamic=True, fullgraph=True)
    contacts = np.ones(7, engine.CONTACT)
    batch = Batch(np.ones((8, 36), np.float32), np.ones(36, np.uint32), contacts, contacts[:5])
    steps = Steps(np.ones((1, len(Level._fields)), np.float32), np.ones(1, np.int64))
    try:
        for draws in (1, 3):
            _run(device, fused, draws, batch, steps, np.zeros((2, 2, 36), np.float32))
    except Exception as error:  # each of its back ends fails in a way of its own
        _log.warning("torch.compile failed, so the steps are not fused: %s", error)
        return _step
    return fused


def _run(
    device: str, step: _Step, draws: int, batch: Batch, steps: Steps, moves: Singles
) -> Singles:
    try:
        load = partial(torch.as_tensor, device=device)
        scene, levels, keys = _scene(batch, draws, load), load(steps.levels), load(steps.keys)
        now, last = (load(half).expand(draws, -1, -1).clone() for half in moves)
        turn = load([0])

        def advance() -> None:
            level, key = levels.index_select(0, turn)[0], keys.index_select(0, turn)
            moved = step(scene, level, key, now, last)
            last.copy_(now)
            now.copy_(moved)
            turn.add_(1)

        advance()  # as it is, since only what has run before can be recorded
        repeat = _recorded(advance) if device == "cuda" and len(keys) > 2 else advance
        for _ in range(1, len(keys)):
            repeat()
        best = _strides(scene, now).diff().square().sum((1, 2)).argmin()
        return torch.stack([now[best], last[best]]).cpu().numpy()
    except torch.cuda.OutOfMemoryError:
        raise EngineFull(f"the GPU has no room for {len(batch.keys):,} waypoints") from None


def _recorded(advance: Callable[[], None]) -> Callable[[], None]:
    """Recording runs nothing."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        advance()
    return graph.replay


def _scene(batch: Batch, draws: int, load: Callable[[np.ndarray], Tensor]) -> _Scene:
    obstacles, pairs = _ends(batch.obstacles), _ends(batch.pairs)
    targets = np.concatenate([obstacles[0], pairs[0], pairs[1]])
    order = targets.argsort(kind="stable")
    slots = np.arange(len(order)) - np.searchsorted(targets[order], targets[order])
    sources = np.full((max(2, slots.max(initial=0) + 1), len(batch.keys)), len(order))
    sources[slots, targets[order]] = order
    keys = batch.keys.astype(np.int64) + _NEXT_DRAW * np.arange(draws)[:, None]
    lines = (_Lines(*map(load, each)) for each in (obstacles, pairs))
    return _Scene(load(batch.waypoints), load(keys), next(lines), next(lines), load(sources))


def _ends(contacts: Records) -> list[np.ndarray]:
    """The fields of `_Lines`. A weightless contact between pads keeps them from being empty."""
    idle = np.zeros(1, contacts.dtype)
    idle["size"] = 1.0
    rows = np.concatenate([contacts, idle], dtype=contacts.dtype)
    own, other = rows["index"].astype(np.int64), rows["other"].astype(np.int64)
    x, y, size, weight = (np.tile(rows[name], 2) for name in ("x", "y", "size", "weight"))
    gap = np.concatenate([rows["head"], rows["tail"]])
    return [np.append(own, own + 1), np.append(other, other + 1), x, y, gap, size, weight]


def _near(values: Tensor, offset: int = 0) -> Tensor:
    """For each waypoint, the value of the one `offset` places on."""
    return values[..., PAD + offset : values.shape[-1] - PAD + offset]


def _strides(scene: _Scene, now: Tensor) -> Tensor:
    return scene.waypoints[engine.STRIDE_X : engine.STRIDE_Y + 1] + now.roll(-1, -1) - now


def _pushes(scene: _Scene, level: Level, now: Tensor) -> Tensor:
    (x, y), line = now.unbind(1), scene.obstacles
    tangent = line.x, line.y, line.gap, level.sigma * line.size
    off_walls = line.weight * torch.stack(
        obstacle_score(x[:, line.own], y[:, line.own], *tangent), 1
    )
    line = scene.pairs
    tangent = line.x, line.y, line.gap, level.sigma * line.size
    both = x[:, line.own], y[:, line.own], x[:, line.other], y[:, line.other]
    off_robots = line.weight * torch.stack(separation_score(*both, *tangent), 1)
    pushes = torch.cat([off_walls, off_robots, -off_robots, torch.zeros_like(now[..., :1])], -1)
    return pushes[..., scene.sources].sum(-2)


def _step(scene: _Scene, settings: Tensor, key: Tensor, now: Tensor, last: Tensor) -> Tensor:
    """`now` and `last` are [draws, x or y, padded]."""
    level, rows, strides = Level(*settings.unbind()), scene.waypoints, _strides(scene, now)
    earlier, before, after, later = (_near(strides, offset) for offset in (-2, -1, 0, 1))
    bends = _near(rows[engine.BENDS], -1), _near(rows[engine.BENDS], 1)
    limit = _near(rows[engine.LIMIT])
    braking = speed_score(before[:, 0], before[:, 1], after[:, 0], after[:, 1], limit, level)
    score = smoothness_score(earlier, before, after, later, *bends, level)
    score = score + torch.stack(braking, 1) + _near(rows[engine.GIVE] * _pushes(scene, level, now))
    shake = torch.stack(noise(_near(scene.keys), key), 1)
    moved = langevin(_near(now), _near(last), score, shake, _near(rows[engine.SIZE]), level)
    moved = torch.stack(leashed(moved[:, 0], moved[:, 1], _near(rows[engine.LEASH])), 1)
    return torch.nn.functional.pad(moved, (PAD, PAD))
