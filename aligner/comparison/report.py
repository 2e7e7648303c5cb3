"""A comparison as figures and as a plot."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from aligner.arrays import Doubles
from aligner.comparison.shifts import THRESHOLDS, Comparison, beyond
from aligner.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PAIRS_PLOTTED = 14


def figures(comparison: Comparison) -> dict[str, Any]:
    """Everything that `saywell compare` prints, ready for JSON."""
    return {
        "recordings": comparison.recordings,
        "phones": comparison.phones,
        **_summary(comparison.milliseconds),
        "boundaries_not_compared": comparison.not_compared,
        "intervals_by": comparison.sampling_unit,
        "shares": {f"over_{ms}ms": comparison.share(ms)._asdict() for ms in THRESHOLDS},
        "insertions": dict(comparison.insertions.most_common()),
        "deletions": dict(comparison.deletions.most_common()),
        "substitutions": {" → ".join(pair): count for pair, count in comparison.substitutions.most_common()},
        "speakers": {name: _summary(shifts) for name, shifts in comparison.grouped("speaker").items()},
        "class_pairs": {name: _summary(shifts) for name, shifts in comparison.grouped("classes").items()},
    }


def _summary(shifts: Doubles) -> dict[str, float]:
    return {
        "boundaries": len(shifts),
        **{f"over_{ms}ms_percent": round(100 * beyond(shifts, ms) / len(shifts), 3) for ms in THRESHOLDS},
        "mean_ms": round(float(np.abs(shifts).mean()), 3),
        "median_signed_ms": round(float(np.median(shifts)), 3),
    }


def plot(comparison: Comparison, path: Path) -> None:
    """The share of boundaries beyond each tolerance, and beyond 20 ms for the commonest pairs of classes."""
    figure = new_figure()
    curve, bars = figure.subplots(1, 2)
    shifts, tolerances = comparison.milliseconds, range(101)
    curve.plot(tolerances, [100 * beyond(shifts, ms) / len(shifts) for ms in tolerances])
    for ms in THRESHOLDS:
        percent, low, high = comparison.share(ms)
        curve.plot([ms, ms], [low, high], "k-", [ms], [percent], "ko")
        curve.annotate(f"{percent:.1f}%", (ms, percent), xytext=(8, 6), textcoords="offset points")
    curve.set(xlabel="Tolerance (ms)", ylabel="Boundaries beyond it (%)", xlim=(0, 100), ylim=(0, 100))
    pairs = list(comparison.grouped("classes").items())[:_PAIRS_PLOTTED][::-1]
    bars.barh([f"{name} ({len(group)})" for name, group in pairs], [100 * beyond(g, 20) / len(g) for _, g in pairs])
    bars.set(xlabel="Boundaries off by more than 20 ms (%)")
    save_figure(figure, path)


def new_figure() -> "Figure":
    # Matplotlib takes half a second to import, which only those who plot should pay.
    from matplotlib.figure import Figure

    return Figure(figsize=(11, 4.5), layout="constrained")


def save_figure(figure: "Figure", path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError("unknown_format", f"{path} cannot hold a plot. End its name in .png, .svg or .pdf.")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)
