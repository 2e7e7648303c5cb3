"""The record of what admins did."""

from sqlalchemy.orm import Session

from app.access.principal import Principal
from app.access.tables import AuditEntry


def record(session: Session, principal: Principal, action: str, target: str | None = None) -> None:
    """Part of the action's own transaction. `target` is an id of ours, never a learner's name or id."""
    session.add(AuditEntry(school_id=principal.school_id, actor=principal.actor, action=action, target=target))
