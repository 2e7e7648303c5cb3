"""A confusion report as a grid that fits on a page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from aligner.confusions import ConfusionReport, Sound, Variant
from aligner.confusions.report import PhoneReport, is_same
from aligner.phonetics import SILENCE

_LEAST_SHARE = 0.05


@dataclass(frozen=True, slots=True)
class Cell:
    """`notable` says that natives are heard so clearly less often."""

    count: float
    percent: int
    notable: bool


@dataclass(frozen=True, slots=True)
class HeatMap:
    columns: list[str]
    rows: list[tuple[PhoneReport, dict[str, Cell]]]


def heat_map(report: ConfusionReport, variants: Sequence[Variant]) -> HeatMap:
    """The two languages' models of a phone share a column. What was heard once, or seldom, is left blank."""
    notable = {(variant.expected, variant.heard) for variant in variants}
    rows = []
    for row in report.phones:
        counts: dict[str, float] = defaultdict(float)
        for cell in row.heard:
            same = is_same(row.phone, report.language, Sound(cell.phone, cell.language))
            counts[row.phone if same else cell.phone] += cell.count
        total = sum(counts.values())
        cells = {
            heard: Cell(count, round(100 * count / total), (row.phone, heard) in notable)
            for heard, count in counts.items()
            if heard == row.phone or (count > 1 and count >= _LEAST_SHARE * total)
        }
        rows.append((row, cells))
    expected = [row.phone for row in report.phones]
    others = {heard for _, cells in rows for heard in cells} - {*expected}
    return HeatMap([*expected, *sorted(others, key=lambda phone: (phone == SILENCE, phone))], rows)
