"""The paper's score as a PyTorch function, with which to guide a learned model."""

import torch
from torch import Tensor

from tfdp_ros.diffusion.scores import Level, psi, smoothness_score, speed_score
from tfdp_ros.methods.horizon import tick_of
from tfdp_ros.methods.recipe import Recipe
from tfdp_ros.methods.scope import check_problem
from tfdp_ros.model import InvalidInput, Problem, checks
from tfdp_ros.world.fleet import Fleet
from tfdp_ros.world.walls import GRID, Walls

_PAIRS_AT_ONCE = 2_000_000  # of a waypoint and a wall
_TINY = 1e-24  # keeps the gradient of a length finite at zero


def score(
    problem: Problem,
    waypoints: Tensor,
    sigma: float | Tensor,
    *,
    kinetic: float = 0.0,
    bending: float = 0.0,
    speed: float = Recipe.speed,
    padding: float = 0.0,
    tick: float | None = None,
) -> Tensor:
    """The move that the four scores ask of each waypoint, which is the score times sigma squared.

    `waypoints` and the result are [..., robots, waypoints, 2], in metres, on any device. The
    result is differentiable, and is zero at the ends and for parked robots. `sigma` is in metres:
    one number, or a tensor with one for each plan of the batch. `kinetic`, `bending` and `speed`
    are weights, `padding` is added to each radius, and `tick` is the seconds between waypoints;
    None is the time in which the nimblest robot drives its radius.
    """
    check_problem(problem, "the PyTorch score")
    fleet, sigmas = Fleet.of(problem), _checked_sigmas(problem, waypoints, sigma)
    weights = {"kinetic": kinetic, "bending": bending, "speed": speed}
    weights = {name: checks.at_least(name, value, 0) for name, value in weights.items()}
    level = Level(sigma=sigmas, jitter=0.0, rate=1.0, momentum=0.0, **weights)
    tick = tick_of(fleet) if tick is None else checks.positive("tick", tick)
    radii, speeds, parked = (
        waypoints.new_tensor(fleet.bodies[name].tolist())[:, None, None]
        for name in ("radius", "speed", "parked")
    )
    radii, inner = radii + checks.at_least("padding", padding, 0), waypoints[..., 1:-1, :]
    distance, away = _signed_distance(fleet, inner)
    total = _tension(waypoints, speeds * tick, level) + away * psi(radii - distance, sigmas)
    total = total + _separation(inner, radii, sigmas)
    return torch.nn.functional.pad(total * (1 - parked), (0, 0, 1, 1))


def _checked_sigmas(problem: Problem, waypoints: Tensor, sigma: float | Tensor) -> Tensor:
    """In a shape that broadcasts over the waypoints."""
    if not isinstance(waypoints, Tensor) or waypoints.dtype not in (torch.float32, torch.float64):
        raise InvalidInput("waypoints must be a tensor of float32 or float64")
    shape, robots = list(waypoints.shape), len(problem.robots)
    if len(shape) < 3 or shape[-3] != robots or shape[-2] < 3 or shape[-1] != 2:
        raise InvalidInput(f"waypoints must be [..., {robots} robots, 3 or more, 2], not {shape}")
    sigmas = torch.as_tensor(sigma, dtype=waypoints.dtype, device=waypoints.device)
    if list(sigmas.shape) not in ([], shape[:-3]):
        raise InvalidInput(f"sigma must be one number or {shape[:-3]}, not {list(sigmas.shape)}")
    if not ((sigmas > 0) & sigmas.isfinite()).all():
        raise InvalidInput("sigma must be positive and finite")
    return sigmas[..., None, None, None]


def _tension(waypoints: Tensor, limits: Tensor, level: Level) -> Tensor:
    """The smoothness and speed scores of the inner waypoints."""
    strides = waypoints.diff(dim=-2)
    before, after = strides[..., :-1, :], strides[..., 1:, :]
    # Repeating the first and the last step leaves no bend at the ends.
    earlier = torch.cat([before[..., :1, :], before[..., :-1, :]], -2)
    later = torch.cat([after[..., 1:, :], after[..., -1:, :]], -2)
    braking = speed_score(*before.unbind(-1), *after.unbind(-1), limits[..., 0], level)  # type: ignore[call-arg]
    return smoothness_score(earlier, before, after, later, 1, 1, level) + torch.stack(braking, -1)


def _separation(points: Tensor, radii: Tensor, sigmas: Tensor) -> Tensor:
    """One robot at a time, so that memory grows only with the fleet and not with its pairs."""
    total = torch.zeros_like(points)
    for other, radius in zip(points.unbind(-3), radii, strict=True):
        offsets = points - other[..., None, :, :]  # zero for the robot itself
        distance = _length(offsets)
        total = total + offsets / distance * psi(radii + radius - distance, sigmas)
    return total


def _signed_distance(fleet: Fleet, points: Tensor) -> tuple[Tensor, Tensor]:
    """To the nearest wall, negative in a solid, as [..., 1]; and its gradient."""
    walls, (origin, turn) = fleet.world.walls, fleet.world.frame
    axes = points.new_tensor([[turn.real, -turn.imag], [turn.imag, turn.real]])
    local = (points.reshape(-1, 2) - points.new_tensor([origin.real, origin.imag])) @ axes
    a, b = (points.new_tensor(walls.segments[end].copy().view("2f8")) for end in "ab")
    pads = points.new_tensor(walls.segments["pad"].copy())[:, None]
    with torch.no_grad():
        parts = local[:, None].split(_PAIRS_AT_ONCE // len(pads) + 1)
        nearest = torch.cat(
            [(_length(_offset(part, a, b)) - pads).argmin(1)[:, 0] for part in parts]
        )
        is_inside = torch.cat([_in_solid(walls, part, a, b) for part in parts])[:, None]
    offsets, pads = _offset(local, a[nearest], b[nearest]), pads[nearest]
    distance, away = _length(offsets) - pads, offsets / _length(offsets) @ axes.T
    distance = torch.where(is_inside, -distance.abs(), distance)
    away = torch.where(is_inside & (pads == 0), -away, away)
    return distance.reshape(*points.shape[:-1], 1), away.reshape(points.shape)


def _in_solid(walls: Walls, points: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """By the parity of each outline's crossings with a ray along x. `points` is [n, 1, 2]."""
    (x, y), (run, rise) = (points - a).unbind(-1), (b - a).unbind(-1)
    spans = (a[:, 1] > points[..., 1]) != (b[:, 1] > points[..., 1])
    crossed = (spans & ((run * y > rise * x) == (rise > 0))).int()
    shapes = torch.as_tensor(walls.segments["shape"].copy(), device=points.device)
    counts = crossed.new_zeros(len(points), len(shapes) + GRID + 1).index_add_(1, shapes, crossed)
    counts[:, : GRID + 1] += counts.new_tensor([walls.has_bounds, walls.has_grid])  # solid outside
    return (counts % 2 == 1).any(1)


def _offset(points: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """The shortest vectors from segments to points."""
    share = ((points - a) * (b - a)).sum(-1, keepdim=True) / _length(b - a) ** 2
    return points - a - (b - a) * share.clip(0, 1)


def _length(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(-1, keepdim=True) + _TINY).sqrt()
