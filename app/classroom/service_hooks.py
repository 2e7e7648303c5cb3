"""What the classroom does when the service scores, adapts, exports and erases."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fastapi import Request
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from aligner.recording import Recording
from aligner.results import Assessment
from app.access.principal import Principal
from app.assessments.tables import StoredAssessment
from app.classroom.accounts import cookies
from app.classroom.corrections.overlay import load_corrections, overlay
from app.classroom.corrections.tables import Correction
from app.classroom.prompts.lexicon import class_lexicon
from app.classroom.prompts.tables import ListedPrompt, PromptList
from app.classroom.reports import analysis
from app.classroom.reports.confusions import priors_in_use
from app.classroom.reports.tables import Recognition
from app.hooks import Hooks, Lexicon, Priors
from app.roster.tables import Learner

if TYPE_CHECKING:
    from aligner import Engine

_CORRECTION_FIELDS = ("assessment_id", "word", "place", "expected", "verdict", "heard", "start", "end", "changed_at")


class ClassroomHooks(Hooks):
    def signed_in(self, session: Session, request: Request) -> Principal | None:
        principal = cookies.signed_in(session, request)
        if principal is not None and request.method not in ("GET", "HEAD"):
            cookies.check_csrf(request, request.headers.get(cookies.CSRF_HEADER, ""))
        return principal

    def lexicon(self, session: Session, class_id: int, language: str) -> Lexicon | None:
        return class_lexicon(session, class_id, language) or None

    def priors(
        self, session: Session, school_id: int, class_id: int | None, language: str, l1: str | None
    ) -> Priors | None:
        return priors_in_use(session, school_id, class_id, language, l1)

    def analyse(self, session: Session, engine: "Engine", stored: StoredAssessment, recording: Recording) -> None:
        analysis.analyse(session, engine, stored, recording)

    def corrected(self, session: Session, assessment_id: str, result: Assessment) -> Assessment:
        return overlay(result, load_corrections(session, assessment_id, result))

    def not_for_adaptation(self) -> ColumnElement[bool]:
        tests = select(ListedPrompt.id).join(PromptList).where(PromptList.kind == "test")
        # Never NULL, so that its negation keeps the attempts that name no prompt.
        return StoredAssessment.prompt_id.is_not(None) & StoredAssessment.prompt_id.in_(tests)

    def erasing(self, session: Session, which: ColumnElement[bool]) -> None:
        analysis.forget(session, which)

    def export(self, session: Session, learner: Learner) -> Iterable[tuple[str, bytes]]:
        own = StoredAssessment.learner_id == learner.id
        corrections = session.scalars(select(Correction).join(StoredAssessment).where(own))
        rows = [{field: getattr(row, field) for field in _CORRECTION_FIELDS} for row in corrections]
        yield "corrections.json", json.dumps(rows, ensure_ascii=False, indent=1, default=str).encode()
        for row in session.scalars(select(Recognition).join(StoredAssessment).where(own)):
            yield f"recognitions/{row.assessment_id}.json", row.document.encode()
