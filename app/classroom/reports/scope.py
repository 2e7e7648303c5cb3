"""Which recordings a report is about, and their sum."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Annotated, Self

from fastapi import Query
from pydantic import BaseModel, Field, model_validator
from sqlalchemy import ColumnElement, and_, func, select
from sqlalchemy.orm import Session

from aligner.confusions import Tally
from app.access.principal import Principal
from app.access.visibility import visible_assessments
from app.assessments.analysis import analyse_due
from app.assessments.tables import StoredAssessment
from app.classroom.parameters import TargetLanguage
from app.classroom.reports.packing import Labels
from app.classroom.reports.tables import DayTally, RecordingTally
from app.problems import Problem
from app.roster.tables import Learner, SchoolClass
from app.services import Services

_CATCH_UP = 20

# A learner, a class, the speakers of a first language, or everybody.
Group = Learner | SchoolClass | str | None


class Filters(BaseModel):
    language: TargetLanguage | None = Field(
        default=None, description="By default the class's, or else that of the latest attempt.", examples=["fr"]
    )
    since: date | None = Field(default=None, description="The first day that counts, in UTC.")
    until: date | None = Field(default=None, description="The last day that counts, in UTC.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.until < self.since:
            raise ValueError("`until` is before `since`")
        return self


QueryFilters = Annotated[Filters, Query()]


@dataclass(frozen=True, slots=True)
class Scope:
    principal: Principal
    group: Group
    language: str
    since: date | None = None
    until: date | None = None

    @property
    def attempts(self) -> ColumnElement[bool]:
        conditions = [attempts_of(self.principal, self.group), StoredAssessment.language == self.language]
        if self.since:
            conditions.append(StoredAssessment.created_at >= datetime.combine(self.since, time.min, UTC))
        if self.until:
            conditions.append(StoredAssessment.created_at <= datetime.combine(self.until, time.max, UTC))
        return and_(*conditions)


def attempts_of(principal: Principal, group: Group) -> ColumnElement[bool]:
    """The group was found for this caller. Whoever may see a class sees all that was submitted to it."""
    if isinstance(group, SchoolClass) and principal.learner_id is None:
        return StoredAssessment.class_id == group.id
    if group is None:
        return visible_assessments(principal)
    if isinstance(group, str):
        return visible_assessments(principal) & (StoredAssessment.l1 == group)
    column = StoredAssessment.learner_id if isinstance(group, Learner) else StoredAssessment.class_id
    return visible_assessments(principal) & (column == group.id)


def usual_language(session: Session, principal: Principal, group: Group) -> str | None:
    if isinstance(group, SchoolClass) and group.language:
        return group.language
    newest_first = select(StoredAssessment.language).order_by(StoredAssessment.created_at.desc())
    return session.scalar(newest_first.where(attempts_of(principal, group)).limit(1))


def scope_of(session: Session, principal: Principal, group: Group, filters: Filters) -> Scope:
    language = filters.language or usual_language(session, principal, group)
    if language is None:
        raise Problem(422, "language_needed", "There are no attempts to tell the language from. Give `language`.")
    return Scope(principal, group, language, filters.since, filters.until)


@dataclass(frozen=True, slots=True)
class TimeSum:
    """`l1s` counts the recordings of each first language."""

    tally: Tally
    l1s: Counter[str | None]


def time_sum(session: Session, scope: Scope) -> TimeSum:
    principal = scope.principal
    if isinstance(scope.group, str) and principal.class_ids is None and principal.learner_id is None:
        days = select(DayTally.recordings, DayTally.by_time).where(
            DayTally.school_id == principal.school_id,
            DayTally.language == scope.language,
            DayTally.l1 == scope.group,
            DayTally.day.between(scope.since or date.min, scope.until or date.max),
        )
        rows = session.execute(days).all()
        l1s: Counter[str | None] = Counter({scope.group: sum(recordings for recordings, _ in rows)})
        return TimeSum(Labels(session).unpack(packed for _, packed in rows), l1s)
    own = select(StoredAssessment.l1, RecordingTally.by_time).join(RecordingTally).where(scope.attempts)
    found = session.connection().execute(own).all()
    return TimeSum(Labels(session).unpack(packed for _, packed in found), Counter(l1 for l1, _ in found))


def pending(session: Session, scope: Scope) -> int:
    """Recordings that are scored, but not yet tallied. The few that wait are found first, through their index."""
    waiting = select(StoredAssessment.id).where(StoredAssessment.analysis_due.is_not(None))
    if session.scalar(waiting.limit(1)) is None:
        return 0
    return session.scalar(select(func.count()).where(StoredAssessment.id.in_(waiting), scope.attempts)) or 0


def caught_up(services: Services, session: Session, scope: Scope) -> Scope:
    """A report asked for right after an upload tallies that upload itself. A longer backlog shows as `pending`."""
    if 0 < pending(session, scope) <= _CATCH_UP:
        analyse_due(services, scope.attempts, _CATCH_UP)
    return scope


def current_scope(services: Services, session: Session, principal: Principal, group: Group, filters: Filters) -> Scope:
    return caught_up(services, session, scope_of(session, principal, group, filters))
