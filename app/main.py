"""The application factory."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app import classroom, problems
from app.access.gate import Gate
from app.services import Services
from app.settings import Settings


def create_app(settings: Settings | None = None) -> FastAPI:
    """The service, on a database that is already migrated."""
    services = Services(settings or Settings())

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        yield
        services.close()

    app = FastAPIOffline(title="Saywell", redoc_url=None, lifespan=lifespan)
    app.state.services = services
    problems.install(app)
    classroom.install(app)
    app.add_middleware(Gate, services=services)
    return app
