"""Time-based phoneme scoring: how often each expected phone was heard as each sound."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from aligner.phonetics import SILENCE
from aligner.results import TimedPhone

MINIMUM_OVERLAP = 0.2
# Times are sums of frame shifts, so an overlap of exactly a fifth may come out a hair short.
_ROUNDING = 1e-6


class Sound(NamedTuple):
    """A phone that two languages have is two sounds, because each has its own model."""

    phone: str
    language: str | None


NOTHING = Sound(SILENCE, None)

# (expected phone, sound heard) -> tokens. A token may be shared among sounds, and its shares add up to one.
Tally = dict[tuple[str, Sound], float]


def time_tally(reference: Sequence[TimedPhone], hypothesis: Sequence[TimedPhone]) -> Tally:
    """Share each reference phone among the hypothesis phones that cover at least a fifth of it.

    Both lists are in order of time. Silence is a column but no row.
    """
    tally: Tally = defaultdict(float)
    first = 0
    for expected in reference:
        length = expected.end - expected.start
        if expected.phone == SILENCE or length <= 0:
            continue
        while first < len(hypothesis) and hypothesis[first].end <= expected.start:
            first += 1
        counted = []
        for index in range(first, len(hypothesis)):
            heard = hypothesis[index]
            if heard.start >= expected.end:
                break
            share = (min(heard.end, expected.end) - max(heard.start, expected.start)) / length
            if share >= MINIMUM_OVERLAP - _ROUNDING:
                counted.append((Sound(heard.phone, heard.language), share))
        total = sum(share for _, share in counted)
        for sound, share in counted:
            tally[expected.phone, sound] += share / total
    return dict(tally)


def add_up(tallies: Iterable[Tally]) -> Tally:
    total: Tally = defaultdict(float)
    for tally in tallies:
        for cell, count in tally.items():
            total[cell] += count
    return dict(total)


def rows(tally: Tally) -> dict[str, dict[Sound, float]]:
    """Each expected phone's sounds, the most frequent first."""
    grouped: dict[str, dict[Sound, float]] = {}
    for (expected, sound), count in sorted(tally.items(), key=lambda cell: (-cell[1], cell[0][1].phone)):
        grouped.setdefault(expected, {})[sound] = count
    return grouped
