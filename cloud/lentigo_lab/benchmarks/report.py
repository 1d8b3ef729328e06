"""The figures beside their targets."""

from collections.abc import Iterator

from lentigo_lab.benchmarks.measuring import Figures

TARGETS = {
    "edge_speedup": (2, 3),
    "edge_large_speedup": (2, 4),
    "uplink_ratio": (100, 200),
    "edge_rss_mb": (300, 150),
    "cloud_speedup": (5, 10),
    "result_p95_ms": (100, 30),
    "classify_1000_ms": (10, 2),
    "api_p95_ms": (25, 10),
    "api_growth": (1.5, 1.1),
}
"""What must hold, and the goal."""
HEADINGS = "Key", "Measured", "Must", "Goal", "Verdict"


def rows(figures: Figures) -> Iterator[tuple[str, ...]]:
    """The figures behind a key follow it, indented."""
    for key, value in figures.items():
        shown = f"{value:,.{2 if value < 10 else 1 if value < 1000 else 0}f}"
        if key not in TARGETS:
            yield f"  {key}", shown, "", "", ""
            continue
        must, goal = TARGETS[key]
        sign, direction = (">=", 1) if goal > must else ("<=", -1)
        reached = sum(direction * value >= direction * target for target in (must, goal))
        verdict = ("falls short", "holds", "reaches the goal")[reached]
        yield key, shown, f"{sign} {must}", f"{sign} {goal}", verdict
