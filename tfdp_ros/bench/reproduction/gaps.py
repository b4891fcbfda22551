"""Experiments of our own, which vary what the paper leaves open to see what makes the gaps."""

from collections.abc import Sequence

from tfdp_ros.bench.reproduction.experiments import EXPERIMENTS, MAPS, PASSAGES, Size
from tfdp_ros.bench.reproduction.tables import Table, Variant
from tfdp_ros.methods.recipe import Recipe

# Cells of other tables to look into: the table, the variant, and the groups.
_Cells = Sequence[tuple[str, str, Sequence[str]]]
_PASSAGES = "Bottleneck-8", "Bottleneck-12", "Standoff-8", "Standoff-12"
_TFDP: _Cells = (
    ("main", "TFDP", ["Dense-18", "Room-18"]),
    ("first-guess", "TFDP, Voronoi", ["Dense-18", "Room-18"]),
    ("first-guess", "TFDP, straight", ["Dense-18"]),
    ("first-guess", "TFDP, Brownian", ["Dense-18"]),
    ("temperature", "σ 0.05, T 0.0001", ["Basic-18"]),
    ("temperature", "σ 0.1, T 0.0001", ["Basic-18"]),
    ("temperature", "σ 0.05, T 0.8", ["Dense-18"]),
    ("temperature", "σ 0.2, T 0.0001", ["Dense-18"]),
    ("temperature", "σ 0.2, T 0.8", ["Basic-18", "Dense-18"]),
    ("passages", "TFDP", _PASSAGES),
    ("large", "TFDP", ["Large-300"]),
)
_SDF: _Cells = (
    ("main", "SDF", ["Dense-18"]),
    ("sdf", "SDF, η 0.5, α 0.05", ["Dense-18", "Room-18"]),
    ("sdf", "SDF, η 0.2, α 0.05", ["Room-18"]),
)
_MPPI: _Cells = (
    ("passages", "MPPI", _PASSAGES[:3]),
    ("first-guess", "MPPI, straight", ["Dense-18"]),
    ("first-guess", "MPPI, Brownian", ["Dense-18"]),
    ("first-guess", "MPPI, Voronoi", ["Dense-18"]),
    ("large", "MPPI", ["Large-100"]),
)


def gap_tables(size: Size) -> list[Table]:
    variant, maps = size.variant, size.groups(MAPS, 6, 12, 18)
    default, bare = variant("Default"), variant("Bare radii", guards_steps=False)
    quiet = variant("No noise", temperature=(0, 0))
    loose, free = (variant(f"Speed weight {weight:g}", speed=weight) for weight in (0.05, 0.0))
    sdf = [
        default,
        variant("Bare radii, band 0.1", guards_steps=False, sdf_band=0.1),
        variant("Bare radii, speed weight 0.05", guards_steps=False, speed=0.05),
    ]
    mppi = [
        default,
        *(variant(f"Softness {softness}", mppi_softness=softness) for softness in (10, 30)),
        free,
    ]
    wide = size.groups([f"wide {each}" for each in PASSAGES], 8, 12)
    budgets = [
        variant(f"{count:,} samples", "joint-rrt", rrt_waits=False, rrt_samples=count)
        for count in (500, 5_000, 500_000)
    ]
    return [
        Table("gap-radii", maps, [default, bare]),
        Table("gap-step-bound", maps, [default, bare], measure="speed"),
        _revisited("gap-settings", size, _TFDP, [default, bare, loose, free, quiet]),
        Table("gap-maps", size.groups(["open room"], 18) + wide, [default, quiet]),
        Table("gap-rate", size.groups(MAPS, 6, 18), _rates(size)),
        _revisited("gap-sdf", size, _SDF, sdf),
        _revisited("gap-mppi", size, _MPPI, mppi),
        Table("gap-joint-rrt", size.groups(["dense"], 4), budgets),
    ]


def _rates(size: Size) -> list[Variant]:
    """Steps in which the noise, or the prior, is as large as at eta 0.5."""
    first, last = Recipe.temperature
    noisy = [
        size.variant(
            f"η {rate}, noise as at 0.5",
            rate=rate,
            temperature=(first * Recipe.rate / rate, last * Recipe.rate / rate),
        )
        for rate in (0.02, 0.1)
    ]
    kinetic = [Recipe.rate * weight for weight in Recipe.kinetic]
    stable = [
        size.variant(
            f"η 1, prior as at 0.5, speed weight {speed}", rate=1, kinetic=kinetic, speed=speed
        )
        for speed in (0.2, 0.025)
    ]
    return noisy + stable


def _revisited(name: str, size: Size, cells: _Cells, changes: list[Variant]) -> Table:
    """A row for each of these cells, and a column for each change to its recipe."""
    tables = {table.name: table for make in EXPERIMENTS.values() for table in make(size)}
    groups, quotes, bases = [], {}, {}
    for source, label, wanted in cells:
        table = tables[source]
        (base,) = (each for each in table.variants if each.label == label)
        for group in (each for each in table.groups if each.label in wanted):
            groups.append(row := group._replace(label=f"{group.label}, {label}"))
            bases[row.label] = base
            quotes[row.label, changes[0].label] = table.quotes[group.label, label]
    return Table(name, groups, changes, quotes, bases=bases)
