"""Making a class, and putting a list of learners into it."""

import re
import secrets
import unicodedata
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.principal import Principal
from app.access.tables import KeyClass
from app.access.visibility import visible_learners
from app.classroom.accounts.cookies import account_id_of
from app.classroom.accounts.tables import AccountClass
from app.classroom.classes.class_lists import ListedLearner
from app.classroom.reports.progress import class_members
from app.database import upsert
from app.problems import Problem
from app.roster.enrolment import enrol, ensure
from app.roster.tables import Learner, SchoolClass


def new_ref(name: str) -> str:
    """Readable in an export, and unlike any id that a client would choose."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "-".join([*re.findall(r"[a-z0-9]+", plain)[:3], secrets.token_hex(3)])[-60:]


def add_class(session: Session, principal: Principal, ref: str | None, name: str, language: str) -> SchoolClass:
    """It becomes one of the caller's."""
    values = {"ref": ref or new_ref(name), "name": name, "language": language, "created_by_key": principal.key_id}
    add = upsert(session, SchoolClass).values(school_id=principal.school_id, **values).on_conflict_do_nothing()
    school_class: SchoolClass | None = session.scalar(add.returning(SchoolClass))
    if school_class is None:
        raise Problem(409, "class_exists", "The school has a class with this id. Choose another, or leave it out.")
    if account_id := account_id_of(principal):
        session.add(AccountClass(account_id=account_id, class_id=school_class.id))
    elif principal.key_id and principal.class_ids is not None and not principal.creates_classes:
        session.add(KeyClass(key_id=principal.key_id, class_id=school_class.id))
    return school_class


def enrol_listed(
    session: Session, principal: Principal, school_class: SchoolClass, listed: Sequence[ListedLearner], l1: str | None
) -> list[Learner]:
    """The same list twice enrols nobody twice: a learner without an id is known by their name in the class."""
    by_name = {learner.name: learner for learner in class_members(session, school_class) if learner.name}
    refs = [entry.ref for entry in listed if entry.ref]
    in_school = select(Learner.ref).where(Learner.school_id == principal.school_id, Learner.ref.in_(refs))
    if others := session.scalars(in_school.except_(in_school.where(visible_learners(principal)))).first():
        detail = f"The id {others!r} belongs to a learner outside your classes. An admin can add them to this class."
        raise Problem(409, "learner_exists", detail)
    learners = []
    for entry in listed:
        learner = None if entry.ref else by_name.get(entry.name or "")
        if learner is None:
            ref = entry.ref or new_ref(entry.name or "")
            learner = ensure(session, Learner, principal.school_id, ref, created_by_key=principal.key_id)
        learner.name, learner.l1 = entry.name or learner.name, entry.l1 or learner.l1 or l1
        enrol(session, school_class.id, learner.id)
        learners.append(learner)
    return learners
