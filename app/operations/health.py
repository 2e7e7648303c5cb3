"""Whether the database answers, asked through a thread and a connection that no request competes for."""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor

from sqlalchemy import URL, select
from sqlalchemy.exc import SQLAlchemyError

from app.database import connect
from app.roster.tables import School

PATIENCE_SECONDS = 2
_PROBE = select(School.id).limit(1)


class DatabaseProbe:
    def __init__(self, url: URL) -> None:
        self.database = connect(url)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="health")
        self._asked: Future[bool] | None = None

    def _ask(self) -> bool:
        try:
            with self.database.connect() as connection:
                return connection.scalar(_PROBE) is not None
        except SQLAlchemyError:
            return False

    async def answers(self) -> bool:
        # Checks share the question under way, so that they do not pile up behind a database that hangs.
        if self._asked is None or self._asked.done():
            self._asked = self._thread.submit(self._ask)
        done, _ = await asyncio.wait([asyncio.wrap_future(self._asked)], timeout=PATIENCE_SECONDS)
        return bool(done) and done.pop().result()

    def close(self) -> None:
        self._thread.shutdown(wait=False)
        self.database.dispose()
