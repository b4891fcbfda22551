"""Experiments of our own, which vary what the paper leaves open to see what makes the gaps."""

from tfdp_ros.bench.reproduction.experiments import MAPS, PASSAGES, Size
from tfdp_ros.bench.reproduction.tables import Table


def gap_tables(size: Size) -> list[Table]:
    maps, passages, variant = size.groups(MAPS, 18), size.groups(PASSAGES, 8, 12), size.variant
    radii = [variant("Default"), variant("Bare radii", guards_steps=False)]
    speeds = [variant(f"Speed weight {weight:g}", speed=weight) for weight in (0.4, 0.05, 0.0)]
    softness = [
        variant(f"MPPI, softness {each:g}", "mppi", mppi_softness=each) for each in (0.1, 3, 10)
    ]
    small = size.groups(MAPS, 6, 12) + maps
    return [
        Table("gap-radii", small, radii),
        Table("gap-step-bound", small, radii, measure="speed"),
        Table("gap-speed", maps + passages, speeds),
        Table("gap-room", size.groups(["room", "open room"], 18), radii[:1]),
        Table("gap-door", size.groups(["wide bottleneck", "wide standoff"], 8, 12), radii[:1]),
        Table("gap-mppi", passages, softness),
    ]
