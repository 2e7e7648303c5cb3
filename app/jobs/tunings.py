"""Which transform and which table of parallel models serve a request.

Each request reads the ids of the active ones, so that every process follows a change at once. Only their contents
are cached, which never change.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, and_, bindparam, exists, select, text, update
from sqlalchemy.orm import Session

from aligner.adaptation import Transform
from app.assessments.tables import StoredAssessment, StoredRecording
from app.jobs.tables import Job, JobKind, Tuning

# At most 100 kB each.
CACHED_TUNINGS = 128


@dataclass(frozen=True, slots=True)
class Scope:
    """A learner, a class or an L1 group, within a school. For re-scoring, any part may be left open."""

    school_id: int
    language: str | None
    learner_id: int | None = None
    class_id: int | None = None
    l1: str | None = None

    def subject(self, kind: JobKind) -> str:
        parts = (kind, self.school_id, self.language, self.learner_id, self.class_id, self.l1)
        return ":".join(str(part or "") for part in parts)

    @classmethod
    def of(cls, row: Job | StoredAssessment) -> "Scope":
        return cls(row.school_id, row.language, row.learner_id, row.class_id, row.l1)

    def kept_recordings(self) -> ColumnElement[bool]:
        """The scope's assessments that still have their audio."""
        given = (getattr(StoredAssessment, name) == value for name, value in asdict(self).items() if value)
        return and_(*given, exists().where(StoredRecording.assessment_id == StoredAssessment.id))


@dataclass(frozen=True, slots=True)
class Tuned:
    adaptation_id: str | None = None
    transform: Transform | None = None
    selection_id: str | None = None
    partners: dict[str, list[str]] | None = None


class _Contents:
    """Filled by the first request that needs it, through that request's own connection."""

    value: Any = None


@lru_cache(CACHED_TUNINGS)
def _contents_of(_job_id: str) -> _Contents:
    return _Contents()


_SLOTS = ("learner", "class", "l1", "selection")
_ACTIVE = select(Tuning.subject, Tuning.job_id, Tuning.model_version).where(
    # Spelled as in the partial index, or SQLite does not use it.
    text("active = true"),
    Tuning.subject.in_([bindparam(slot) for slot in _SLOTS]),
)


def active_tunings(session: Session, scope: Scope, model_version: str) -> Tuned:
    """`scope` holds all that is known of the speaker; the most specific transform wins."""
    if not (scope.learner_id or scope.class_id or scope.l1):
        return Tuned()
    school = scope.school_id, scope.language
    subjects = {
        "learner": Scope(*school, learner_id=scope.learner_id).subject("adaptation"),
        "class": Scope(*school, class_id=scope.class_id).subject("adaptation"),
        "l1": Scope(*school, l1=scope.l1).subject("adaptation"),
        "selection": Scope(*school, l1=scope.l1).subject("selection"),
    }
    rows = session.connection().execute(_ACTIVE, subjects)
    active = {subject: job_id for subject, job_id, version in rows if version == model_version}
    *adaptations, selection_id = (active.get(subjects[slot]) for slot in _SLOTS)
    adaptation_id = next(filter(None, adaptations), None)
    transform = _load(session, adaptation_id, Transform.from_bytes)
    partners = _load(session, selection_id, json.loads)
    return Tuned(transform and adaptation_id, transform, selection_id if partners is not None else None, partners)


def _load(session: Session, job_id: str | None, parse: Callable[[bytes], Any]) -> Any:
    if job_id is None:
        return None
    contents = _contents_of(job_id)
    if contents.value is None and (data := session.scalar(select(Tuning.data).where(Tuning.job_id == job_id))):
        contents.value = parse(data)
    return contents.value


def activate(session: Session, job: Job, model_version: str, data: bytes) -> None:
    retire = update(Tuning).where(Tuning.subject == job.subject, Tuning.active).values(active=False)
    replaced_id = session.scalar(retire.returning(Tuning.job_id))
    row = {"subject": job.subject, "model_version": model_version, "data": data}
    session.add(Tuning(job_id=job.id, active=True, replaced_id=replaced_id, **row))


def roll_back(session: Session, job: Job) -> bool:
    """Retire the job's tuning for the one that it replaced, if any. False when it was not active."""
    retire = update(Tuning).where(Tuning.job_id == job.id, Tuning.active).values(active=False)
    retired = session.execute(retire.returning(Tuning.replaced_id)).first()
    if retired is not None:
        session.execute(update(Tuning).where(Tuning.job_id == retired.replaced_id).values(active=True))
    return retired is not None
