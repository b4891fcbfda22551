"""A table sets groups of cases against variants of a method. It is written as Markdown and CSV."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from tfdp_ros.bench.cases import Group
from tfdp_ros.bench.report import table_lines
from tfdp_ros.bench.reproduction.summary import Mean, Rate, Summary, summarize
from tfdp_ros.bench.trials import REFUSED, Outcome, Setup, Trial
from tfdp_ros.methods.recipe import Recipe

Outcomes = Mapping[Trial, Outcome]
Quote = float | tuple[float, float]  # the paper's figure, or the range that it gives

GAP = 10  # points of success; a wider gap to the paper is set in bold
_MEASURES = {
    "success": "Success in %, by the paper's test / by the certificate, with 95% Wilson intervals.",
    "speed": "Success in %, by the paper's test and its step bound, with 95% Wilson intervals.",
    "time": "CPU seconds for a run on one thread: the mean ± 2 standard errors.",
    "length": "Metres a robot, in plans that pass the paper's test: the mean ± 2 standard errors.",
}


class Variant(NamedTuple):
    label: str
    setup: Setup
    most_cases: int | None = None  # a slow one takes only the first so many of a group
    most_robots: float = math.inf  # and no larger case

    def trials(self, group: Group) -> list[Trial]:
        cases = [case for case in group.cases if case.robots <= self.most_robots]
        return [Trial(case, self.setup) for case in cases[: self.most_cases]]


@dataclass(frozen=True)
class Table:
    name: str
    groups: Sequence[Group]
    variants: Sequence[Variant]
    quotes: Mapping[tuple[str, str], Quote] = field(default_factory=dict)  # by the two labels
    measure: str = "success"
    is_turned: bool = False  # a row for each variant, and not for each group
    bases: Mapping[str, Variant] = field(default_factory=dict)  # what a group's variants change

    def cells(self) -> Iterator[tuple[Group, Variant, list[Trial]]]:
        for group in self.groups:
            for variant in self.variants:
                base = self.bases.get(group.label)
                if trials := (variant if base is None else _changed(base, variant)).trials(group):
                    yield group, variant, trials


def _changes(recipe: Recipe) -> dict[str, Any]:
    """The settings that differ from the default."""
    values = ((each, getattr(recipe, each.name)) for each in fields(recipe))
    return {each.name: value for each, value in values if value != each.default}


def _changed(base: Variant, change: Variant) -> Variant:
    recipe = replace(base.setup.recipe, **_changes(change.setup.recipe))
    return base._replace(setup=base.setup._replace(recipe=recipe))


def markdown(table: Table, outcomes: Outcomes) -> str:
    texts = {
        (group.label, variant.label): _cell(
            table.measure,
            [outcomes[trial] for trial in trials],
            table.quotes.get((group.label, variant.label)),
        )
        for group, variant, trials in table.cells()
    }
    grid = [["", *(variant.label for variant in table.variants)]] + [
        [
            _escaped(group.label),
            *(texts.get((group.label, v.label), "not run") for v in table.variants),
        ]
        for group in table.groups
    ]
    header, *rows = zip(*grid, strict=True) if table.is_turned else grid
    caption = f"{_MEASURES[table.measure]} {_counts(table)}"
    return "\n".join([caption, "", *table_lines(header, rows)])


def _counts(table: Table) -> str:
    """A sentence on how many cases the cells have."""
    counts: dict[str, set[int]] = {}
    for *_, trials in table.cells():
        counts.setdefault(trials[0].setup.method, set()).add(len(trials))
    spans = {method: _span(min(each), max(each)) for method, each in counts.items()}
    if len(set(spans.values())) == 1:
        return f"Cases in a cell: {spans.popitem()[1]}."
    return f"Cases in a cell: {', '.join(f'{n} for `{method}`' for method, n in spans.items())}."


def _span(low: float, high: float) -> str:
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"


def _cell(measure: str, outcomes: list[Outcome], quote: Quote | None) -> str:
    summary, refused = summarize(outcomes), sum(each.status == REFUSED for each in outcomes)
    if refused == len(outcomes):
        return REFUSED
    lines = [
        {
            "success": f"{_rate(summary.at_waypoints)} / {_rate(summary.certified)}",
            "speed": _rate(summary.with_speed),
            "time": _mean(summary.cpu_seconds),
            "length": _mean(summary.length),
        }[measure]
    ]
    if refused:
        lines.append(f"{refused} {REFUSED}")
    if quote is not None:
        (low, high), share = _ends(quote), summary.at_waypoints.share
        bold = "**" if measure == "success" and not low - GAP <= round(share) <= high + GAP else ""
        lines.append(f"{bold}paper: {_span(low, high)}{bold}")
    return "<br>".join(lines)


def _ends(quote: Quote) -> tuple[float, float]:
    return quote if isinstance(quote, tuple) else (quote, quote)


def _rate(rate: Rate) -> str:
    return "{:.0f} [{:.0f}, {:.0f}]".format(*rate)


def _mean(figure: Mean) -> str:
    if figure.mean is None:
        return "none"
    digits = max(0, 2 - math.floor(math.log10(max(figure.mean, 1e-3))))
    spread = "" if figure.error is None else f" ± {2 * figure.error:.{digits}f}"
    return f"{figure.mean:.{digits}f}{spread}"


def printable(text: str) -> str:
    """A folder's name may have line breaks, or bytes that are no text."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", printable(text))


def summary_csv(table: Table, outcomes: Outcomes) -> str:
    """Every statistic of every cell, whichever of them the Markdown shows."""
    parts = {name: kind._fields for name, kind in Summary.__annotations__.items()}
    header = [f"{name}_{part}" for name, each in parts.items() for part in each]
    rows: list[list[Any]] = [["group", "variant", "cases", *header, "paper_low", "paper_high"]]
    for group, variant, trials in table.cells():
        summary: Iterable[Any] = summarize([outcomes[trial] for trial in trials])
        quote = table.quotes.get((group.label, variant.label))
        figures = [value for figure in summary for value in figure]
        quoted = (None, None) if quote is None else _ends(quote)
        rows.append([group.label, variant.label, len(trials), *figures, *quoted])
    return _csv(rows)


def runs_csv(outcomes: Outcomes) -> str:
    """A row for each run, with the settings in which its recipe differs from the default."""
    header = "source", "robots", "seed", "method", "first_guess", "recipe", *Outcome._fields
    rows: list[Sequence[Any]] = [header]
    for (case, (method, guess, recipe, _)), outcome in outcomes.items():
        changes = " ".join(f"{name}={value}" for name, value in _changes(recipe).items())
        rows.append([*case[:3], method, guess, changes, *outcome])
    return _csv(rows)


def _csv(rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_field(value) for value in row] for row in rows)
    return text.getvalue()


def _field(value: Any) -> Any:
    if isinstance(value, str):  # a spreadsheet would run a name that looks like a formula
        return "'" * value.startswith(("=", "+", "-", "@")) + printable(value)
    return f"{value:.6g}" if isinstance(value, float) else value
