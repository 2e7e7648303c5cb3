"""Scores over time and mastery of each phone, for a class and for a learner."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from aligner.confusions import PhoneMastery, phone_mastery, weak_phones
from app.assessments.tables import StoredAssessment
from app.classroom.reports.packing import Labels
from app.classroom.reports.scope import Scope
from app.classroom.reports.tables import RecordingTally
from app.roster.tables import Learner, Membership, SchoolClass

# The recent score is the mean of this many attempts, and the trend compares it with as many before them.
RECENT = 10
_FEWEST_FOR_A_TREND = 4
_SHOWN_PHONES = 3

# The teacher's corrections are in the tally, which a new attempt does not have yet.
OVERALL = func.coalesce(RecordingTally.overall, StoredAssessment.overall)


class _Attempt(NamedTuple):
    learner_id: int | None
    created_at: datetime
    overall: int
    by_verdict: bytes | None


@dataclass(frozen=True, slots=True)
class LearnerSummary:
    """`trend` is in points. `weak` holds up to three phones, the most surely wrong first."""

    learner: str
    name: str | None
    l1: str | None
    attempts: int
    recent_score: int | None
    trend: int | None
    last_scores: tuple[int, ...]
    last_attempt_at: datetime | None
    weak: tuple[PhoneMastery, ...]


@dataclass(frozen=True, slots=True)
class HardSound(PhoneMastery):
    """`learners` counts those for whom this phone is a weak one."""

    learners: int


@dataclass(frozen=True, slots=True)
class ClassOverview:
    """Learners come lowest recent score first, then those without attempts."""

    language: str
    attempts: int
    learners: tuple[LearnerSummary, ...]
    hardest: tuple[HardSound, ...]


@dataclass(frozen=True, slots=True)
class DayScore:
    day: date
    attempts: int
    score: int


@dataclass(frozen=True, slots=True)
class LearnerProgress:
    language: str
    summary: LearnerSummary
    days: tuple[DayScore, ...]
    phones: tuple[PhoneMastery, ...]


def class_members(session: Session, school_class: SchoolClass) -> Sequence[Learner]:
    members = session.scalars(select(Learner).join(Membership).where(Membership.class_id == school_class.id))
    return sorted(members, key=lambda learner: (learner.name or learner.ref).casefold())


def class_overview(session: Session, scope: Scope, school_class: SchoolClass) -> ClassOverview:
    attempts = _attempts(session, scope)
    labels = Labels(session)
    by_learner = defaultdict(list)
    for attempt in attempts:
        by_learner[attempt.learner_id].append(attempt)
    summaries = []
    struggling: Counter[str] = Counter()
    for learner in class_members(session, school_class):
        phones = _mastery(labels, by_learner[learner.id])
        struggling.update(weak_phones(phones).keys())
        summaries.append(_summary(learner, by_learner[learner.id], phones))
    phones = _mastery(labels, attempts)
    hard = weak_phones(phones).keys() | {phone for phone, learners in struggling.items() if learners > 1}
    return ClassOverview(
        language=scope.language,
        attempts=len(attempts),
        learners=tuple(sorted(summaries, key=lambda found: (found.recent_score is None, found.recent_score))),
        hardest=tuple(
            HardSound(found.phone, found.count, found.wrong, found.level, found.mistakes, struggling[found.phone])
            for found in phones
            if found.phone in hard
        ),
    )


def learner_progress(session: Session, scope: Scope, learner: Learner) -> LearnerProgress:
    attempts = _attempts(session, scope)
    phones = _mastery(Labels(session), attempts)
    days = []
    for day, own in groupby(attempts, lambda attempt: attempt.created_at.date()):
        scores = [attempt.overall for attempt in own]
        days.append(DayScore(day, len(scores), round(fmean(scores))))
    return LearnerProgress(scope.language, _summary(learner, attempts, phones), tuple(days), tuple(phones))


def _attempts(session: Session, scope: Scope) -> list[_Attempt]:
    query = (
        select(StoredAssessment.learner_id, StoredAssessment.created_at, OVERALL, RecordingTally.by_verdict)
        .outerjoin(RecordingTally)
        .where(scope.attempts, StoredAssessment.overall.is_not(None))
        .order_by(StoredAssessment.created_at)
    )
    return list(map(_Attempt._make, session.connection().execute(query)))


def _mastery(labels: Labels, attempts: Sequence[_Attempt]) -> list[PhoneMastery]:
    return phone_mastery(labels.unpack(attempt.by_verdict or b"" for attempt in attempts))


def _summary(learner: Learner, attempts: Sequence[_Attempt], phones: Sequence[PhoneMastery]) -> LearnerSummary:
    scores = [attempt.overall for attempt in attempts[-2 * RECENT :]]
    half = len(scores) // 2
    weak = weak_phones(phones)
    return LearnerSummary(
        learner=learner.ref,
        name=learner.name,
        l1=learner.l1,
        attempts=len(attempts),
        recent_score=round(fmean(scores[-RECENT:])) if scores else None,
        trend=round(fmean(scores[half:]) - fmean(scores[:half])) if len(scores) >= _FEWEST_FOR_A_TREND else None,
        last_scores=tuple(scores),
        last_attempt_at=attempts[-1].created_at if attempts else None,
        weak=tuple(found for found in phones if found.phone in weak)[:_SHOWN_PHONES],
    )
