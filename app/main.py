"""The application factory."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from app import classroom, problems, reference
from app.access import routes as access
from app.access.gate import SCHOOL_HEADER, Gate
from app.assessments import routes as assessments
from app.jobs import routes as jobs
from app.operations import routes as operations
from app.operations.background import background_work
from app.operations.observer import Observer
from app.operations.warm_up import warm_up
from app.privacy import routes as privacy
from app.services import Services
from app.settings import Settings
from app.uploads import BodyLimit


def create_app(settings: Settings | None = None) -> FastAPI:
    """The service, on a database that is already migrated."""
    settings = settings or Settings()
    services = Services(settings)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        await warm_up(app, services)
        with background_work(services):
            yield
        services.close()

    app = reference.documented_app(lifespan)
    app.state.services = services
    problems.install(app)
    # Routes are tried in order, and the uploads are the ones in a hurry.
    for feature in (assessments, operations, access, privacy, jobs):
        app.include_router(feature.router)
    classroom.install(app)

    # From the inside out.
    app.add_middleware(BodyLimit)
    app.add_middleware(Gate, services=services)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "Idempotency-Key", "X-Request-ID", SCHOOL_HEADER],
            expose_headers=["Location", "Retry-After", "X-Request-ID"],
        )
    app.add_middleware(Observer, access_log=settings.access_log)
    return app
