"""The sign-in cookie, and the token that shows a write to come from our own pages."""

import secrets
from datetime import timedelta
from typing import cast

from fastapi import Request, Response
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.access.gate import CONFIGURED_ADMIN
from app.access.keys import digest, new_secret
from app.access.principal import Principal, Role
from app.access.tables import Key
from app.classroom.accounts.tables import Account, AccountClass, SignIn
from app.database import now
from app.problems import Problem
from app.roster.tables import DEFAULT_SCHOOL_ID
from app.settings import Settings

COOKIE = "saywell_session"
CSRF_HEADER = "X-CSRF-Token"
# A school day: the computer in a classroom is everybody's.
LIFETIME = timedelta(hours=12)
_ACCOUNT_ACTOR = "teacher:"


def set_cookie(request: Request, response: Response, name: str, value: str, max_age: int | None = None) -> None:
    path = request.scope.get("root_path") or "/"
    response.set_cookie(name, value, max_age, path=path, secure=request.url.scheme == "https", httponly=True)


def csrf_token(secret: str) -> str:
    return digest(f"csrf {secret}")


def check_csrf(request: Request, token: str) -> None:
    secret = request.cookies.get(COOKIE)
    own_page = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    if not (secret and own_page and secrets.compare_digest(token.encode(), csrf_token(secret).encode())):
        raise Problem(403, "csrf", "This page is out of date, or cookies are blocked. Reload it and try again.")


def configured_admin_key(request: Request) -> str:
    settings: Settings = request.app.state.services.settings
    return settings.admin_key.get_secret_value().strip() if settings.admin_key else ""


def start_sign_in(
    session: Session, *, account_id: str | None = None, key_id: str | None = None, admin_key: str | None = None
) -> str:
    """The cookie's value: always a new one, so that one planted beforehand is worth nothing."""
    secret = new_secret()
    session.execute(delete(SignIn).where(SignIn.expires_at < now()))
    proof = admin_key and digest(secret + admin_key)
    session.add(
        SignIn(
            digest=digest(secret), account_id=account_id, key_id=key_id, admin_proof=proof, expires_at=now() + LIFETIME
        )
    )
    return secret


def end_sign_in(session: Session, request: Request) -> None:
    session.execute(delete(SignIn).where(SignIn.digest == digest(request.cookies.get(COOKIE, ""))))


def signed_in(session: Session, request: Request) -> Principal | None:
    secret = request.cookies.get(COOKIE, "")
    sign_in = session.get(SignIn, digest(secret)) if secret else None
    if sign_in is None or sign_in.expires_at < now():
        return None
    if sign_in.account_id is not None:
        return account_principal(session, session.get_one(Account, sign_in.account_id))
    if sign_in.key_id is not None:
        return _admin_key_principal(session.get_one(Key, sign_in.key_id))
    return CONFIGURED_ADMIN if sign_in.admin_proof == digest(secret + configured_admin_key(request)) else None


def account_principal(session: Session, account: Account) -> Principal:
    own = select(AccountClass.class_id).where(AccountClass.account_id == account.id)
    class_ids = None if account.role == "admin" else frozenset(session.scalars(own))
    actor = _ACCOUNT_ACTOR + account.id
    return Principal(cast(Role, account.role), account.school_id, actor, class_ids, creates_classes=True)


def account_id_of(principal: Principal) -> str | None:
    return principal.actor.removeprefix(_ACCOUNT_ACTOR) if principal.actor.startswith(_ACCOUNT_ACTOR) else None


def _admin_key_principal(key: Key) -> Principal | None:
    if key.revoked_at is not None:
        return None
    school_id, anywhere = key.school_id or DEFAULT_SCHOOL_ID, key.school_id is None
    return Principal(
        "admin", school_id, f"key:{key.id}", None, key_id=key.id, creates_classes=True, instance_wide=anywhere
    )
