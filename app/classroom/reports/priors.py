"""An admin puts a group's substitution priors to use."""

import json
from datetime import datetime
from typing import Self

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import select

from aligner.confusions import substitution_priors
from app.access import audit
from app.access.principal import Admin
from app.access.visibility import find_class, one_or_404
from app.classroom.parameters import FirstLanguage, RowId
from app.classroom.reports.confusions import group_variants
from app.classroom.reports.scope import Filters, Group, current_scope
from app.classroom.reports.tables import GroupPriors
from app.database import now, upsert
from app.problems import Problem
from app.roster.refs import Ref
from app.roster.tables import SchoolClass
from app.services import AppServices, Db

router = APIRouter(prefix="/v1/admin/priors", tags=["Reports"])


class PriorsRequest(Filters):
    model_config = ConfigDict(extra="forbid")

    school_class: Ref | None = Field(default=None, alias="class")
    l1: FirstLanguage | None = None

    @model_validator(mode="after")
    def _one_group(self) -> Self:
        if (self.school_class is None) == (self.l1 is None):
            raise ValueError("give either `class` or `l1`")
        return self


class PriorsInUse(BaseModel):
    id: str
    language: str
    school_class: str | None = Field(serialization_alias="class")
    l1: str | None
    priors: dict[str, dict[str, float]] = Field(description="The probability of each substitute, by expected phone.")
    created_at: datetime


@router.post("", status_code=201)
def use_priors(body: PriorsRequest, principal: Admin, services: AppServices, session: Db) -> PriorsInUse:
    """Score the group's uploads with its present variants as priors. A variant is still reported as an error."""
    group: Group = body.l1 or find_class(session, principal, body.school_class or "")
    scope = current_scope(services, session, principal, group, body)
    priors = substitution_priors(group_variants(session, scope))
    if not priors:
        detail = "This group makes no substitution clearly more often than natives. Collect more recordings first."
        raise Problem(422, "no_variants", detail)
    class_id = group.id if isinstance(group, SchoolClass) else None
    latest = {"document": json.dumps(priors, ensure_ascii=False), "created_at": now()}
    owner = ["school_id", "language", "l1"] if class_id is None else ["class_id", "language"]
    add = upsert(session, GroupPriors).values(
        school_id=principal.school_id, language=scope.language, class_id=class_id, l1=body.l1, **latest
    )
    row = session.scalars(add.on_conflict_do_update(index_elements=owner, set_=latest).returning(GroupPriors)).one()
    audit.record(session, principal, "priors.use", row.id)
    return _entry(row, body.school_class)


@router.get("")
def list_priors(principal: Admin, session: Db) -> list[PriorsInUse]:
    query = select(GroupPriors, SchoolClass.ref).outerjoin(SchoolClass, GroupPriors.class_id == SchoolClass.id)
    rows = session.execute(query.where(GroupPriors.school_id == principal.school_id).order_by(GroupPriors.id))
    return [_entry(row, ref) for row, ref in rows]


@router.delete("/{id}", status_code=204)
def withdraw_priors(id: RowId, principal: Admin, session: Db) -> None:
    in_school = GroupPriors.school_id == principal.school_id
    session.delete(one_or_404(session, GroupPriors, "set of priors", GroupPriors.id == id, in_school))
    audit.record(session, principal, "priors.withdraw", id)


def _entry(row: GroupPriors, class_ref: str | None) -> PriorsInUse:
    priors = json.loads(row.document)
    return PriorsInUse(
        id=row.id, language=row.language, school_class=class_ref, l1=row.l1, priors=priors, created_at=row.created_at
    )
