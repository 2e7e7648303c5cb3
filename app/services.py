"""What a process shares between its requests and jobs, and the dependencies that hand it to routes."""

import threading
from collections.abc import AsyncIterator
from functools import cache
from typing import TYPE_CHECKING, Annotated

import anyio
from fastapi import Depends, Request
from sqlalchemy.orm import Session, sessionmaker
from starlette.concurrency import run_in_threadpool

from app import database
from app.hooks import Hooks
from app.operations.engine_pool import EnginePool
from app.operations.health import DatabaseProbe
from app.schema import all_tables
from app.settings import Settings

if TYPE_CHECKING:
    from aligner import Engine


@cache
def shared_engine() -> "Engine":
    from aligner import Engine

    engine = Engine()
    engine.warm()
    return engine


class Services:
    def __init__(self, settings: Settings) -> None:
        # The classroom is built on this module, so it cannot be imported before it.
        from app import classroom

        all_tables()
        self.settings = settings
        self.hooks: Hooks = classroom.hooks()
        self.database = database.connect(settings.url)
        self.sessions = sessionmaker(self.database, expire_on_commit=False)
        self.pool = EnginePool(settings.engine_threads, settings.queue_size)
        self.probe = DatabaseProbe(settings.url)
        self.stopping = threading.Event()
        # Fewer than there are connections or threads: a request that has one never waits for the other.
        self.session_slots = anyio.Semaphore(database.CONNECTIONS // 2)

    @property
    def engine(self) -> "Engine":
        return shared_engine()

    def close(self) -> None:
        self.pool.close()
        self.probe.close()
        self.database.dispose()


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


AppServices = Annotated[Services, Depends(_services)]


async def _session(services: AppServices) -> AsyncIterator[Session]:
    async with services.session_slots:
        session = services.sessions()
        try:
            yield session
            await run_in_threadpool(session.commit)
        finally:
            with anyio.CancelScope(shield=True):
                await run_in_threadpool(session.close)


# One transaction a request, committed before the reply is sent and rolled back on any error.
Db = Annotated[Session, Depends(_session, scope="function")]
