"""Admins invite teachers and give them classes."""

from collections import defaultdict
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.access import audit
from app.access.principal import Admin, Principal
from app.access.visibility import one_or_404
from app.classroom.accounts.passwords import invite
from app.classroom.accounts.tables import Account, AccountClass
from app.classroom.parameters import RowId
from app.database import upsert
from app.problems import Problem
from app.roster.enrolment import ensure
from app.roster.refs import Name, Ref
from app.roster.tables import SchoolClass
from app.services import Db

router = APIRouter(prefix="/v1/admin/teachers", tags=["Teachers"])

Email = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, max_length=254, pattern=r"^[^@\s\x00]+@[^@\s\x00]+$")
]


class TeacherClasses(BaseModel):
    classes: list[Ref] = Field(default=[], max_length=500, description="Created if they are new.")


class NewTeacher(TeacherClasses):
    email: Email = Field(examples=["teacher@school.example"])
    name: Name | None = None
    role: Literal["teacher", "admin"] = "teacher"


class TeacherEntry(BaseModel):
    id: str
    email: str
    name: str | None
    role: str
    classes: list[str]
    has_password: bool
    invitation_expires_at: datetime | None


class Invitation(BaseModel):
    id: str
    url: str = Field(description="Works once, for a week. Pass it on yourself: Saywell sends no mail.")


@router.post("", status_code=201)
def invite_teacher(body: NewTeacher, principal: Admin, session: Db, request: Request) -> Invitation:
    """Make an account, and the link at which its owner chooses a password."""
    fields = body.model_dump(exclude={"classes"})
    add = upsert(session, Account).values(school_id=principal.school_id, **fields).on_conflict_do_nothing()
    account = session.scalar(add.returning(Account))
    if account is None:
        raise Problem(409, "email_taken", "This address has an account already. Give that one a new invitation.")
    _give_classes(session, account, body.classes)
    return _invitation(session, principal, account, request)


@router.get("")
def list_teachers(principal: Admin, session: Db) -> list[TeacherEntry]:
    in_school = Account.school_id == principal.school_id
    classes = defaultdict(list)
    taught = select(Account.id, SchoolClass.ref).select_from(Account).join(AccountClass).join(SchoolClass)
    for account_id, ref in session.execute(taught.where(in_school).order_by(SchoolClass.ref)):
        classes[account_id].append(ref)
    return [
        TeacherEntry(
            id=account.id,
            email=account.email,
            name=account.name,
            role=account.role,
            classes=classes[account.id],
            has_password=account.password_hash is not None,
            invitation_expires_at=account.invitation_expires_at,
        )
        for account in session.scalars(select(Account).where(in_school).order_by(Account.email))
    ]


@router.post("/{id}/invitation", status_code=201)
def invite_teacher_again(id: RowId, principal: Admin, session: Db, request: Request) -> Invitation:
    """A new link, for a lost invitation or a forgotten password."""
    return _invitation(session, principal, _find(session, principal, id), request)


@router.put("/{id}/classes", status_code=204)
def set_teacher_classes(id: RowId, body: TeacherClasses, principal: Admin, session: Db) -> None:
    _give_classes(session, _find(session, principal, id), body.classes)
    audit.record(session, principal, "teacher.classes", id)


@router.delete("/{id}", status_code=204)
def remove_teacher(id: RowId, principal: Admin, session: Db) -> None:
    """They are signed out at once. Their classes and corrections stay."""
    session.delete(_find(session, principal, id))
    audit.record(session, principal, "teacher.remove", id)


def _find(session: Session, principal: Principal, account_id: str) -> Account:
    return one_or_404(session, Account, "teacher", Account.id == account_id, Account.school_id == principal.school_id)


def _give_classes(session: Session, account: Account, refs: list[str]) -> None:
    session.execute(delete(AccountClass).where(AccountClass.account_id == account.id))
    for ref in sorted(set(refs)):
        session.add(
            AccountClass(account_id=account.id, class_id=ensure(session, SchoolClass, account.school_id, ref).id)
        )


def _invitation(session: Session, principal: Principal, account: Account, request: Request) -> Invitation:
    audit.record(session, principal, "teacher.invite", account.id)
    return Invitation(id=account.id, url=f"{request.base_url}invitation?code={invite(account)}")
