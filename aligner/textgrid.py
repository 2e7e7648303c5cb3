"""Praat TextGrids: results written as one, and users' own read."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from praatio.utilities import textgrid_io

from aligner.errors import InputError
from aligner.files import read_text
from aligner.results import Alignment, Assessment

# Both of Praat's text formats are a stream of quoted strings and free-standing numbers; the rest is comment.
_VALUE = re.compile(r"""!.*|("(?:[^"]|"")*+"|(?<![^\s=])[-+]?[\d.][\d.eE+-]*(?!\S))""")

_PHONE_TIER = re.compile(r"(.* - )?(phon(e|eme|ème|em)?s?|phonalign|segments?|mau)", re.IGNORECASE)
# As Praat's users, MAUS, SPPAS, HTK, the Montreal Forced Aligner and TIMIT write pauses and noises.
_PAUSE = re.compile(r"sil|sp|spn|pau|epi|h#|[#_+*.\-]+|<.*>", re.IGNORECASE)


class Interval(NamedTuple):
    start: float
    end: float
    label: str


Tiers = Mapping[str, Sequence[Interval]]


def tiers_of(result: Alignment | Assessment) -> dict[str, list[Interval]]:
    """`words` and `phones`; an assessment adds `heard`, `verdicts` and `insertions`. Unsaid phones have no interval."""
    tiers = {
        "words": _timed((word.start, word.end, word.text) for word in result.words),
        "phones": _timed((phone.start, phone.end, phone.expected) for phone in result.phones),
    }
    if isinstance(result, Assessment):
        tiers["heard"] = _timed((p.start, p.end, p.heard[0].phone) for p in result.phones if p.heard)
        tiers["verdicts"] = _timed((p.start, p.end, f"{p.verdict} {p.score}") for p in result.phones)
        tiers["insertions"] = _timed((i.start, i.end, " ".join(i.phones) or i.kind) for i in result.insertions)
    return tiers


def _timed(rows: Iterable[tuple[float | None, float | None, str]]) -> list[Interval]:
    return [Interval(start, end, label) for start, end, label in rows if start is not None and end is not None]


def to_textgrid(result: Alignment | Assessment) -> str:
    return format_textgrid(tiers_of(result), result.duration)


def format_textgrid(tiers: Tiers, duration: float) -> str:
    """Praat's long text format, to be saved as UTF-8. An interval that overlaps the one before it is shortened."""
    grid = {
        "xmin": 0.0,
        "xmax": duration,
        "tiers": [
            {"class": "IntervalTier", "name": name, "xmin": 0.0, "xmax": duration, "entries": _apart(tier, duration)}
            for name, tier in tiers.items()
        ],
    }
    return str(textgrid_io.getTextgridAsStr(grid, "long_textgrid", includeBlankSpaces=True))


def _apart(intervals: Sequence[Interval], duration: float) -> list[Interval]:
    kept, reached = [], 0.0
    for start, end, label in sorted(intervals):
        if max(start, reached) < min(end, duration):
            kept.append(Interval(max(start, reached), min(end, duration), label))
            reached = kept[-1].end
    return kept


def parse_textgrid(text: str, name: str = "The file") -> dict[str, list[Interval]]:
    """The labelled intervals of each interval tier, from Praat's long or short text format.

    praatio's reader is not used: it takes a cut-off file for a whole one, and drops the sign of a negative time.
    """
    values = (value for value in _VALUE.findall(text) if value)

    def label() -> str:
        value: str = next(values)
        if not value.startswith('"'):
            raise ValueError(value)
        return value[1:-1].replace('""', '"').strip()

    def number() -> float:
        return float(next(values))

    tiers: dict[str, list[Interval]] = {}
    try:
        if not label().startswith("ooTextFile") or label() != "TextGrid":
            raise ValueError
        _, _, tier_count = number(), number(), int(number())
        for index in range(1, tier_count + 1):
            kind, tier, _, _, size = label(), label(), number(), number(), int(number())
            entries = [Interval(number(), number() if kind == "IntervalTier" else 0, label()) for _ in range(size)]
            if kind == "IntervalTier":
                tiers[f"{tier} {index}" if tier in tiers else tier] = [entry for entry in entries if entry.label]
        if next(values, None):
            raise ValueError
    except (StopIteration, ValueError, OverflowError) as error:
        detail = f"{name} is not a whole TextGrid in Praat's text format. In Praat, use Save as text file."
        raise InputError("bad_textgrid", detail) from error
    return tiers


def read_textgrid(path: Path) -> dict[str, list[Interval]]:
    return parse_textgrid(read_text(path), str(path))


def phone_tier(tiers: Tiers, name: str, wanted: str | None = None) -> list[Interval]:
    """The phones, without pauses, of the tier called `wanted`, or else of the one that plainly holds phones."""
    if wanted:
        found = [tier for tier in tiers if tier.casefold() == wanted.casefold()]
    else:
        found = list(tiers) if len(tiers) == 1 else [tier for tier in tiers if _PHONE_TIER.fullmatch(tier)]
    if len(found) != 1:
        problem = f"has no tier {wanted!r}" if wanted else "does not show which tier holds the phones"
        raise InputError(
            "unknown_tier", f"{name} {problem}. Name one of its tiers: {', '.join(tiers) or 'it has none'}."
        )
    return [interval for interval in tiers[found[0]] if not _PAUSE.fullmatch(interval.label)]
