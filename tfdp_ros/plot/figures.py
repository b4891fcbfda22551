"""The PNG and the GIF, drawn with Matplotlib."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import Collection, EllipseCollection, LineCollection, PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, offset_copy
from PIL.Image import Dither, Image, Quantize, fromarray

from tfdp_ros.model import Circle, Grid, Problem, Trajectory, Workspace
from tfdp_ros.plot.scene import MOST_NAMES, SOLID, Scene, extent, merged_cells, robot_color

_INCHES = 7.0  # the longer side of the map
_PNG_DPI, _GIF_DPI = 150, 90
_MOST_CELLS = 2000  # along a side
_FRAMES, _FRAME_MS, _PAUSE_MS = 100, 60, 900


def picture(scene: Scene) -> bytes:
    content = io.BytesIO()
    with _backdrop(scene, _PNG_DPI, opacity=0.9) as axes:
        _draw_robots(axes, scene.problem)
        _snapshot(axes).save(content, "PNG")
    return content.getvalue()


def animation(scene: Scene, progress: Callable[[str, float], None] | None) -> bytes:
    content, frames = io.BytesIO(), []
    with _backdrop(scene, _GIF_DPI, opacity=0.3) as axes:
        for frame in _frames(axes, scene.problem, scene.trajectories):
            frames.append(frame)
            if progress is not None:
                progress("drawing", len(frames) / (_FRAMES + 1))
    pace = [_PAUSE_MS, *[_FRAME_MS] * (len(frames) - 2), _PAUSE_MS]
    frames[0].save(content, "GIF", save_all=True, append_images=frames[1:], duration=pace, loop=0)
    return content.getvalue()


@contextmanager
def _backdrop(scene: Scene, dpi: int, opacity: float) -> Iterator[Axes]:
    """All but the robots, in a style that the user's own settings do not change."""
    with matplotlib.style.context("default"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # such a letter is drawn as a box
        axes = _new_axes(scene.problem.workspace, dpi)
        _draw_workspace(axes, scene.problem.workspace)
        _draw_tasks(axes, scene.problem, scene.trajectories, opacity)
        axes.set_title(scene.caption, loc="left", fontsize=10)
        yield axes


def _new_axes(workspace: Workspace, dpi: int) -> Axes:
    low, high = extent(workspace)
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
    if workspace.grid is not None:
        _draw_grid(axes, workspace.grid)
    circles = [shape for shape in workspace.obstacles if isinstance(shape, Circle)]
    outlines = [shape.points for shape in workspace.obstacles if not isinstance(shape, Circle)]
    # The edge keeps a wall visible when it is thinner than a pixel.
    style: dict[str, Any] = {"facecolors": SOLID, "edgecolors": SOLID, "linewidths": 0.4}
    axes.add_collection(PolyCollection(outlines, **style), autolim=False)
    if circles:
        _discs(axes, [each.center for each in circles], [each.radius for each in circles], **style)


def _draw_grid(axes: Axes, grid: Grid) -> None:
    cells = merged_cells(grid, _MOST_CELLS)
    rows, columns = grid.blocked.shape
    x, y, yaw = grid.origin
    axes.set_facecolor(SOLID)  # outside the grid is blocked
    axes.imshow(
        cells.astype(np.float32),
        cmap=LinearSegmentedColormap.from_list("cells", ["white", SOLID]),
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
    robots, colors = problem.robots, _colors(problem)
    width = 1.3 if len(robots) <= MOST_NAMES else 0.6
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
        if len(robots) <= MOST_NAMES
    ]
    return discs, names


def _frames(axes: Axes, problem: Problem, trajectories: Sequence[Trajectory]) -> Iterator[Image]:
    """Evenly timed frames that share one palette. The map is drawn once, under all of them."""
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
    canvas: Any = axes.figure.canvas
    if redraw:
        canvas.draw()
    return fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _colors(problem: Problem) -> list[tuple[float, float, float]]:
    return [robot_color(index) for index in range(len(problem.robots))]


def _discs(
    axes: Axes, centers: Sequence[Sequence[float]], radii: Sequence[float], **style: Any
) -> Collection:
    sizes = 2 * np.array(radii)
    discs = EllipseCollection(
        sizes, sizes, 0, units="xy", offsets=centers, transOffset=axes.transData, **style
    )
    axes.add_collection(discs, autolim=False)
    return discs
