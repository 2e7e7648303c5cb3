"""Everything that is done once, done before the first request."""

import gc

from fastapi import FastAPI
from starlette.concurrency import run_in_threadpool
from starlette.types import Message

from aligner.samples import samples
from app.access.gate import CONFIGURED_ADMIN
from app.access.keys import KEY_PREFIX, TOKEN_PREFIX, principal_of
from app.assessments.schemas import AssessmentFields
from app.assessments.submission import rehearse
from app.services import Services


async def warm_up(app: FastAPI, services: Services) -> None:
    await services.pool.run(lambda: _score_a_sample(services))
    await run_in_threadpool(_look_up_keys, services)
    await _call_without_body(app)
    # What exists now stays, and the collector would stall a request now and then by walking through all of it.
    gc.freeze()
    gc.enable()


def _score_a_sample(services: Services) -> None:
    sample = samples()["fr-merci"]
    speaker = {"learner": "warm-up", "class": "warm-up", "l1": "de"}
    fields = AssessmentFields.model_validate({"language": sample.language, "text": sample.text, **speaker})
    rehearse(services, CONFIGURED_ADMIN, fields, sample.audio.read_bytes())


def _look_up_keys(services: Services) -> None:
    with services.sessions() as session:
        for prefix in (KEY_PREFIX, TOKEN_PREFIX):
            principal_of(session, prefix)


async def _call_without_body(app: FastAPI) -> None:
    """FastAPI builds its routes when a request first passes them."""

    async def receive() -> Message:
        return {"type": "http.request"}

    async def send(_message: Message) -> None:
        pass

    await app({"type": "http", "method": "GET", "path": "/healthz", "query_string": b"", "headers": []}, receive, send)
