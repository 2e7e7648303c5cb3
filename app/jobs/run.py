"""One attempt at a job, as its steps see it."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from app.jobs.tables import UNDER_WAY, Job, JobPart
from app.services import Services

HELD_OUT_SHARE = 0.2
# Enough parts to keep many workers busy, and few enough that their outputs stay small.
MOST_PARTS = 100
SMALLEST_PART = 16


class Superseded(Exception):
    """The job was cancelled, erased or begun again."""


class Interrupted(BaseException):
    """The process is stopping. DBOS records no outcome for what is no `Exception`, so the step will run again."""


@dataclass(frozen=True, slots=True)
class Run:
    services: Services
    job_id: str
    attempt: int

    @property
    def current(self) -> ColumnElement[bool]:
        return (Job.id == self.job_id) & (Job.attempt == self.attempt) & Job.state.in_(UNDER_WAY)

    def job(self, session: Session) -> Job:
        if (job := session.scalar(select(Job).where(self.current))) is None:
            raise Superseded
        return job

    @contextmanager
    def writing(self) -> Iterator[tuple[Session, Job]]:
        """A transaction that holds the job's row, and happens only while this attempt is the current one."""
        with self.services.sessions.begin() as session:
            job = session.scalar(update(Job).where(self.current).values(state="running").returning(Job))
            if job is None:
                raise Superseded
            yield session, job

    def pause(self) -> None:
        """Between two recordings: requests go first, and a job that is no longer wanted stops."""
        self.services.pool.give_way()
        if self.services.stopping.is_set():
            raise Interrupted
        with self.services.sessions() as session:
            self.job(session)


@dataclass(frozen=True, slots=True)
class Outcome:
    figures: dict[str, Any]
    # A transform or a table that did better than what is there, and so becomes active.
    tuning: bytes | None = None


@dataclass(frozen=True, slots=True)
class Plan:
    parts: list[JobPart]
    total: int
    learner_ids: frozenset[int] = frozenset()


class Kind(Protocol):
    """What each kind of job offers. Any of these may run twice."""

    def plan(self, session: Session, services: Services, job: Job) -> Plan: ...

    def do_part(self, run: Run, job: Job, assessment_ids: Sequence[str]) -> bytes: ...

    def conclude(self, session: Session, services: Services, job: Job, parts: Sequence[JobPart]) -> Outcome: ...


def in_parts(ids: Sequence[str], *, held_out: bool = False) -> list[JobPart]:
    size = max(SMALLEST_PART, -(-len(ids) // MOST_PARTS))
    return [JobPart(assessment_ids=list(ids[i : i + size]), held_out=held_out) for i in range(0, len(ids), size)]


def is_held_out(names: Sequence[str]) -> Callable[[str], bool]:
    """A fifth of the names, chosen by the name alone: the same data splits the same way on any server."""
    ranked = sorted(set(names), key=lambda name: (zlib.crc32(name.encode()), name))
    return set(ranked[: max(1, round(len(ranked) * HELD_OUT_SHARE))]).__contains__
