"""Every `/v1` call is authenticated and counted here, before any of its body is read."""

import secrets
from dataclasses import replace

from fastapi import Request
from sqlalchemy import select
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from app.access.keys import principal_of
from app.access.principal import Principal
from app.access.rate_limit import RateLimit
from app.problems import Problem, as_problem, not_found
from app.roster.tables import DEFAULT_SCHOOL_ID, School
from app.services import Services

GUARDED = ("/v1/", "/metrics")
SCHOOL_HEADER = "Saywell-School"
CONFIGURED_ADMIN = Principal(
    "admin", DEFAULT_SCHOOL_ID, "SAYWELL_ADMIN_KEY", None, creates_classes=True, instance_wide=True
)


def _unauthenticated(detail: str) -> Problem:
    return Problem(401, "unauthenticated", detail, {"WWW-Authenticate": "Bearer"})


class Gate:
    def __init__(self, app: ASGIApp, services: Services) -> None:
        settings = services.settings
        self.app, self.services = app, services
        self.admin_key = settings.admin_key.get_secret_value().strip().encode() if settings.admin_key else b""
        self.key_limit = RateLimit(settings.rate_limit_per_minute)
        self.learner_limit = RateLimit(settings.learner_rate_limit_per_minute)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].removeprefix(scope.get("root_path", "")).startswith(GUARDED):
            request = Request(scope)
            try:
                request.state.principal = principal = await self._authenticate(request)
                if not principal.instance_wide:
                    (self.learner_limit if principal.role == "learner" else self.key_limit).count(principal.actor)
            except Exception as error:
                await as_problem(error).response()(scope, receive, send)
                return
        await self.app(scope, receive, send)

    async def _authenticate(self, request: Request) -> Principal:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        secret = secret.strip() if scheme.lower() == "bearer" else ""
        # Starlette reads headers as Latin-1, so this gives back the bytes that were sent.
        is_admin = bool(secret) and secrets.compare_digest(secret.encode("latin-1"), self.admin_key)
        school = request.headers.get(SCHOOL_HEADER)
        if is_admin and not school:
            return CONFIGURED_ADMIN
        return await run_in_threadpool(self._look_up, request, secret, is_admin, school)

    def _look_up(self, request: Request, secret: str, is_admin: bool, school: str | None) -> Principal:
        with self.services.sessions.begin() as session:
            if secret:
                principal = CONFIGURED_ADMIN if is_admin else principal_of(session, secret)
                if principal is None:
                    raise _unauthenticated("This key or token is unknown, revoked or expired. Ask for a new one.")
            elif (principal := self.services.hooks.signed_in(session, request)) is None:
                raise _unauthenticated("Send a key in the header 'Authorization: Bearer KEY'.")
            if not school:
                return principal
            school_id = session.scalar(select(School.id).where(School.ref == school))
            if school_id is None or not (principal.instance_wide or school_id == principal.school_id):
                raise not_found("school")
            return replace(principal, school_id=school_id)
