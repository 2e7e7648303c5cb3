"""Keys, learners' tokens, schools and the audit trail."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal, Self

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import audit
from app.access.attribution import attribute, register
from app.access.keys import TOKEN_LIFETIME, create_key, mint_token
from app.access.principal import Admin, Client, Principal
from app.access.tables import AuditEntry, Key, KeyClass
from app.access.visibility import one_or_404
from app.database import now, upsert
from app.paging import DEFAULT_LIMIT, Cursor, Limit, Page, page
from app.problems import Problem
from app.roster.refs import Name, Ref
from app.roster.tables import School, SchoolClass
from app.services import Db

router = APIRouter(prefix="/v1", tags=["Access"])


class KeyRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"role": "client", "classes": ["7b"]}]})

    role: Literal["client", "teacher", "admin"]
    classes: list[Ref] = Field(default=[], max_length=1000, description="A client with none has those it creates.")
    all_classes: bool = Field(default=False, description="Every class of the school, now and later.")
    name: Name | None = Field(default=None, description="To tell it from the others.")

    @model_validator(mode="after")
    def _no_false_limit(self) -> Self:
        if self.classes and (self.all_classes or self.role == "admin"):
            raise ValueError("this key would see the whole school, so leave `classes` out")
        return self


class KeyReply(BaseModel):
    id: str
    role: str
    name: str | None
    classes: list[str]
    all_classes: bool
    created_at: datetime
    revoked_at: datetime | None


class NewKey(KeyReply):
    key: str = Field(description="Shown only this once.")


def _key_reply(session: Session, key: Key) -> KeyReply:
    refs = select(SchoolClass.ref).join(KeyClass).where(KeyClass.key_id == key.id).order_by(SchoolClass.ref)
    columns = {name: getattr(key, name) for name in KeyReply.model_fields if name != "classes"}
    return KeyReply(**columns, classes=list(session.scalars(refs)))


@router.post("/admin/keys", status_code=201)
def make_key(wanted: KeyRequest, principal: Admin, session: Db) -> NewKey:
    """A key for this school. Classes that it names are created if they are new."""
    key, secret = create_key(
        session, principal.school_id, wanted.role, wanted.classes, name=wanted.name, all_classes=wanted.all_classes
    )
    audit.record(session, principal, "key.create", key.id)
    return NewKey(**dict(_key_reply(session, key)), key=secret)


@router.get("/admin/keys")
def list_keys(principal: Admin, session: Db, cursor: Cursor = None, limit: Limit = DEFAULT_LIMIT) -> Page[KeyReply]:
    query = select(Key).where(Key.school_id == principal.school_id)
    return page(session, query, (Key.created_at, Key.id), cursor, limit, lambda key: _key_reply(session, key))


@router.delete("/admin/keys/{id}", status_code=204)
def revoke_key(id: str, principal: Admin, session: Db) -> None:
    """The key stops working at once, on every server, and so do the tokens that it minted."""
    key = one_or_404(session, Key, "key", Key.id == id, Key.school_id == principal.school_id)
    if key.revoked_at is None:
        key.revoked_at = now()
        audit.record(session, principal, "key.revoke", id)


class TokenRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"class": "7b", "expires_in": 900}]})

    school_class: Ref | None = Field(default=None, alias="class", description="The class that its uploads go to.")
    expires_in: int = Field(default=int(TOKEN_LIFETIME.total_seconds()), ge=1, le=12 * 3600, description="Seconds.")


class NewToken(BaseModel):
    token: str
    expires_at: datetime


@router.post("/learners/{learner}/tokens", status_code=201)
def make_token(learner: Ref, principal: Client, session: Db, wanted: TokenRequest | None = None) -> NewToken:
    """A short-lived token with which a browser submits and reads as this one learner, who is created if new."""
    wanted = wanted or TokenRequest()
    who = register(session, principal, attribute(session, principal, learner, wanted.school_class))
    assert who.learner_id is not None
    lifetime = timedelta(seconds=wanted.expires_in)
    token, expires_at = mint_token(session, who.learner_id, who.class_id, key_id=principal.key_id, lifetime=lifetime)
    return NewToken(token=token, expires_at=expires_at)


class SchoolRecord(BaseModel):
    id: Ref = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", description="For `Saywell-School`.", examples=["north"])
    name: Name | None = Field(default=None, examples=["North High School"])


class Schools(BaseModel):
    items: list[SchoolRecord]


@router.post("/admin/schools", status_code=201)
def make_school(wanted: SchoolRecord, principal: Admin, session: Db) -> SchoolRecord:
    """For the instance's admin key alone. It then acts in the school by sending `Saywell-School: ID`."""
    _require_instance_admin(principal)
    insert = upsert(session, School).values(ref=wanted.id, name=wanted.name).on_conflict_do_nothing()
    school_id = session.scalar(insert.returning(School.id))
    if school_id is None:
        raise Problem(409, "school_exists", "A school has this id already. Choose another.")
    audit.record(session, replace(principal, school_id=school_id), "school.create", wanted.id)
    return wanted


def _require_instance_admin(principal: Principal) -> None:
    if not principal.instance_wide:
        raise Problem(403, "forbidden", "This call needs the instance's admin key, not a school's.")


@router.get("/admin/schools")
def list_schools(principal: Admin, session: Db) -> Schools:
    """Every school for the instance's admin key, and their own for a school's admin."""
    query = select(School).order_by(School.ref)
    rows = session.scalars(query if principal.instance_wide else query.where(School.id == principal.school_id))
    return Schools(items=[SchoolRecord(id=school.ref, name=school.name) for school in rows])


class AuditReply(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    created_at: datetime
    actor: str
    action: str = Field(examples=["key.revoke"])
    target: str | None


@router.get("/admin/audit")
def list_audit(principal: Admin, session: Db, cursor: Cursor = None, limit: Limit = DEFAULT_LIMIT) -> Page[AuditReply]:
    """What admins did in this school, and every export and erasure."""
    query = select(AuditEntry).where(AuditEntry.school_id == principal.school_id)
    return page(session, query, (AuditEntry.created_at, AuditEntry.id), cursor, limit, AuditReply.model_validate)
