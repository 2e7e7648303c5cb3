"""Time-based scoring of recordings on disk."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from aligner.confusions.tally import Tally, add_up, time_tally
from aligner.corpus import Entry
from aligner.errors import InputError

if TYPE_CHECKING:
    from aligner import Engine


@dataclass(slots=True)
class CorpusTallies:
    """A tally for each first language that the recordings were recognised with."""

    by_l1: dict[str | None, Tally]
    recordings: int = 0
    skipped: list[str] = field(default_factory=list)


def tally_corpus(engine: "Engine", entries: Iterable[Entry], l1s: Sequence[str | None]) -> CorpusTallies:
    """A recording that cannot be read or aligned is noted and passed over."""
    total = CorpusTallies({l1: {} for l1 in l1s})
    for entry in entries:
        try:
            recording = entry.recording()
            tallies = {l1: time_tally(*engine.recognise(recording, entry.prompt, l1=l1)) for l1 in l1s}
        except InputError as error:
            total.skipped.append(f"{entry.id}: {error.detail}")
            continue
        total.by_l1 = {l1: add_up([total.by_l1[l1], tallies[l1]]) for l1 in l1s}
        total.recordings += 1
    return total
