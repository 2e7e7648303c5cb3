"""Tallying a recording when it is scored, corrected or erased."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from aligner.confusions import corrected_time_tally, in_ipa, verdict_tally
from aligner.prompt import Prompt, Word
from aligner.recording import Recording
from aligner.results import Assessment, TimedPhone
from app.assessments.store import load_prompt, load_result
from app.assessments.tables import StoredAssessment
from app.classroom.corrections.overlay import load_corrections, overlay
from app.classroom.reports.packing import Labels, summed
from app.classroom.reports.tables import DayTally, Recognition, RecordingTally
from app.database import upsert

if TYPE_CHECKING:
    from aligner import Engine

Passes = tuple[Sequence[TimedPhone], Sequence[TimedPhone]]
_PASSES_JSON: TypeAdapter[Passes] = TypeAdapter(Passes)
_DayKey = tuple[int, str, str, date]


def analyse(session: Session, engine: "Engine", stored: StoredAssessment, recording: Recording) -> None:
    prompt = load_prompt(session, stored)
    result = in_ipa(load_result(session, stored), prompt)
    read = _words_read(result, prompt)
    passes = engine.recognise(recording, read, l1=stored.l1) if read.words else ([], [])
    lock_tallies(session, stored)
    session.merge(Recognition(assessment_id=stored.id, document=_PASSES_JSON.dump_json(passes).decode()))
    retally(session, stored)


def _words_read(result: Assessment, prompt: Prompt) -> Prompt:
    """The pronunciations that were scored. A skipped word is left out: its phones would be forced on other speech."""
    phones = defaultdict(list)
    for phone in result.phones:
        if not result.words[phone.word].skipped:
            phones[phone.word].append(phone.expected)
    return replace(prompt, words=tuple(Word(tuple(own)) for own in phones.values()), alphabet="ipa")


def lock_tallies(session: Session, stored: StoredAssessment) -> DayTally:
    """Whoever changes a recording's tally holds the row of its day."""
    return _lock_day(session, (stored.school_id, stored.language, stored.l1 or "", stored.created_at.date()))


def _lock_day(session: Session, key: _DayKey) -> DayTally:
    values = dict(zip(("school_id", "language", "l1", "day"), key, strict=True))
    session.execute(upsert(session, DayTally).values(values).on_conflict_do_nothing())
    return session.get_one(DayTally, key, with_for_update=True, populate_existing=True)


def retally(session: Session, stored: StoredAssessment) -> None:
    day = lock_tallies(session, stored)
    prompt, original = load_prompt(session, stored), load_result(session, stored)
    corrections = load_corrections(session, stored.id, original)
    result = in_ipa(overlay(original, corrections), prompt)
    if result.scores is None:
        return
    recognition = session.get(Recognition, stored.id)
    reference, hypothesis = _PASSES_JSON.validate_json(recognition.document) if recognition else ([], [])
    overruled = {index for index, correction in corrections.items() if correction.verdict}
    labels = Labels(session)
    by_time = labels.pack(corrected_time_tally(reference, hypothesis, in_ipa(original, prompt), result, overruled))

    earlier = session.scalar(select(RecordingTally.by_time).where(RecordingTally.assessment_id == stored.id))
    day.by_time = summed([day.by_time, by_time], [earlier or b""])
    day.recordings += earlier is None
    by_verdict = labels.pack(verdict_tally(result))
    session.merge(
        RecordingTally(assessment_id=stored.id, overall=result.scores.overall, by_time=by_time, by_verdict=by_verdict)
    )
    session.flush()


def forget(session: Session, which: ColumnElement[bool]) -> None:
    """Take the assessments that meet `which` out of every sum."""
    attempts = select(
        StoredAssessment.id,
        StoredAssessment.school_id,
        StoredAssessment.language,
        StoredAssessment.l1,
        StoredAssessment.created_at,
    )
    days: dict[_DayKey, list[str]] = defaultdict(list)
    for assessment_id, school_id, language, l1, created_at in session.execute(attempts.where(which)):
        days[school_id, language, l1 or "", created_at.date()].append(assessment_id)
    for key, ids in sorted(days.items()):
        day = _lock_day(session, key)
        gone = delete(RecordingTally).where(RecordingTally.assessment_id.in_(ids)).returning(RecordingTally.by_time)
        taken = session.scalars(gone).all()
        day.by_time, day.recordings = summed([day.by_time], taken), day.recordings - len(taken)
        if not day.recordings:
            session.delete(day)
    session.flush()
