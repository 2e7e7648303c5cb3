"""The OpenAPI document, and its page at /docs, which loads nothing from other hosts."""

from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.types import Lifespan

from app import __version__
from app.assessments.examples import example_replies
from app.problems import MEDIA_TYPE, ProblemDocument

DESCRIPTION = """\
Send a recording and the phones or text that were expected. Get each phone's boundaries, a verdict, and the confidence
that another phone was said.

Every `/v1` call takes `Authorization: Bearer KEY`. The instance's admin key acts in another school when the header
`Saywell-School` names it. Errors are RFC 9457 problem documents with a stable `code`.
"""
_PROBLEM = {"content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}


def documented_app(lifespan: Lifespan[FastAPI]) -> FastAPI:
    app = FastAPIOffline(
        title="Saywell",
        version=__version__,
        description=DESCRIPTION,
        redoc_url=None,
        lifespan=lifespan,
        # Swagger UI would otherwise show a badge from its makers' validator.
        swagger_ui_parameters={"validatorUrl": None},
        # Naming the 4XX range also stops FastAPI from describing its own 422, which is never sent.
        responses={
            "4XX": {"description": "The request is refused; `detail` says why.", **_PROBLEM},
            "503": {"description": "Overloaded, or the database is down. See `Retry-After`.", **_PROBLEM},
        },
        generate_unique_id_function=lambda route: route.name,
    )
    generate = app.openapi

    def completed() -> dict[str, Any]:
        document = generate()
        schemas = document["components"]["schemas"]
        if "Problem" not in schemas:
            schemas["Problem"] = ProblemDocument.model_json_schema()
            for name, example in example_replies(app.state.services).items():
                schemas[name]["examples"] = [example]
        return document

    app.openapi = completed  # type: ignore[method-assign]
    return app
