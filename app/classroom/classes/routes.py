"""Classes, their learners and their practice links."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, UploadFile
from pydantic import BaseModel, Field
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.access.principal import Principal, Staff, Teacher
from app.access.visibility import find_class, find_learner, visible_classes
from app.classroom.classes.class_lists import read_class_list
from app.classroom.classes.enrolment import add_class, enrol_listed
from app.classroom.classes.links import practice_links, withdraw_link
from app.classroom.parameters import ClassRef, FirstLanguage, LearnerRef, TargetLanguage
from app.classroom.plain_lists import given_list
from app.classroom.reports.progress import class_members
from app.roster.refs import Name, Ref
from app.roster.tables import Learner, Membership, SchoolClass
from app.services import Db

router = APIRouter(prefix="/v1/classes", tags=["Classes"])


class ClassChange(BaseModel):
    name: Name | None = None
    language: TargetLanguage | None = Field(default=None, examples=["fr"])


class NewClass(BaseModel):
    id: Ref | None = Field(default=None, description="Your own id for it. One is made if you give none.")
    name: Name
    language: TargetLanguage = Field(examples=["fr"])


class ClassEntry(BaseModel):
    id: str
    name: str | None
    language: str | None
    learners: int


class LearnerEntry(BaseModel):
    id: str
    name: str | None
    l1: str | None


class LearnerChange(BaseModel):
    name: Name | None = None
    l1: FirstLanguage | None = None


class LinkEntry(LearnerEntry):
    url: str


@router.get("")
def list_classes(principal: Staff, session: Db) -> list[ClassEntry]:
    size = select(func.count()).where(Membership.class_id == SchoolClass.id).scalar_subquery()
    rows = session.execute(select(SchoolClass, size).where(visible_classes(principal)))
    entries = [_class_entry(school_class, learners) for school_class, learners in rows]
    return sorted(entries, key=lambda entry: (entry.name or entry.id).casefold())


@router.post("", status_code=201)
def create_class(body: NewClass, principal: Teacher, session: Db) -> ClassEntry:
    """It becomes one of the caller's classes."""
    return _class_entry(add_class(session, principal, body.id, body.name, body.language), 0)


@router.patch("/{class}")
def change_class(ref: ClassRef, body: ClassChange, principal: Teacher, session: Db) -> ClassEntry:
    found = find_class(session, principal, ref)
    found.name, found.language = body.name or found.name, body.language or found.language
    return _class_entry(found, len(class_members(session, found)))


@router.get("/{class}/learners")
def list_learners(ref: ClassRef, principal: Staff, session: Db) -> list[LearnerEntry]:
    return list(map(_learner_entry, class_members(session, find_class(session, principal, ref))))


@router.post("/{class}/learners", status_code=201)
def add_learners(
    ref: ClassRef,
    principal: Staff,
    session: Db,
    text: Annotated[str | None, Form(description="Names, one a line, or a table with headings.")] = None,
    file: UploadFile | None = None,
    l1: Annotated[FirstLanguage | None, Form(description="For learners whose first language is not given.")] = None,
) -> list[LearnerEntry]:
    """Enrol all of a class list or none of it: pasted, or a CSV file with the columns `id`, `name` and `l1`."""
    school_class = find_class(session, principal, ref)
    listed = read_class_list(*given_list(text, file))
    return list(map(_learner_entry, enrol_listed(session, principal, school_class, listed, l1)))


@router.patch("/{class}/learners/{learner}")
def change_learner(
    ref: ClassRef, learner: LearnerRef, body: LearnerChange, principal: Teacher, session: Db
) -> LearnerEntry:
    _, found = _member(session, principal, ref, learner)
    for field in body.model_fields_set:
        setattr(found, field, getattr(body, field))
    return _learner_entry(found)


@router.delete("/{class}/learners/{learner}", status_code=204)
def remove_learner(ref: ClassRef, learner: LearnerRef, principal: Teacher, session: Db) -> None:
    """They leave the class and their link stops working. Their attempts stay until the learner is erased."""
    school_class, found = _member(session, principal, ref, learner)
    withdraw_link(session, school_class, found)
    session.execute(delete(Membership).where(Membership.class_id == school_class.id, Membership.learner_id == found.id))


@router.get("/{class}/practice-links")
def list_practice_links(ref: ClassRef, principal: Teacher, session: Db, request: Request) -> list[LinkEntry]:
    links = practice_links(session, find_class(session, principal, ref), str(request.base_url))
    return [LinkEntry(id=learner.ref, name=learner.name, l1=learner.l1, url=url) for learner, url in links]


@router.delete("/{class}/practice-links/{learner}", status_code=204)
def replace_practice_link(ref: ClassRef, learner: LearnerRef, principal: Teacher, session: Db) -> None:
    """The learner's link stops working, and the list has a new one."""
    withdraw_link(session, *_member(session, principal, ref, learner))


def _member(session: Session, principal: Principal, ref: str, learner: str) -> tuple[SchoolClass, Learner]:
    return find_class(session, principal, ref), find_learner(session, principal, learner)


def _class_entry(school_class: SchoolClass, learners: int) -> ClassEntry:
    return ClassEntry(id=school_class.ref, name=school_class.name, language=school_class.language, learners=learners)


def _learner_entry(learner: Learner) -> LearnerEntry:
    return LearnerEntry(id=learner.ref, name=learner.name, l1=learner.l1)
