"""Turns each phone's probability of being wrong into a verdict, and names what was heard instead."""

from dataclasses import dataclass

import numpy as np

from aligner.arrays import Doubles
from aligner.results import Verdict
from aligner.verdicts.cues import wrong_cells
from aligner.verdicts.decisions import Thresholds
from aligner.verdicts.evidence import Evidence

_MOST_HEARD, _LEAST_HEARD = 3, 0.01
# A foreign sound must be this sure before it makes an otherwise good phone accented.
_SURE_ACCENT = 0.98


@dataclass(frozen=True, slots=True)
class JudgedPhone:
    """`said` is what step 2 should align within `frames`, and None when nothing was said. Phones are in IPA."""

    verdict: Verdict
    score: int
    substitution_confidence: float
    heard: list[tuple[str, float]]
    said: str | None
    frames: tuple[int, int]


def judged_phones(
    evidence: Evidence, wrong: Doubles, unsaid: Doubles, marks: Doubles, thresholds: Thresholds
) -> list[JudgedPhone]:
    """The heads say how likely an error is, and whether it is a gap. The search says which substitute it would be."""
    expected, best, each = evidence.expected, evidence.edits.best, np.arange(len(wrong))
    names, is_wrong = expected.candidates.phones, wrong_cells(expected)
    substitutes, accents = (
        (evidence.edits.posteriors * cells)[:, :-1] for cells in (is_wrong, ~is_wrong & ~expected.accepted)
    )
    totals = substitutes.sum(axis=1)
    unsaid = np.where(totals > 0, unsaid, 1.0) * is_wrong[:, -1]
    confidence, flagged = wrong * (1 - unsaid), wrong >= thresholds.wrong
    deleted = flagged & (unsaid > 0.5)
    # In a word that was skipped whole, even a phone that natives may drop is missing.
    word_frames, word_gaps = (np.bincount(expected.word, each)[expected.word] for each in (best.lengths, deleted))
    skipped = (word_frames == 0) & (word_gaps > 0)
    deleted, marks = deleted | skipped, np.where(skipped, 0.0, marks)
    accented = ~flagged & ((marks < thresholds.accented) | (accents.sum(axis=1) > _SURE_ACCENT))
    shares = substitutes * (confidence / np.maximum(totals, 1e-300))[:, None]
    shares += accents * (accented * (1 - wrong))[:, None]
    shares = np.column_stack([shares, wrong * unsaid])
    shares[each, expected.own] = 1 - shares.sum(axis=1)
    shares[:, -1] = 0.0
    likeliest, rivals = np.argsort(-shares, axis=1)[:, :_MOST_HEARD], substitutes.argmax(axis=1)
    odds = np.take_along_axis(shares, likeliest, axis=1).round(3).tolist()

    phones = []
    for index, (phone, own, columns) in enumerate(
        zip(expected.prompt.phones, expected.own.tolist(), likeliest.tolist(), strict=True)
    ):
        frames = int(best.starts[index]), int(best.ends[index])
        listed = zip(columns, odds[index], strict=True)
        heard = [(phone if column == own else names[column], p) for column, p in listed if p >= _LEAST_HEARD]
        verdict: Verdict = "accented" if accented[index] else "correct"
        # The search cannot hear a glottal stop, so step 2 is left to find it.
        said = phone if frames[0] < frames[1] or own == len(names) else None
        if deleted[index]:
            verdict, heard, said = "deleted", [], None
        elif flagged[index]:
            verdict, said = "substituted", names[rivals[index]]
        score = round(100 * float(marks[index]))
        phones.append(JudgedPhone(verdict, score, round(float(confidence[index]), 4), heard, said, frames))
    return phones
