"""For which learner and class a caller speaks, and whether they may."""

from dataclasses import dataclass, replace

from sqlalchemy import and_, bindparam, exists, select
from sqlalchemy.orm import Session

from app.access.principal import Principal
from app.access.tables import KeyClass
from app.access.visibility import find_learner
from app.database import upsert
from app.problems import not_found
from app.roster.enrolment import enrol, ensure
from app.roster.tables import Learner, Membership, School, SchoolClass


@dataclass(frozen=True, slots=True)
class Attribution:
    """A ref without its id names a learner or a class that is yet to be created."""

    learner: str | None = None
    school_class: str | None = None
    learner_id: int | None = None
    class_id: int | None = None
    l1: str | None = None
    enrolled: bool = False


_LOOK_UP = (
    select(
        Learner.id.label("learner_id"),
        Learner.l1,
        Learner.created_by_key.label("learner_creator"),
        SchoolClass.id.label("class_id"),
        SchoolClass.created_by_key.label("class_creator"),
        exists().where(Membership.learner_id == Learner.id, Membership.class_id == SchoolClass.id).label("enrolled"),
    )
    .select_from(School)
    .outerjoin(Learner, and_(Learner.school_id == School.id, Learner.ref == bindparam("learner")))
    .outerjoin(SchoolClass, and_(SchoolClass.school_id == School.id, SchoolClass.ref == bindparam("school_class")))
    .where(School.id == bindparam("school"))
)
_OWN_LEARNER = select(Learner.ref).where(Learner.id == bindparam("id"))
_OWN_CLASS = select(SchoolClass.ref).where(SchoolClass.id == bindparam("id"))


def attribute(session: Session, principal: Principal, learner: str | None, school_class: str | None) -> Attribution:
    """Check the ids that a caller gave. This writes nothing, so a refused upload leaves no trace."""
    connection = session.connection
    if principal.role == "learner":
        own = connection().scalar(_OWN_LEARNER, {"id": principal.learner_id})
        if own is None or learner not in (None, own):
            raise not_found("learner")
        learner = own
        if school_class is None and principal.token_class_id:
            school_class = connection().scalar(_OWN_CLASS, {"id": principal.token_class_id})
    if learner is None and school_class is None:
        return Attribution()
    wanted = {"school": principal.school_id, "learner": learner, "school_class": school_class}
    found = connection().execute(_LOOK_UP, wanted).one()
    if school_class is not None:
        allowed = _may_use(principal, found.class_id, found.class_creator)
        if not allowed or (principal.role == "learner" and not found.enrolled):
            raise not_found("class")
    elif learner and found.learner_id and principal.class_ids is not None and found.learner_creator != principal.key_id:
        find_learner(session, principal, learner)
    return Attribution(learner, school_class, found.learner_id, found.class_id, found.l1, found.enrolled)


def _may_use(principal: Principal, class_id: int | None, creator: str | None) -> bool:
    if class_id is None:
        return principal.creates_classes
    # The key may have created the class in another request, after this one's principal was read.
    created_it = principal.creates_classes and creator == principal.key_id
    return principal.class_ids is None or class_id in principal.class_ids or created_it


def register(session: Session, principal: Principal, who: Attribution) -> Attribution:
    """Create what is new, and give the ids."""
    school_id, key_id = principal.school_id, principal.key_id
    if who.school_class is not None and who.class_id is None:
        school_class = ensure(session, SchoolClass, school_id, who.school_class, created_by_key=key_id)
        if not _may_use(principal, school_class.id, school_class.created_by_key):
            raise not_found("class")
        if principal.class_ids is not None:
            session.execute(
                upsert(session, KeyClass).values(key_id=key_id, class_id=school_class.id).on_conflict_do_nothing()
            )
        who = replace(who, class_id=school_class.id)
    if who.learner is not None and who.learner_id is None:
        who = replace(who, learner_id=ensure(session, Learner, school_id, who.learner, created_by_key=key_id).id)
    if who.class_id and who.learner_id and not who.enrolled:
        enrol(session, who.class_id, who.learner_id)
    return who
