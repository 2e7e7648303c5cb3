"""Reading request bodies, within limits."""

from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.datastructures import Headers, UploadFile
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from aligner.limits import MAX_BYTES
from app.problems import Problem
from app.services import Services

Fields = TypeVar("Fields", bound=BaseModel)
T = TypeVar("T")

MIB = 2**20
# Beside the file there is room for the other fields.
MAX_MULTIPART_BYTES = MAX_BYTES + 2 * MIB
# Any other body is held in memory whole.
MAX_OTHER_BYTES = 16 * MIB
# A caller with no key gets no further than the sign-in form.
MAX_ANONYMOUS_BYTES = MIB


class BodyLimit:
    """Refuses a body as soon as its declared length, or what has come of it, is too much."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        if "principal" not in scope.get("state", ()):
            limit = MAX_ANONYMOUS_BYTES
        elif headers.get("content-type", "").lower().startswith("multipart/"):
            limit = MAX_MULTIPART_BYTES
        else:
            limit = MAX_OTHER_BYTES
        declared, received = int(headers.get("content-length", 0)), 0

        async def limited() -> Message:
            nonlocal received
            if declared <= limit:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            detail = f"The request is larger than {min(limit, MAX_BYTES) // MIB} MiB. Compress it, or send it in parts."
            raise Problem(413, "too_large", detail)

        await self.app(scope, limited, send)


async def with_upload(
    request: Request, services: Services, model: type[Fields], file_field: str, work: Callable[[Fields, bytes], T]
) -> T:
    """Read a form with one file, and do `work` on it in the engine pool.

    FastAPI's own form parameters inspect the model anew for each request, which takes as long as an alignment.
    """
    async with request.form(max_files=4, max_fields=32) as form:
        upload = form.get(file_field)
        if not isinstance(upload, UploadFile):
            detail = f"Send multipart/form-data with a file, and its file name, in the field '{file_field}'."
            raise Problem(422, "invalid_request", detail)
        try:
            # A form sends the boxes that were left empty too.
            fields = model.model_validate({k: v for k, v in form.items() if not isinstance(v, str) or v.strip()})
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        # A large upload waits on disk until a thread is free.
        return await services.pool.run(lambda: work(fields, upload.file.read()))


def upload_body(model: type[BaseModel], file_field: str, description: str) -> dict[str, Any]:
    """What OpenAPI says of the form that `with_upload` reads."""
    schema = model.model_json_schema()
    file = {"type": "string", "format": "binary", "description": description}
    schema["properties"] = {file_field: file} | {
        # A form has no null: an optional field is simply left out.
        name: field.pop("anyOf", [{}])[0] | {key: value for key, value in field.items() if value is not None}
        for name, field in schema["properties"].items()
    }
    schema["required"] = [file_field, *schema.get("required", [])]
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}
