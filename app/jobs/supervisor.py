"""Runs DBOS while there are jobs: an idle server neither loads it nor pays for its polling.

A request only writes a job's row, and the executor hands that to DBOS. So no crash can leave a job in one place and
not the other, and a server that runs no jobs needs no DBOS at all.
"""

import time
from typing import TYPE_CHECKING

from sqlalchemy import select

from app.jobs.tables import UNDER_WAY, Job
from app.services import Services

if TYPE_CHECKING:
    from app.jobs.executor import Executor

IDLE_SECONDS = 30
_UNDER_WAY = select(Job.id, Job.attempt, Job.interruptions).where(Job.state.in_(UNDER_WAY)).order_by(Job.id)


class Supervisor:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._executor: Executor | None = None
        self._last_needed = 0.0

    def tend(self) -> None:
        with self._services.database.connect() as connection:
            jobs = connection.execute(_UNDER_WAY).all()
        if jobs:
            from app.jobs.executor import Executor

            self._executor = self._executor or Executor(self._services)
            self._executor.follow(jobs)
            self._executor.take_over()
            self._last_needed = time.monotonic()
        elif time.monotonic() - self._last_needed > IDLE_SECONDS:
            self.stop()

    def stop(self) -> None:
        if self._executor is not None:
            self._executor.close()
            self._executor = None
