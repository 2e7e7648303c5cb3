"""Making keys and tokens, and finding the caller behind one."""

import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import cast

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.principal import Principal, Role
from app.access.tables import Key, KeyClass, Token
from app.database import now
from app.roster.enrolment import ensure
from app.roster.tables import DEFAULT_SCHOOL_ID, Learner, SchoolClass

KEY_PREFIX = "swk_"
TOKEN_PREFIX = "swt_"
TOKEN_LIFETIME = timedelta(hours=1)


def new_secret(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def digest(secret: str) -> str:
    """A fast hash is enough: there are 256 random bits to guess."""
    return hashlib.sha256(secret.encode()).hexdigest()


def create_key(
    session: Session,
    school_id: int | None,
    role: Role,
    classes: Iterable[str] = (),
    *,
    name: str | None = None,
    all_classes: bool = False,
) -> tuple[Key, str]:
    """The row, and the secret, which cannot be had again."""
    secret = new_secret(KEY_PREFIX)
    everything = all_classes or role == "admin"
    key = Key(digest=digest(secret), school_id=school_id, role=role, name=name, all_classes=everything)
    session.add(key)
    session.flush()
    for ref in sorted(set(classes)):
        school_class = ensure(session, SchoolClass, school_id or DEFAULT_SCHOOL_ID, ref)
        session.add(KeyClass(key_id=key.id, class_id=school_class.id))
    session.flush()
    return key, secret


def mint_token(
    session: Session,
    learner_id: int,
    class_id: int | None,
    *,
    key_id: str | None = None,
    lifetime: timedelta = TOKEN_LIFETIME,
) -> tuple[str, datetime]:
    """The secret and when it expires. With a class, the token submits to that class and sees that class alone."""
    secret, expires_at = new_secret(TOKEN_PREFIX), now() + lifetime
    session.add(
        Token(digest=digest(secret), learner_id=learner_id, class_id=class_id, key_id=key_id, expires_at=expires_at)
    )
    return secret, expires_at


def principal_of(session: Session, secret: str) -> Principal | None:
    if secret.startswith(TOKEN_PREFIX):
        return _token_principal(session, secret)
    return _key_principal(session, session.scalar(select(Key).where(Key.digest == digest(secret))))


def _key_principal(session: Session, key: Key | None) -> Principal | None:
    if key is None or key.revoked_at is not None:
        return None
    class_ids, creates_classes = None, key.role != "teacher"
    if not key.all_classes:
        class_ids = frozenset(session.scalars(select(KeyClass.class_id).where(KeyClass.key_id == key.id)))
        creates_classes = key.role == "client" and not class_ids
        if creates_classes:
            class_ids = frozenset(session.scalars(select(SchoolClass.id).where(SchoolClass.created_by_key == key.id)))
    return Principal(
        cast(Role, key.role),
        key.school_id or DEFAULT_SCHOOL_ID,
        f"key:{key.id}",
        class_ids,
        key_id=key.id,
        creates_classes=creates_classes,
        instance_wide=key.school_id is None,
    )


def _token_principal(session: Session, secret: str) -> Principal | None:
    query = select(Token, Learner.school_id).join(Learner)
    found = session.execute(query.where(Token.digest == digest(secret), Token.expires_at > now())).first()
    if found is None:
        return None
    token, school_id = found
    principal = Principal("learner", school_id, f"learner:{token.learner_id}", None, learner_id=token.learner_id)
    if token.key_id is not None:
        minter = _key_principal(session, session.get(Key, token.key_id))
        if minter is None:
            return None
        principal = replace(principal, class_ids=minter.class_ids, key_id=token.key_id)
    return principal if token.class_id is None else replace(principal, class_ids=frozenset([token.class_id]))
