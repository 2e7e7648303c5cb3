"""Making keys and tokens, and finding the caller behind one."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy import bindparam, exists, select, update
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
    refs = sorted(set(classes))
    key = Key(digest=digest(secret), school_id=school_id, role=role, name=name)
    key.all_classes = all_classes or role == "admin"
    key.creates_classes = role != "teacher" and (key.all_classes or not refs)
    session.add(key)
    session.flush()
    for ref in refs:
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


def make_instance_key(session: Session) -> str:
    """A new admin key for the whole instance, in place of the earlier one."""
    session.execute(update(Key).where(Key.school_id.is_(None), Key.revoked_at.is_(None)).values(revoked_at=now()))
    return create_key(session, None, "admin", name="instance")[1]


def has_instance_key(session: Session) -> bool:
    return bool(session.scalar(select(exists().where(Key.school_id.is_(None), Key.revoked_at.is_(None)))))


# These run for every call, so they are built once, and each gives a row for each of the key's classes.
_KEY = (
    select(Key.id, Key.role, Key.school_id, Key.all_classes, Key.creates_classes, KeyClass.class_id)
    .outerjoin(KeyClass)
    .where(Key.digest == bindparam("digest"), Key.revoked_at.is_(None))
)
_TOKEN = (
    select(Token.learner_id, Token.class_id.label("own_class_id"), Token.key_id, Learner.school_id)
    .add_columns(Key.all_classes, KeyClass.class_id)
    .join_from(Token, Learner)
    .outerjoin(Key, Key.id == Token.key_id)
    .outerjoin(KeyClass, KeyClass.key_id == Key.id)
    .where(Token.digest == bindparam("digest"), Token.expires_at > bindparam("now"), Key.revoked_at.is_(None))
)


def principal_of(session: Session, secret: str) -> Principal | None:
    is_token = secret.startswith(TOKEN_PREFIX)
    rows = session.connection().execute(_TOKEN if is_token else _KEY, {"digest": digest(secret), "now": now()}).all()
    if not rows:
        return None
    row = rows[0]
    class_ids = frozenset(each.class_id for each in rows if each.class_id) if row.all_classes is False else None
    if is_token:
        class_ids = frozenset([row.own_class_id]) if row.own_class_id else class_ids
        actor = f"learner:{row.learner_id}"
        return Principal("learner", row.school_id, actor, class_ids, row.key_id, row.learner_id, row.own_class_id)
    return Principal(
        row.role,
        row.school_id or DEFAULT_SCHOOL_ID,
        f"key:{row.id}",
        class_ids,
        key_id=row.id,
        creates_classes=row.creates_classes,
        instance_wide=row.school_id is None,
    )
