"""A result as its teacher corrected it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from aligner.results import AssessedPhone, AssessedWord, Assessment, Heard, Verdict
from aligner.text import spell
from app.classroom.corrections.tables import Correction

_SCORES: dict[Verdict, int] = {"correct": 100, "accented": 70, "substituted": 0, "deleted": 0}

# By the index of the phone in the result.
Corrections = Mapping[int, Correction]


def places(result: Assessment) -> list[tuple[int, int]]:
    """Each phone's word, and its place in that word."""
    seen: Counter[int] = Counter()
    found = []
    for phone in result.phones:
        found.append((phone.word, seen[phone.word]))
        seen[phone.word] += 1
    return found


def matched(rows: Iterable[Correction], result: Assessment) -> dict[int, Correction]:
    by_place = {(row.word, row.place): row for row in rows}
    if not by_place:
        return {}
    return {
        index: by_place[place]
        for index, place in enumerate(places(result))
        if place in by_place and by_place[place].expected == result.phones[index].expected
    }


def load_corrections(session: Session, assessment_id: str, result: Assessment) -> dict[int, Correction]:
    return matched(session.scalars(select(Correction).where(Correction.assessment_id == assessment_id)), result)


def overlay(result: Assessment, corrections: Corrections) -> Assessment:
    """The result itself stays as it is."""
    if not corrections or result.scores is None:
        return result
    phones = list(result.phones)
    for index, correction in corrections.items():
        phones[index] = _overruled(phones[index], correction, result)
    _move_boundaries(phones, corrections)

    pairs = list(zip(result.phones, phones, strict=True))
    by_word = defaultdict(list)
    for before, after in pairs:
        by_word[before.word].append((before, after))
    words = tuple(_word(word, by_word[index]) for index, word in enumerate(result.words))
    scores = replace(
        result.scores, overall=_moved(result.scores.overall, pairs), accuracy=_moved(result.scores.accuracy, pairs)
    )
    return replace(result, phones=tuple(phones), words=words, scores=scores)


def _overruled(phone: AssessedPhone, correction: Correction, result: Assessment) -> AssessedPhone:
    verdict = cast(Verdict | None, correction.verdict)
    if verdict is None:
        return phone
    phone = replace(
        phone,
        verdict=verdict,
        score=_SCORES[verdict],
        substitution_confidence=float(verdict == "substituted"),
        tip=None,
    )
    if verdict == "deleted":
        return replace(phone, heard=(), start=None, end=None, branch=None, start_confidence=None, end_confidence=None)
    if verdict != "substituted":
        return replace(phone, heard=(Heard(phone.expected, 1.0),))
    said = correction.heard and spell(correction.heard, result.alphabet, result.language)
    return replace(phone, heard=(Heard(said, 1.0),) if said else ())


def _move_boundaries(phones: list[AssessedPhone], corrections: Corrections) -> None:
    """A boundary that two phones share moves for both."""
    timed = {i: (p.start, p.end) for i, p in enumerate(phones) if p.start is not None and p.end is not None}
    starts = {i: row.start for i, row in corrections.items() if row.start is not None and i in timed}
    ends = {i: row.end for i, row in corrections.items() if row.end is not None and i in timed}
    for left, right in pairwise(timed):
        shared = timed[left][1] >= timed[right][0]
        if left in ends and (shared or ends[left] > timed[right][0]):
            starts.setdefault(right, ends[left])
        if right in starts and (shared or starts[right] < timed[left][1]):
            ends.setdefault(left, starts[right])
    latest = 0.0
    for index, (start, end) in timed.items():
        # Re-scoring may have put the engine's other boundaries on the wrong side of the teacher's.
        start = max(starts.get(index, start), latest)
        latest = max(ends.get(index, end), start)
        phone = phones[index]
        phones[index] = replace(
            phone,
            start=start,
            end=latest,
            start_confidence=1.0 if index in starts else phone.start_confidence,
            end_confidence=1.0 if index in ends else phone.end_confidence,
        )


def _word(word: AssessedWord, pairs: Sequence[tuple[AssessedPhone, AssessedPhone]]) -> AssessedWord:
    if all(before == after for before, after in pairs):
        return word
    times = [time for _, phone in pairs for time in (phone.start, phone.end) if time is not None]
    return replace(
        word,
        start=min(times, default=None),
        end=max(times, default=None),
        score=_moved(word.score, pairs),
        skipped=all(phone.verdict == "deleted" for _, phone in pairs),
    )


def _moved(score: int, pairs: Sequence[tuple[AssessedPhone, AssessedPhone]]) -> int:
    """The score makes up the same share of its distance to 100, or to 0, as its phones do of theirs."""
    before, after = (sum(phone.score for phone in side) / len(pairs) for side in zip(*pairs, strict=True))
    if after > before:
        return round(100 - (100 - score) * (100 - after) / (100 - before))
    return round(score * after / before) if before else score
