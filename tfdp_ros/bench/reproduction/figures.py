"""The figures, each as the content of a PNG file."""

import io
import math
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle
from PIL import Image

from tfdp_ros.bench.cases import problem_of
from tfdp_ros.bench.reproduction.tables import Outcomes, Table, printable
from tfdp_ros.bench.trials import Setup, attempt_of
from tfdp_ros.diffusion.exact import outside_box_score, outside_disc_score
from tfdp_ros.diffusion.scores import psi
from tfdp_ros.methods.langevin import sdf_slope
from tfdp_ros.methods.recipe import Recipe
from tfdp_ros.model import Plan, Problem
from tfdp_ros.model.checks import Floats

Draw = Callable[[Problem, Plan | None, Path], None]  # `plot.draw`, which lies above this layer

_COLUMNS, _MOST_PANELS = 4, 24
_SIGMA, _RIM, _BOX = 0.5, 2.0, (4.0, 5.0)  # in radii, the robot's included


def maps_figure(table: Table, outcomes: Outcomes, draw: Draw) -> bytes:
    """Each group's first case with a certified plan; if there is none, the pipeline's plan."""
    cells = list(table.cells())
    figure, panels = _panels(len(cells), 4.0, 4.2)
    for axes, (group, _, trials) in zip(panels, cells, strict=False):
        fallback = trials[0]._replace(setup=Setup("auto"))
        trial = next((each for each in trials if outcomes[each].certified), fallback)
        with tempfile.TemporaryDirectory() as folder:
            draw(problem_of(trial.case), attempt_of(trial).plan, Path(folder, "map.png"))
            with Image.open(Path(folder, "map.png")) as picture:
                axes.imshow(np.asarray(picture), interpolation="lanczos")
        number = group.cases.index(trial.case)
        axes.set_title(f"{_text(group.label)}, case {number}, method {trial.setup.method}")
        axes.set_axis_off()
    return _png(figure)


def timeline_figure(table: Table, outcomes: Outcomes) -> bytes:
    """The share of plans that pass the paper's test, by step."""
    figure, panels = _panels(len(table.groups), 3.0, 2.9)
    for axes, group in zip(panels, table.groups, strict=False):
        for variant in table.variants:
            lines = [outcomes[trial].timeline for trial in variant.trials(group)]
            steps = np.arange(0, variant.setup.recipe.steps + 1, variant.setup.watch_every)
            passed = [[line[at : at + 1] == "1" for line in lines] for at in range(len(steps))]
            axes.plot(steps, 100 * np.mean(passed, axis=1), label=variant.label)
        axes.set(title=_text(group.label), xlabel="step", ylim=(-3, 103))
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("% free of collision at waypoints")
    panels[0].legend(loc="lower right", fontsize=7)
    return _png(figure)


def scores_figure() -> bytes:
    """The exact score times sigma squared, psi and SDF guidance, as fields and along a line."""
    figure, panels = _panels(8, 3.0, 3.0)
    lattice = np.stack(np.meshgrid(*[np.linspace(-3.4, 3.4, 16)] * 2), axis=-1)
    line = np.column_stack([np.linspace(0.01, 3.6, 200), np.zeros(200)])
    for is_disc, (*fields, profile) in ((True, panels[:4]), (False, panels[4:])):
        along = _pushes(line, is_disc)
        for axes, (name, push) in zip(fields, _pushes(lattice, is_disc).items(), strict=True):
            solid = Circle((0, 0), _RIM) if is_disc else Rectangle(np.divide(_BOX, -2), *_BOX)  # type: ignore[arg-type]
            axes.add_patch(solid).set_color("0.85")
            color = profile.plot(line[:, 0], along[name][:, 0], label=name)[0].get_color()
            arrows = *lattice.transpose(2, 0, 1), *push.transpose(2, 0, 1)
            axes.quiver(*arrows, color=color, scale=4, scale_units="xy", minlength=0, width=0.006)
            axes.set(title=name, aspect="equal")
        profile.axvspan(0, _RIM, color="0.85")
        profile.set(title=f"along y = 0, σ = {_SIGMA}", xlabel="x (radii)", ylabel="push (radii)")
        profile.legend(fontsize=8)
    return _png(figure)


def _pushes(points: Floats, is_disc: bool) -> dict[str, Floats]:
    def distance(at: Floats) -> Any:
        if is_disc:
            return np.linalg.norm(at, axis=-1) - _RIM
        beyond = abs(at) - np.divide(_BOX, 2)
        return np.linalg.norm(beyond.clip(min=0), axis=-1) + beyond.max(-1).clip(max=0)

    if is_disc:
        exact = outside_disc_score(points, (0, 0), _RIM, _SIGMA)
    else:
        exact = outside_box_score(points, (0, 0), _BOX, _SIGMA)
    slopes = [distance(points + nudge) - distance(points - nudge) for nudge in 1e-6 * np.eye(2)]
    away, depth = np.stack(slopes, axis=-1) / 2e-6, -distance(points)[..., None]
    return {
        "exact score times σ²": exact * _SIGMA**2,
        "ψ": away * psi(depth, _SIGMA),
        "SDF guidance": away * Recipe.sdf_scale * np.vectorize(sdf_slope)(depth, Recipe.sdf_band),
    }


def _panels(count: int, width: float, height: float) -> tuple[Figure, list[Any]]:
    count = min(count, _MOST_PANELS)
    rows, columns = math.ceil(count / _COLUMNS), min(count, _COLUMNS)
    figure = Figure(figsize=(width * columns, height * rows), dpi=100, constrained_layout=True)
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(count)]


def _text(label: str) -> str:
    """Matplotlib reads text between two bare dollar signs as a formula."""
    return printable(label).replace("$", r"\$")


def _png(figure: Figure) -> bytes:
    """With a palette, which makes the file a third of the size."""
    full, small = io.BytesIO(), io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # such a letter is drawn as a box
        figure.savefig(full, format="png")
    picture = Image.open(full).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    picture.save(small, "PNG", optimize=True)
    return small.getvalue()
