"""The caller, and the dependencies by which a route says which roles may call it."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Request, Security
from fastapi.security import HTTPBearer, SecurityScopes

from app.problems import Problem

Role = Literal["admin", "teacher", "client", "learner"]


@dataclass(frozen=True, slots=True)
class Principal:
    role: Role
    school_id: int
    # Names the caller in the audit trail and for the rate limit, as in `key:0194…`.
    actor: str
    # None stands for the whole school.
    class_ids: frozenset[int] | None
    key_id: str | None = None
    learner_id: int | None = None
    # The class that a learner's token submits to.
    token_class_id: int | None = None
    # A client key that was given no classes has those that it creates.
    creates_classes: bool = False
    # The instance's own admin key, which may act in any school.
    instance_wide: bool = False


class _RoleCheck(HTTPBearer):
    """The gate has authenticated the caller. As a security scheme, this puts each route's roles in OpenAPI."""

    async def __call__(self, request: Request, roles: SecurityScopes) -> Principal:  # type: ignore[override]
        principal: Principal = request.state.principal
        if principal.role not in roles.scopes:
            raise Problem(403, "forbidden", f"This call needs a key with the role {' or '.join(roles.scopes)}.")
        return principal


_role_check = _RoleCheck(scheme_name="key", description="A key or a learner's token. Each call lists its roles.")


def allow(*roles: Role) -> Any:
    """For a `/v1` route: the admin and these roles may call it."""
    return Security(_role_check, scopes=["admin", *roles])


Admin = Annotated[Principal, allow()]
Teacher = Annotated[Principal, allow("teacher")]
Client = Annotated[Principal, allow("client")]
Staff = Annotated[Principal, allow("teacher", "client")]
Submitter = Annotated[Principal, allow("client", "learner")]
Anyone = Annotated[Principal, allow("teacher", "client", "learner")]
