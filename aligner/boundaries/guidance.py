"""Steering a search toward times that are already known, roughly or exactly."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from aligner.arrays import Flags, Ints
from aligner.boundaries.parallel import Partners, units_for
from aligner.features import frame_count
from aligner.hmm import ModelSet
from aligner.search import FrameScores, Units

# A phone's start and end in seconds. Either may be unknown.
Span = tuple[float | None, float | None]


@dataclass(frozen=True, slots=True)
class Trust:
    """A phone gains `reward` for each frame that it spends within `margin` seconds of its span."""

    margin: float
    reward: float


EXACT = Trust(margin=0.0, reward=100.0)


def within_spans(
    scores: FrameScores,
    models: ModelSet,
    partners: Partners,
    phones: Sequence[str],
    spans: Sequence[Span],
    trust: Trust,
) -> FrameScores:
    """Favour each phone inside its span, and silence outside them all."""
    frames, margin = len(scores.table), frame_count(trust.margin)
    units = {phone: units_for(models, phone, partners) for phone in set(phones)}
    favoured, covered = [], 0
    for phone, (start, end), (earliest, latest) in zip(phones, spans, _outer_bounds(spans, frames), strict=True):
        favoured += [(unit, earliest - margin, latest + margin) for unit in units[phone]]
        favoured.append((models.silence, covered - margin, (latest if start is None else earliest) + margin))
        covered = earliest if end is None else latest
    favoured.append((models.silence, covered - margin, frames))
    return _rewarded(scores, models, favoured, trust.reward)


def silent_within(scores: FrameScores, models: ModelSet, stretches: Iterable[tuple[float, float]]) -> FrameScores:
    """Make these stretches count as pauses, whatever is said in them."""
    favoured = [(models.silence, frame_count(start), frame_count(end)) for start, end in stretches]
    return _rewarded(scores, models, favoured, EXACT.reward) if favoured else scores


def _outer_bounds(spans: Sequence[Span], frames: int) -> list[tuple[int, int]]:
    """The frames that each phone may cover: where a time is unknown, the nearest known one beyond it."""
    times = np.array(spans, float).ravel() * frame_count(1)
    earliest = np.fmax.accumulate(np.concatenate([[0], times]))[1::2]
    latest = np.fmin.accumulate(np.concatenate([[frames], times[::-1]]))[:0:-1][1::2]
    return list(zip(np.rint(earliest).astype(int).tolist(), np.rint(latest).astype(int).tolist(), strict=True))


def _rewarded(
    scores: FrameScores, models: ModelSet, favoured: Sequence[tuple[int, int, int]], reward: float
) -> FrameScores:
    """`favoured` holds a unit, its first frame and its end."""
    has_table = scores.table.shape[1] > 0
    # The network scores every language's phones, and a copy of them all would double a long recording's memory.
    wanted = scores.columns if has_table else np.arange(len(scores.columns), dtype=np.int32)
    used, places = np.unique(wanted, return_inverse=True)
    table = scores.table.take(used, axis=1) if has_table else np.zeros((len(scores.table), len(used)), np.float32)
    marked, columns = np.zeros(table.shape, np.bool_), places.astype(np.int32)
    _mark(marked, columns, models.units, np.array(favoured, np.int32))
    np.add(table, np.float32(reward), out=table, where=marked)
    return scores._replace(table=table, columns=columns)


@njit(cache=True, nogil=True)
def _mark(table: Flags, columns: Ints, units: Units, favoured: Ints) -> None:
    for row in range(len(favoured)):
        unit, start, end = favoured[row, 0], max(favoured[row, 1], 0), min(favoured[row, 2], len(table))
        for frame in range(start, end):
            for state in range(units.first[unit], units.first[unit + 1]):
                table[frame, columns[units.density[state]]] = True
