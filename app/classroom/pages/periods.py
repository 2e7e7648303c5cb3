"""The language and the stretch of time that a page reports on."""

from datetime import timedelta
from typing import Annotated, Literal

from fastapi import Query
from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from aligner.languages import languages
from app.access.principal import Principal
from app.assessments.tables import StoredAssessment
from app.classroom.parameters import TargetLanguage
from app.classroom.reports.scope import Scope, attempts_of, usual_language
from app.database import now
from app.paging import Cursor
from app.roster.tables import Learner, SchoolClass

_DAYS = {"week": 7, "month": 30, "term": 91, "year": 365}


class _View(BaseModel):
    period: Literal["week", "month", "term", "year", "all"] = "term"
    language: TargetLanguage | None = None
    cursor: Cursor = None


View = Annotated[_View, Query()]


def page_scope(session: Session, principal: Principal, group: Learner | SchoolClass, view: _View) -> Scope:
    """A group with no attempts has no language either, and any will do to show that."""
    language = view.language or usual_language(session, principal, group)
    language = language or next(code for code, known in languages().items() if known.target)
    since = now().date() - timedelta(days=_DAYS[view.period] - 1) if view.period in _DAYS else None
    return Scope(principal, group, language, since)


def languages_practised(session: Session, scope: Scope) -> list[str]:
    query = select(StoredAssessment.language).where(attempts_of(scope.principal, scope.group)).distinct()
    return sorted({scope.language, *session.scalars(query)})
