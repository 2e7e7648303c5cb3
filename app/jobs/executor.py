"""This process as a DBOS executor."""

import logging
from collections.abc import Sequence
from itertools import count
from typing import Any

from dbos import DBOS, WorkflowStatus
from sqlalchemy import Row, update

from app.jobs import lifecycle, workflows
from app.jobs.tables import UNDER_WAY, Job
from app.locks import ProcessLock
from app.services import Services

log = logging.getLogger(__name__)
_BROKEN = ("ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED")
_GIVEN_UP = "The job was interrupted too often, by its worker dying or the database being down. Retry it."


def _workflows(**filters: Any) -> list[WorkflowStatus]:
    return DBOS.list_workflows(load_input=False, load_output=False, **filters)


class Executor:
    """Its id is that of the first free lock: distinct among live processes, and the same after a restart."""

    def __init__(self, services: Services) -> None:
        self._services = services
        slots = (ProcessLock(services.database, f"executor-{number}") for number in count())
        self._slot = next(slot for slot in slots if slot.hold())
        try:
            workflows.launch(services, self._slot.name)
        except Exception:
            self.close()
            raise
        log.info("running jobs", extra={"executor": self._slot.name})

    def follow(self, jobs: Sequence[Row[str, int, int]]) -> None:
        """See that each job under way has a live workflow."""
        self._slot.hold()
        wanted = {workflows.workflow_id(job.id, job.attempt): job for job in jobs}
        states = {each.workflow_id: each.status for each in _workflows(workflow_ids=list(wanted))}
        for workflow_id, job in wanted.items():
            state, this_attempt = states.get(workflow_id), (Job.id == job.id) & (Job.attempt == job.attempt)
            if state is None:
                workflows.enqueue(job.id, job.attempt)
            elif state in _BROKEN or job.interruptions > workflows.MOST_INTERRUPTIONS:
                with self._services.sessions.begin() as session:
                    lifecycle.end(session, "failed", this_attempt, error=_GIVEN_UP)
            elif state == "SUCCESS":
                # Either it ended just now, and this does nothing, or its row was restored from a backup.
                with self._services.sessions.begin() as session:
                    lifecycle.begin_again(session, this_attempt, Job.state.in_(UNDER_WAY))

    def take_over(self) -> None:
        """Queue again what was left by executors whose locks are free. DBOS waits for such a one to come back."""
        for name in {each.executor_id for each in _workflows(status="PENDING")} - {self._slot.name}:
            lock = ProcessLock(self._services.database, str(name))
            try:
                if lock.hold():
                    self._resume([each.workflow_id for each in _workflows(status="PENDING", executor_id=name)])
            finally:
                lock.release()

    def _resume(self, workflow_ids: list[str]) -> None:
        if not workflow_ids:
            return
        # Resuming clears DBOS's own count of recoveries, so the job's row keeps one.
        job_ids = {workflows.job_of(workflow_id) for workflow_id in workflow_ids}
        with self._services.sessions.begin() as session:
            session.execute(update(Job).where(Job.id.in_(job_ids)).values(interruptions=Job.interruptions + 1))
        DBOS.resume_workflows(workflow_ids)
        log.info("took over from a stopped worker", extra={"jobs": sorted(job_ids)})

    def close(self) -> None:
        DBOS.destroy()
        self._slot.release()
