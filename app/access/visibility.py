"""Who may see a row is part of the query: each function here gives the condition for one table."""

from typing import TypeVar

from sqlalchemy import ColumnElement, Select, and_, or_, select
from sqlalchemy.orm import Session

from app.access.principal import Principal
from app.assessments.tables import StoredAssessment
from app.database import Base
from app.problems import not_found
from app.roster.tables import Learner, Membership, SchoolClass

Row = TypeVar("Row", bound=Base)


def _members(class_ids: frozenset[int]) -> Select[int]:
    return select(Membership.learner_id).where(Membership.class_id.in_(class_ids))


def visible_classes(principal: Principal) -> ColumnElement[bool]:
    conditions = [SchoolClass.school_id == principal.school_id]
    if principal.class_ids is not None:
        conditions.append(SchoolClass.id.in_(principal.class_ids))
    if principal.learner_id is not None:
        own = select(Membership.class_id).where(Membership.learner_id == principal.learner_id)
        conditions.append(SchoolClass.id.in_(own))
    return and_(*conditions)


def visible_learners(principal: Principal) -> ColumnElement[bool]:
    in_school = Learner.school_id == principal.school_id
    if principal.learner_id is not None:
        return in_school & (Learner.id == principal.learner_id)
    if principal.class_ids is None:
        return in_school
    reasons: list[ColumnElement[bool]] = [Learner.id.in_(_members(principal.class_ids))]
    if principal.role == "client":
        reasons.append(Learner.created_by_key == principal.key_id)
    return in_school & or_(*reasons)


def visible_assessments(principal: Principal) -> ColumnElement[bool]:
    """An attempt belongs to the class that it was made in, so enrolling a learner reveals no other class's work."""
    # The sum keeps SQLite from walking the whole school's index, where a teacher's classes are a small part of it.
    school = StoredAssessment.school_id + 0 if principal.role == "teacher" else StoredAssessment.school_id
    conditions = [school == principal.school_id]
    if principal.learner_id is not None:
        conditions.append(StoredAssessment.learner_id == principal.learner_id)
    if principal.class_ids is not None:
        reasons: list[ColumnElement[bool]] = [StoredAssessment.class_id.in_(principal.class_ids)]
        if principal.role == "teacher":
            of_own_learner = StoredAssessment.learner_id.in_(_members(principal.class_ids))
            reasons.append(StoredAssessment.class_id.is_(None) & of_own_learner)
        elif principal.key_id is not None:
            reasons.append(StoredAssessment.key_id == principal.key_id)
        conditions.append(or_(*reasons))
    return and_(*conditions)


def one_or_404(session: Session, table: type[Row], what: str, *conditions: ColumnElement[bool]) -> Row:
    row = session.scalar(select(table).where(*conditions))
    if row is None:
        raise not_found(what)
    return row


def find_class(session: Session, principal: Principal, ref: str) -> SchoolClass:
    return one_or_404(session, SchoolClass, "class", SchoolClass.ref == ref, visible_classes(principal))


def find_learner(session: Session, principal: Principal, ref: str) -> Learner:
    return one_or_404(session, Learner, "learner", Learner.ref == ref, visible_learners(principal))


def find_assessment(session: Session, principal: Principal, assessment_id: str) -> StoredAssessment:
    wanted = StoredAssessment.id == assessment_id
    return one_or_404(session, StoredAssessment, "assessment", wanted, visible_assessments(principal))
