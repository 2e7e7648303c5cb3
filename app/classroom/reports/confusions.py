"""A group's confusion report, and the variants that follow from it."""

import json
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from sqlalchemy import bindparam, or_, select
from sqlalchemy.orm import Session

from aligner.confusions import ConfusionReport, Tally, Variant, confusion_report, native_baseline, propose_variants
from app.classroom.reports.scope import Scope, TimeSum, pending, time_sum
from app.classroom.reports.tables import GroupPriors
from app.hooks import Priors

_PRIORS_IN_USE = (
    select(GroupPriors.document)
    .where(
        GroupPriors.school_id == bindparam("school_id"),
        GroupPriors.language == bindparam("language"),
        or_(GroupPriors.class_id == bindparam("class_id"), GroupPriors.l1 == bindparam("l1")),
    )
    .order_by(GroupPriors.class_id.is_(None))
)


@dataclass(frozen=True, slots=True)
class GroupConfusions(ConfusionReport):
    """`pending` recordings are scored but not in the figures yet. `l1` is given where the whole group shares it."""

    recordings: int
    pending: int
    since: date | None
    until: date | None


def group_confusions(session: Session, scope: Scope, total: TimeSum | None = None) -> GroupConfusions:
    total = total or time_sum(session, scope)
    shared_l1 = next(iter(total.l1s)) if len(total.l1s) == 1 else None
    report = confusion_report(total.tally, scope.language, shared_l1, _baseline(scope, total))
    return GroupConfusions(
        **{name: getattr(report, name) for name in report.__dataclass_fields__},
        recordings=total.l1s.total(),
        pending=pending(session, scope),
        since=scope.since,
        until=scope.until,
    )


def group_variants(session: Session, scope: Scope, total: TimeSum | None = None) -> list[Variant]:
    total = total or time_sum(session, scope)
    return propose_variants(total.tally, scope.language, _baseline(scope, total))


def _baseline(scope: Scope, total: TimeSum) -> Tally:
    """Natives as they are heard with the same mix of first languages' models beside their own."""
    mixed: Tally = {}
    for l1, recordings in total.l1s.items():
        for cell, count in native_baseline(scope.language, l1).items() if recordings else ():
            mixed[cell] = mixed.get(cell, 0) + count * recordings / total.l1s.total()
    return mixed


def priors_in_use(
    session: Session, school_id: int, class_id: int | None, language: str, l1: str | None
) -> Priors | None:
    """A class's priors win over those of a first language."""
    if class_id is None and l1 is None:
        return None
    values = {"school_id": school_id, "class_id": class_id, "language": language, "l1": l1}
    document = session.connection().scalar(_PRIORS_IN_USE, values)
    return _parsed(document) if document else None


@lru_cache(256)
def _parsed(document: str) -> Priors:
    priors: Priors = json.loads(document)
    return priors
