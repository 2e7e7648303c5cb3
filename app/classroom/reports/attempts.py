"""Whole results with their corrections, read in bulk, and examples of a learner's mistakes among them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import and_, exists, select
from sqlalchemy.orm import Session

from aligner.confusions import in_ipa, said
from aligner.results import FLAGGED, Assessment
from app.assessments.store import ASSESSMENT_JSON, PROMPT_JSON
from app.assessments.tables import StoredAssessment, StoredRecording, StoredResult
from app.classroom.corrections.overlay import matched, overlay
from app.classroom.corrections.tables import Correction
from app.classroom.reports.packing import Labels
from app.classroom.reports.scope import Scope
from app.classroom.reports.tables import RecordingTally

CURRENT_RESULT = and_(
    StoredResult.assessment_id == StoredAssessment.id, StoredResult.revision == StoredAssessment.revision
)
HAS_AUDIO = exists().where(StoredRecording.assessment_id == StoredAssessment.id)
_BATCH = 500
_EXAMPLES = 3
_ATTEMPTS_SEARCHED = 500

# The expected phone, and what was said for it.
Swap = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Example:
    """The word that holds the mistake."""

    assessment_id: str
    word: str
    start: float
    end: float


def corrected_results(session: Session, ids: Sequence[str]) -> Iterator[tuple[StoredAssessment, Assessment]]:
    """In the order of `ids`, and in IPA. An attempt that was erased meanwhile is left out."""
    for first in range(0, len(ids), _BATCH):
        batch = ids[first : first + _BATCH]
        corrections = defaultdict(list)
        for row in session.scalars(select(Correction).where(Correction.assessment_id.in_(batch))):
            corrections[row.assessment_id].append(row)
        query = select(StoredAssessment, StoredResult.document, StoredResult.prompt).join(StoredResult, CURRENT_RESULT)
        found = {row[0].id: row for row in session.execute(query.where(StoredAssessment.id.in_(batch)))}
        for stored, document, prompt in filter(None, map(found.get, batch)):
            result = ASSESSMENT_JSON.validate_json(document)
            result = overlay(result, matched(corrections[stored.id], result))
            yield stored, in_ipa(result, PROMPT_JSON.validate_json(prompt))


def examples(session: Session, scope: Scope, swaps: Sequence[Swap]) -> dict[Swap, list[Example]]:
    """The latest few of each. Tallies tell which results are worth opening."""
    latest = (
        select(StoredAssessment.id, RecordingTally.by_verdict).join(RecordingTally).where(scope.attempts, HAS_AUDIO)
    )
    rows = session.execute(latest.order_by(StoredAssessment.created_at.desc()).limit(_ATTEMPTS_SEARCHED)).all()
    labels = Labels(session)
    lacking, ids = dict.fromkeys(swaps, _EXAMPLES), []
    for assessment_id, packed in rows:
        if not any(lacking.values()):
            break
        held = {(expected, heard.phone) for expected, heard, _ in labels.cells(packed)}
        if useful := [swap for swap in swaps if lacking[swap] and swap in held]:
            ids.append(assessment_id)
            lacking |= {swap: lacking[swap] - 1 for swap in useful}

    found: dict[Swap, list[Example]] = {swap: [] for swap in swaps}
    for stored, result in corrected_results(session, ids):
        for phone in result.phones:
            word, own = result.words[phone.word], found.get((phone.expected, said(phone)))
            if phone.verdict in FLAGGED and own is not None and word.start is not None and word.end is not None:
                example = Example(stored.id, word.text, word.start, word.end)
                if len(own) < _EXAMPLES and example not in own:
                    own.append(example)
    return found
