"""Errors as RFC 9457 problem documents."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from sqlalchemy.exc import DataError, IntegrityError, InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from aligner.errors import InputError

MEDIA_TYPE = "application/problem+json"
LIMIT_CODES = ("too_long", "too_large", "too_many_phones")
DATABASE_DOWN = (OperationalError, InterfaceError, PoolTimeoutError)
log = logging.getLogger(__name__)


class ProblemDocument(BaseModel):
    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    code: str = Field(description="Stable: branch on this.", examples=["unknown_language"])
    detail: str = Field(examples=["There is no model for the language 'xx'. Use one of: de, en, fr."])


class Problem(HTTPException):
    """Raise it anywhere in a request. `code` is stable; `detail` names the cause and the cure."""

    def __init__(self, status: int, code: str, detail: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(status, detail, headers)
        self.status, self.code = status, code

    def response(self) -> Response:
        # A detail may quote the request, and JSON can carry half a surrogate pair.
        detail = self.detail.encode(errors="replace").decode()
        title = HTTPStatus(self.status).phrase
        document = ProblemDocument(title=title, status=self.status, code=self.code, detail=detail)
        return Response(document.model_dump_json(), self.status, self.headers, MEDIA_TYPE)


def not_found(what: str) -> Problem:
    """The same answer whether the record is missing or belongs to someone else."""
    return Problem(404, "not_found", f"There is no such {what}, or this key may not see it. Check the id and the key.")


def try_later(status: int, code: str, cause: str, seconds: int) -> Problem:
    return Problem(status, code, f"{cause} Try again in {seconds} s.", {"Retry-After": str(seconds)})


def as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, InputError):
        return Problem(413 if error.code in LIMIT_CODES else 422, error.code, error.detail)
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, e['loc'][1:] or e['loc']))[:80]}: {e['msg']}" for e in error.errors()[:5])
        return Problem(422, "invalid_request", "; ".join(faults) + ". The fields are described at /docs.")
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        detail = f"{str(error.detail).rstrip('.')}. The calls are described at /docs."
        return Problem(error.status_code, code, detail, error.headers)
    if isinstance(error, ClientDisconnect):
        return Problem(400, "incomplete_request", "The connection closed before the request's end. Send it again.")
    if isinstance(error, DataError):
        detail = "A value cannot be stored. Remove control characters and out-of-range numbers."
        return Problem(422, "invalid_request", detail)
    if isinstance(error, DATABASE_DOWN):
        log.warning("database unavailable", extra={"error": str(getattr(error, "orig", error))})
        return try_later(503, "database_unavailable", "The database does not answer.", 2)
    if isinstance(error, IntegrityError):
        log.warning("conflicting write", exc_info=error)
        return Problem(409, "conflict", "Another call changed the same record at the same moment. Try again.")
    log.error("request failed", exc_info=error)
    return Problem(500, "internal_error", "Saywell failed. Report it with the X-Request-ID header of this reply.")


def install(app: FastAPI) -> None:
    async def respond(_request: Request, error: Exception) -> Response:
        return as_problem(error).response()

    for kind in (InputError, RequestValidationError, HTTPException, DataError, IntegrityError, *DATABASE_DOWN):
        app.add_exception_handler(kind, respond)
