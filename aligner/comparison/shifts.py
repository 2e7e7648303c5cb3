"""How far a hypothesis's boundaries lie from a reference's."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from aligner.arrays import Doubles
from aligner.comparison.pairing import pair_up
from aligner.phonetics import articulations

# Milliseconds.
THRESHOLDS = (10, 20, 50)
PAUSE = "pause"


class Segment(NamedTuple):
    """A time is `None` where the labeller could not place it."""

    phone: str
    start: float | None
    end: float | None


Labelling = Sequence[Segment]


class Shift(NamedTuple):
    """Of one boundary, between two classes of phone. It is positive when the hypothesis is late."""

    recording: str
    speaker: str
    classes: tuple[str, str]
    milliseconds: float


class Share(NamedTuple):
    """A percentage and its 95% interval, which is unknown when there is only one recording."""

    percent: float
    low: float | None
    high: float | None


def reference_marks(spans: Sequence[tuple[float | None, float | None]]) -> Iterator[tuple[int, int, float]]:
    """Each boundary once: every phone's start, and its end where a pause follows. Yields phone, side (0, 1), time."""
    for index, (start, end) in enumerate(spans):
        if start is not None:
            yield index, 0, start
        if end is not None and (index + 1 == len(spans) or not _meet(end, spans[index + 1][0])):
            yield index, 1, end


def beyond(milliseconds: Doubles, threshold: float) -> int:
    # Rounded, so that a shift of exactly the threshold is not pushed over it by floating point.
    return int(np.count_nonzero(np.abs(milliseconds).round(3) > threshold))


@dataclass(slots=True)
class Comparison:
    """Collects recordings. A boundary is compared when the phones on both sides of it have adjacent partners."""

    shifts: list[Shift] = field(default_factory=list)
    recordings: int = 0
    phones: int = 0
    not_compared: int = 0
    insertions: Counter[str] = field(default_factory=Counter)
    deletions: Counter[str] = field(default_factory=Counter)
    substitutions: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, recording: str, speaker: str, reference: Labelling, hypothesis: Labelling) -> None:
        said, found = [segment.phone for segment in reference], [segment.phone for segment in hypothesis]
        partners = pair_up(said, _middles(reference), found, _middles(hypothesis)).tolist()
        self.recordings += 1
        self.phones += len(said)
        self.insertions.update(found[j] for j in sorted(set(range(len(found))) - set(partners)))
        self.deletions.update(phone for phone, j in zip(said, partners, strict=True) if j < 0)
        pairs = ((phone, found[j]) for phone, j in zip(said, partners, strict=True) if j >= 0)
        self.substitutions.update(pair for pair in pairs if pair[0] != pair[1])
        for i, side, time in reference_marks([(segment.start, segment.end) for segment in reference]):
            j, joined = partners[i], side == 0 and i > 0 and _meet(reference[i - 1].end, time)
            comparable = j >= 0 and (not joined or 0 <= partners[i - 1] == j - 1)
            placed = (hypothesis[j].end if side else hypothesis[j].start) if comparable else None
            if placed is None:
                self.not_compared += 1
                continue
            own, before = _class(said[i]), _class(said[i - 1]) if joined else PAUSE
            self.shifts.append(
                Shift(recording, speaker, (own, PAUSE) if side else (before, own), (placed - time) * 1e3)
            )

    @property
    def milliseconds(self) -> Doubles:
        return np.array([shift.milliseconds for shift in self.shifts])

    @property
    def sampling_unit(self) -> str:
        """What the intervals treat as independent: one speaker's boundaries are not."""
        return "speaker" if len({shift.speaker for shift in self.shifts}) > 1 else "recording"

    def share(self, threshold: float) -> Share:
        """Of boundaries off by more than `threshold` ms, with Student's interval for a ratio over clusters."""
        groups = self.grouped(self.sampling_unit).values()
        off, sizes = np.array([beyond(group, threshold) for group in groups]), np.array(list(map(len, groups)))
        share, count = off.sum() / sizes.sum(), len(sizes)
        if count < 2:
            return Share(100 * float(share), None, None)
        error = np.sqrt(((off - share * sizes) ** 2).sum() * count / (count - 1)) / sizes.sum()
        margin = stdtrit(count - 1, 0.975) * error
        return Share(*(100 * float(np.clip(value, 0, 1)) for value in (share, share - margin, share + margin)))

    def grouped(self, key: str) -> dict[str, Doubles]:
        """The shifts of each `speaker`, `recording` or pair of `classes`, the largest group first."""
        groups = defaultdict(list)
        for shift in self.shifts:
            groups[" – ".join(shift.classes) if key == "classes" else getattr(shift, key)].append(shift.milliseconds)
        return {name: np.array(group) for name, group in sorted(groups.items(), key=lambda item: -len(item[1]))}


def _meet(end: float | None, start: float | None) -> bool:
    return end is not None and start is not None and abs(end - start) < 1e-6


def _class(phone: str) -> str:
    return articulations()[phone].manner if phone in articulations() else "other"


def _middles(labelling: Labelling) -> Doubles:
    times = np.array([time for segment in labelling for time in (segment.start, segment.end)], float)
    return np.asarray(np.fmax.accumulate(np.concatenate([[0], times]))[1:].reshape(-1, 2).mean(axis=1))
