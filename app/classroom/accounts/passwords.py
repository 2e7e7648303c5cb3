"""Invitations, and the passwords that they lead to."""

import unicodedata
from datetime import timedelta
from functools import cache
from threading import BoundedSemaphore

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from app.access.keys import digest, new_secret
from app.classroom.accounts.tables import Account, SignIn
from app.database import now

INVITATION_LIFETIME = timedelta(days=7)
SHORTEST_PASSWORD = 10

# OWASP's setting for Argon2id. Each hash takes 19 MiB, so only a few run at once.
_hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
_hashing = BoundedSemaphore(2)


def invite(account: Account) -> str:
    """A new invitation's code. It replaces any earlier one, and also serves a forgotten password."""
    code = new_secret()
    account.invitation_digest, account.invitation_expires_at = digest(code), now() + INVITATION_LIFETIME
    return code


def _invited_by(code: str) -> ColumnElement[bool]:
    return (Account.invitation_digest == digest(code)) & (Account.invitation_expires_at > now())


def invited_account(session: Session, code: str) -> Account | None:
    return session.scalar(select(Account).where(_invited_by(code)))


def accept_invitation(session: Session, code: str, password: str) -> str | None:
    """Set the password and sign the account out everywhere. Gives its id, unless the code was used meanwhile."""
    with _hashing:
        hashed = _hasher.hash(_typed(password))
    use = update(Account).where(_invited_by(code))
    account_id = session.scalar(
        use.values(password_hash=hashed, invitation_digest=None, invitation_expires_at=None).returning(Account.id)
    )
    if account_id is not None:
        session.execute(delete(SignIn).where(SignIn.account_id == account_id))
    return account_id


def account_with(session: Session, email: str, password: str) -> Account | None:
    account = session.scalar(select(Account).where(Account.email == email))
    try:
        with _hashing:
            _hasher.verify((account and account.password_hash) or _decoy(), _typed(password))
    except VerificationError:
        return None
    return account


@cache
def _decoy() -> str:
    """Checked in place of a missing account's hash, so that the time taken does not tell who has one."""
    return _hasher.hash(new_secret())


def _typed(password: str) -> str:
    return unicodedata.normalize("NFKC", password)
