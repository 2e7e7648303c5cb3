"""A job's changes of state. Each is one conditional statement, so that of two that race only one happens."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from app.database import new_id, now, upsert
from app.jobs.tables import UNDER_WAY, Job, JobKind, JobPart, JobSource, JobState
from app.jobs.tunings import Scope
from app.problems import Problem


def under_way(session: Session, subject: str) -> Job | None:
    return session.scalar(select(Job).where(Job.subject == subject, Job.state.in_(UNDER_WAY)))


def start(session: Session, kind: JobKind, scope: Scope) -> tuple[Job, bool]:
    """The scope's job, and whether it is a new one. A process that runs jobs will find it and hand it to DBOS."""
    subject, job_id = scope.subject(kind), new_id()
    session.execute(
        upsert(session, Job).values(id=job_id, kind=kind, subject=subject, **asdict(scope)).on_conflict_do_nothing()
    )
    if (job := under_way(session, subject)) is None:
        raise Problem(409, "conflict", "A job for this scope has just ended. Look at its result, or try again.")
    return job, job.id == job_id


def _change(session: Session, conditions: tuple[ColumnElement[bool], ...], **values: Any) -> list[str]:
    ids = list(session.scalars(update(Job).where(*conditions).values(**values).returning(Job.id)))
    session.execute(delete(JobPart).where(JobPart.job_id.in_(ids)))
    return ids


def end(session: Session, state: JobState, *which: ColumnElement[bool], **outcome: Any) -> bool:
    return bool(_change(session, (Job.state.in_(UNDER_WAY), *which), state=state, finished_at=now(), **outcome))


def begin_again(session: Session, *which: ColumnElement[bool], **values: Any) -> bool:
    """Queue a new attempt. Whatever is still running of the last one can no longer write."""
    fresh = {"state": "queued", "attempt": Job.attempt + 1, "done": 0, "total": 0, "error": None, "finished_at": None}
    ids = _change(session, which, **fresh, **values)
    session.execute(delete(JobSource).where(JobSource.job_id.in_(ids)))
    return bool(ids)
