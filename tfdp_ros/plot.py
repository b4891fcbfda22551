"""Pictures of a problem and its plan: a PNG of the paths, or a GIF of the robots moving.

Matplotlib and Pillow are imported only to draw, so that the node can share `robot_color`.
"""

from __future__ import annotations

import colorsys
import io
import math
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfdp_ros.formats.files import FilePath, write_whole
from tfdp_ros.model import Circle, Grid, InvalidInput, Plan, Problem, Trajectory, Workspace
from tfdp_ros.model.checks import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import Collection
    from matplotlib.text import Text
    from PIL.Image import Image

_SOLID = "#4a4f57"
_INCHES = 7.0  # the longer side of the map
_PNG_DPI, _GIF_DPI = 150, 90
_MOST_NAMES = 30  # more would hide the map
_MOST_CELLS = 2000  # along a side; a finer grid is merged before it is drawn
_FRAMES, _FRAME_MS, _PAUSE_MS = 100, 60, 900


def robot_color(index: int) -> tuple[float, float, float]:
    """Red, green and blue from 0 to 1. Steps of the golden angle keep neighbours' hues apart."""
    hue = (0.58 + index * (3 - math.sqrt(5)) / 2) % 1
    return colorsys.hsv_to_rgb(hue, 0.8, (0.9, 0.7)[index % 2])


def draw(problem: Problem, plan: Plan | None, path: FilePath) -> None:
    """Write a .png of starts (discs), goals (rings) and any paths, or a .gif of a solved plan."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".png", ".gif"):
        raise InvalidInput(f"{path}: the name of a picture must end in .png or .gif")
    trajectories = _in_fleet_order(problem, plan) if plan is not None and plan.solved else []
    if suffix == ".gif" and not trajectories:
        raise InvalidInput(f"{path}: an animation needs a solved plan; a .png does not")

    import matplotlib.style

    content = io.BytesIO()
    with matplotlib.style.context("default"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # such a letter is drawn as a box
        axes = _new_axes(problem.workspace, _PNG_DPI if suffix == ".png" else _GIF_DPI)
        _draw_workspace(axes, problem.workspace)
        _draw_tasks(axes, problem, trajectories, opacity=0.9 if suffix == ".png" else 0.3)
        axes.set_title(_caption(problem, plan), loc="left", fontsize=10)
        if suffix == ".png":
            _draw_robots(axes, problem)
            _snapshot(axes).save(content, "PNG")
        else:
            first, *rest = _frames(axes, problem, trajectories)
            pace = [_PAUSE_MS, *[_FRAME_MS] * (len(rest) - 1), _PAUSE_MS]
            first.save(content, "GIF", save_all=True, append_images=rest, duration=pace, loop=0)
    write_whole(path, content.getvalue())


def _in_fleet_order(problem: Problem, plan: Plan) -> list[Trajectory]:
    by_name = {each.name: each for each in plan.trajectories}
    if odd := by_name.keys() ^ {robot.name for robot in problem.robots}:
        only = "plan" if min(odd) in by_name else "scenario"
        raise InvalidInput(f"the plan is for another fleet: {min(odd)} is only in the {only}")
    return [by_name[robot.name] for robot in problem.robots]


def _caption(problem: Problem, plan: Plan | None) -> str:
    fleet = "1 robot" if len(problem.robots) == 1 else f"{len(problem.robots)} robots"
    if plan is None:
        return fleet
    return f"{fleet}, {plan.makespan:.1f} s" if plan.solved else f"{fleet}, no plan: {plan.status}"


def _extent(workspace: Workspace) -> Floats:
    """The lower left and upper right corners [2, 2] of what is shown."""
    if workspace.grid is None or workspace.bounds is not None:
        return np.array(workspace.bounds, dtype=np.float64).reshape(2, 2)
    corners = workspace.grid.corners
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def _new_axes(workspace: Workspace, dpi: int) -> Axes:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    low, high = _extent(workspace)
    size = np.maximum(_INCHES * (high - low) / (high - low).max(), 3.0)
    before, after = np.array([0.7, 0.55]), np.array([0.4, 0.45])  # inches for labels
    whole = before + size + after
    figure = Figure(figsize=tuple(whole), dpi=dpi)
    FigureCanvasAgg(figure)
    axes = figure.add_axes((*(before / whole), *(size / whole)))
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal", autoscale_on=False)
    axes.tick_params(labelsize=8)
    axes.set_xlabel("x (m)", fontsize=8)
    axes.set_ylabel("y (m)", fontsize=8)
    return axes


def _draw_workspace(axes: Axes, workspace: Workspace) -> None:
    from matplotlib.collections import PolyCollection

    if workspace.grid is not None:
        _draw_grid(axes, workspace.grid)
    circles = [shape for shape in workspace.obstacles if isinstance(shape, Circle)]
    outlines = [shape.points for shape in workspace.obstacles if not isinstance(shape, Circle)]
    # The edge keeps a wall visible when it is thinner than a pixel.
    style: dict[str, Any] = {"facecolors": _SOLID, "edgecolors": _SOLID, "linewidths": 0.4}
    axes.add_collection(PolyCollection(outlines, **style), autolim=False)
    if circles:
        _discs(axes, [each.center for each in circles], [each.radius for each in circles], **style)


def _draw_grid(axes: Axes, grid: Grid) -> None:
    from matplotlib.colors import LinearSegmentedColormap
    from matplotlib.transforms import Affine2D

    cells = grid.blocked
    for axis, count in enumerate(cells.shape):
        merged = np.arange(0, count, math.ceil(count / _MOST_CELLS))
        cells = np.logical_or.reduceat(cells, merged, axis=axis)
    rows, columns = grid.blocked.shape
    x, y, yaw = grid.origin
    axes.set_facecolor(_SOLID)  # outside the grid is blocked
    axes.imshow(
        cells.astype(np.float32),
        cmap=LinearSegmentedColormap.from_list("cells", ["white", _SOLID]),
        vmin=0,
        vmax=1,
        origin="lower",
        extent=(0, columns, 0, rows),
        interpolation="nearest" if max(cells.shape) < _INCHES * axes.figure.dpi else "antialiased",
        transform=Affine2D().scale(grid.resolution).rotate(yaw).translate(x, y) + axes.transData,
    )


def _draw_tasks(
    axes: Axes, problem: Problem, trajectories: Sequence[Trajectory], opacity: float
) -> None:
    """Goals, and the paths to them; without a plan, dotted straight lines."""
    from matplotlib.collections import LineCollection

    robots, colors = problem.robots, _colors(problem)
    width = 1.3 if len(robots) <= _MOST_NAMES else 0.6
    goals = [robot.destination for robot in robots]
    routes = [each.positions for each in trajectories]
    lines = LineCollection(
        routes or [np.array([robot.start[:2], robot.destination]) for robot in robots],
        colors=colors,
        linewidths=width,
        linestyles="solid" if routes else "dotted",
        alpha=opacity,
    )
    axes.add_collection(lines, autolim=False)
    radii = [robot.radius for robot in robots]
    _discs(axes, goals, radii, facecolors="none", edgecolors=colors, linewidths=width, zorder=3)


def _draw_robots(axes: Axes, problem: Problem) -> tuple[Collection, list[Text]]:
    """The robots at their starts, and their names if there is room."""
    from matplotlib.transforms import offset_copy

    robots = problem.robots
    starts, radii = [robot.start[:2] for robot in robots], [robot.radius for robot in robots]
    discs = _discs(axes, starts, radii, facecolors=_colors(problem), linewidths=0, zorder=4)
    raised = offset_copy(axes.transData, axes.figure, y=1.5, units="points")  # type: ignore[arg-type]
    style: dict[str, Any] = {"ha": "center", "va": "bottom", "fontsize": 6.5, "zorder": 5}
    style["bbox"] = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
    names = [
        # Matplotlib reads text between two bare dollar signs as a formula.
        axes.text(x, y + robot.radius, robot.name.replace("$", r"\$"), transform=raised, **style)
        for robot, (x, y) in zip(robots, starts, strict=True)
        if len(robots) <= _MOST_NAMES
    ]
    return discs, names


def _frames(axes: Axes, problem: Problem, trajectories: Sequence[Trajectory]) -> Iterator[Image]:
    """Evenly timed frames that share one palette. The map is drawn once, under all of them."""
    from PIL.Image import Dither, Quantize

    canvas: Any = axes.figure.canvas
    canvas.draw()
    background = canvas.copy_from_bbox(axes.figure.bbox)
    discs, names = _draw_robots(axes, problem)
    # One entry stays spare, so that Pillow can store unchanged pixels as transparent.
    palette = _snapshot(axes).quantize(255, method=Quantize.FASTOCTREE)
    clock = axes.text(1, 1.012, "", transform=axes.transAxes, ha="right", va="bottom", fontsize=10)
    times = np.linspace(0, max(each.times[-1] for each in trajectories), _FRAMES)
    positions = np.stack([each.positions_at(times) for each in trajectories], axis=1)
    for time, places in zip(times, positions, strict=True):
        discs.set_offsets(places)
        for name, robot, (x, y) in zip(names, problem.robots, places, strict=False):
            name.set_position((x, y + robot.radius))
        clock.set_text(f"t = {time:.1f} s")
        canvas.restore_region(background)
        for artist in (discs, *names, clock):
            axes.draw_artist(artist)
        yield _snapshot(axes, redraw=False).quantize(palette=palette, dither=Dither.NONE)


def _snapshot(axes: Axes, redraw: bool = True) -> Image:
    from PIL.Image import fromarray

    canvas: Any = axes.figure.canvas
    if redraw:
        canvas.draw()
    return fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _colors(problem: Problem) -> list[tuple[float, float, float]]:
    return [robot_color(index) for index in range(len(problem.robots))]


def _discs(
    axes: Axes, centers: Sequence[Sequence[float]], radii: Sequence[float], **style: Any
) -> Collection:
    from matplotlib.collections import EllipseCollection

    sizes = 2 * np.array(radii)
    discs = EllipseCollection(
        sizes, sizes, 0, units="xy", offsets=centers, transOffset=axes.transData, **style
    )
    axes.add_collection(discs, autolim=False)
    return discs
