"""A teacher overrules a verdict or moves a boundary."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from aligner.phonetics import articulations
from aligner.results import Assessment, Verdict
from app.access.principal import Principal, Staff, Teacher
from app.access.visibility import find_assessment
from app.assessments.store import load_result
from app.assessments.tables import StoredAssessment
from app.classroom.corrections.overlay import load_corrections, overlay, places
from app.classroom.corrections.tables import Correction
from app.classroom.parameters import RowId
from app.classroom.reports.analysis import lock_tallies, retally
from app.problems import Problem, not_found
from app.services import Db

router = APIRouter(prefix="/v1/assessments/{id}/corrections", tags=["Corrections"])

PhoneIndex = Annotated[int, Path(ge=0, description="The phone's place in the result's `phones`, from 0.")]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Change(BaseModel):
    """What is left out stays as it is."""

    verdict: Verdict | None = None
    heard: str | None = Field(default=None, max_length=8, description="With `substituted`: what was said, in IPA.")
    start: Seconds | None = None
    end: Seconds | None = None


@dataclass(frozen=True, slots=True)
class CorrectedResult:
    """`result` has the corrections in it, and `corrected` indexes their phones. The original is kept."""

    result: Assessment
    corrected: list[int]


@router.get("")
def read_corrected_result(id: RowId, principal: Staff, session: Db) -> CorrectedResult:
    stored = find_assessment(session, principal, id)
    return corrected_result(session, stored, load_result(session, stored))


@router.patch("/{index}")
def correct_phone(id: RowId, index: PhoneIndex, change: Change, principal: Teacher, session: Db) -> CorrectedResult:
    """Reports, exports and adaptation use the correction from now on."""
    stored, original = _open(session, principal, id, index)
    corrections = load_corrections(session, id, original)
    if index not in corrections:
        word, place = places(original)[index]
        blank = dict.fromkeys(("verdict", "heard", "start", "end"))
        row = Correction(assessment_id=id, word=word, place=place, expected=original.phones[index].expected, **blank)
        row.actor = principal.actor
        corrections[index] = session.merge(row)
    correction = corrections[index]
    correction.actor = principal.actor
    if change.heard is not None and (change.verdict != "substituted" or change.heard not in articulations()):
        raise Problem(422, "invalid_correction", "`heard` is one IPA phone, and goes with the verdict `substituted`.")
    if change.verdict is not None:
        correction.verdict, correction.heard = change.verdict, change.heard
    if change.start is not None or change.end is not None:
        _move(overlay(original, corrections), corrections, index, change)
    retally(session, stored)
    return corrected_result(session, stored, original)


@router.delete("/{index}")
def undo_correction(id: RowId, index: PhoneIndex, principal: Teacher, session: Db) -> CorrectedResult:
    stored, original = _open(session, principal, id, index)
    if correction := load_corrections(session, id, original).get(index):
        session.delete(correction)
        retally(session, stored)
    return corrected_result(session, stored, original)


def corrected_result(session: Session, stored: StoredAssessment, original: Assessment) -> CorrectedResult:
    corrections = load_corrections(session, stored.id, original)
    return CorrectedResult(overlay(original, corrections), sorted(corrections))


def _open(
    session: Session, principal: Principal, assessment_id: str, index: int
) -> tuple[StoredAssessment, Assessment]:
    stored = find_assessment(session, principal, assessment_id)
    original = load_result(session, stored)
    if index >= len(original.phones):
        raise not_found("phone")
    lock_tallies(session, stored)
    return stored, original


def _move(current: Assessment, corrections: dict[int, Correction], index: int, change: Change) -> None:
    spans = {i: (p.start, p.end) for i, p in enumerate(current.phones) if p.start is not None and p.end is not None}
    if index not in spans:
        raise Problem(422, "invalid_correction", "This phone was not said, so it has no boundaries to move.")
    before = max((i for i in spans if i < index), default=-1)
    after = min((i for i in spans if i > index), default=-1)
    start = spans[index][0] if change.start is None else round(change.start, 4)
    end = spans[index][1] if change.end is None else round(change.end, 4)
    fits_before = change.start is None or before < 0 or spans[before][0] < start
    fits_after = change.end is None or (end <= current.duration if after < 0 else end < spans[after][1])
    if not (start < end and fits_before and fits_after):
        detail = "A boundary must stay inside the recording, and leave some time to the phones on both sides of it."
        raise Problem(422, "invalid_correction", detail)
    # The newer of two corrections to one boundary wins.
    if change.start is not None:
        corrections[index].start = start
        if before in corrections and spans[before][1] >= min(start, spans[index][0]):
            corrections[before].end = None
    if change.end is not None:
        corrections[index].end = end
        if after in corrections and spans[after][0] <= max(end, spans[index][1]):
            corrections[after].start = None
