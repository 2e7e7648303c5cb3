"""Classes and learners are created on first use, safely when two requests do it at once."""

from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.database import upsert
from app.roster.tables import Learner, Membership, SchoolClass

Member = TypeVar("Member", Learner, SchoolClass)


def ensure(session: Session, table: type[Member], school_id: int, ref: str, **if_new: str | None) -> Member:
    query = select(table).where(table.school_id == school_id, table.ref == ref)
    if (found := session.scalar(query)) is not None:
        return found
    session.execute(upsert(session, table).values(school_id=school_id, ref=ref, **if_new).on_conflict_do_nothing())
    return session.scalars(query).one()


def enrol(session: Session, class_id: int, learner_id: int) -> None:
    session.execute(
        upsert(session, Membership).values(class_id=class_id, learner_id=learner_id).on_conflict_do_nothing()
    )
