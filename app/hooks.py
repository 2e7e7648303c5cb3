"""Where the classroom joins the service, which runs without it too."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from fastapi import Request
from sqlalchemy import ColumnElement, false
from sqlalchemy.orm import Session

from aligner.prompt import Pronunciation
from aligner.recording import Recording
from aligner.results import Assessment
from app.access.principal import Principal
from app.assessments.tables import StoredAssessment
from app.roster.tables import Learner

if TYPE_CHECKING:
    from aligner import Engine

Lexicon = Mapping[str, Sequence[Pronunciation]]
Priors = Mapping[str, Mapping[str, float]]


class Hooks:
    """Each method runs off the event loop, in its caller's transaction, and never commits."""

    def signed_in(self, session: Session, request: Request) -> Principal | None:
        """The teacher or admin behind a cookie, for a `/v1` call without a key. It checks CSRF on writes."""
        return None

    def lexicon(self, session: Session, class_id: int, language: str) -> Lexicon | None:
        """A class's corrected words, asked for with each upload that has a class and a text."""
        return None

    def priors(
        self, session: Session, school_id: int, class_id: int | None, language: str, l1: str | None
    ) -> Priors | None:
        """The substitution priors put to use for a group, asked for with each assessment."""
        return None

    def analyse(self, session: Session, engine: "Engine", stored: StoredAssessment, recording: Recording) -> None:
        """Work on a scored assessment after the reply, and again after re-scoring: replace what is there.

        Compute first and write last, since SQLite's write lock is held from the first write.
        """

    def corrected(self, session: Session, assessment_id: str, result: Assessment) -> Assessment:
        """The result with a teacher's verdicts and boundaries laid over it."""
        return result

    def not_for_adaptation(self) -> ColumnElement[bool]:
        """The assessments that are test material, which adaptation leaves out."""
        return false()

    def erasing(self, session: Session, which: ColumnElement[bool]) -> None:
        """Called just before the assessments that meet `which` are deleted."""

    def export(self, session: Session, learner: Learner) -> Iterable[tuple[str, bytes]]:
        """More files for a learner's archive, as names and contents."""
        return ()
