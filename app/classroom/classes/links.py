"""Practice links. A link is no key: all that it can do is fetch a short-lived token for one learner in one class."""

import secrets

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.access.tables import Token
from app.classroom.classes.tables import PracticeLink
from app.classroom.reports.progress import class_members
from app.database import upsert
from app.roster.tables import Learner, SchoolClass

_CODE_BYTES = 16


def practice_links(session: Session, school_class: SchoolClass, base_url: str) -> list[tuple[Learner, str]]:
    """Each member's link, made when it is first asked for. The code is a fragment, which no server's log sees."""
    members = class_members(session, school_class)
    query = select(PracticeLink.learner_id, PracticeLink.code).where(PracticeLink.class_id == school_class.id)
    codes = dict(session.execute(query).all())
    if lacking := [learner.id for learner in members if learner.id not in codes]:
        rows = [
            {"class_id": school_class.id, "learner_id": learner_id, "code": secrets.token_urlsafe(_CODE_BYTES)}
            for learner_id in lacking
        ]
        session.execute(upsert(session, PracticeLink).on_conflict_do_nothing(), rows)
        codes = dict(session.execute(query).all())
    return [(learner, f"{base_url}practice#{codes[learner.id]}") for learner in members]


def withdraw_link(session: Session, school_class: SchoolClass, learner: Learner) -> None:
    """The tokens that were fetched with it stop working too."""
    for table in (PracticeLink, Token):
        session.execute(delete(table).where(table.class_id == school_class.id, table.learner_id == learner.id))
