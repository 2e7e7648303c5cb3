"""Jobs as DBOS workflows. Only ids and counts pass through DBOS."""

import logging
from collections.abc import Callable

from dbos import DBOS, DBOSConfig, SetWorkflowID
from sqlalchemy.exc import IntegrityError

from aligner.errors import InputError
from app.jobs import lifecycle, steps
from app.jobs.run import Run, Superseded
from app.problems import DATABASE_DOWN
from app.services import Services

log = logging.getLogger(__name__)

# DBOS recovers only workflows of its own application version, and by default that is a hash of their source.
# Keep this as it is across releases, and with it the order of the steps below.
APPLICATION_VERSION = "jobs-1"
# Reached only by a job that itself kills its process.
MOST_INTERRUPTIONS = 25
JOBS, PARTS = "jobs", "parts"
POLL_SECONDS = 0.1

# DBOS is one to a process, and so is what its workflows work with.
_services: Services


def launch(services: Services, executor_id: str) -> None:
    global _services
    _services, url = services, services.settings.url
    if url.get_backend_name() == "sqlite":
        # A file of its own, so that DBOS's polling never waits for an upload's write, nor an upload for DBOS.
        url = url.set(database=f"{url.database}.jobs")
    # With a handler of its own, DBOS's logger would write plain text between our JSON lines.
    logging.getLogger("dbos").handlers = [logging.NullHandler()]
    config: DBOSConfig = {
        "name": "saywell",
        "system_database_url": url.render_as_string(hide_password=False),
        "application_version": APPLICATION_VERSION,
        "executor_id": executor_id,
        "sys_db_pool_size": 6,
        "use_listen_notify": False,
        "enable_otlp": False,
        "log_level": "WARNING",
    }
    DBOS(config=config)
    DBOS.launch()
    # A job only waits for its parts. One part at a time leaves the process's other cores to requests.
    DBOS.register_queue(JOBS, worker_concurrency=4, polling_interval_sec=POLL_SECONDS)
    DBOS.register_queue(PARTS, worker_concurrency=1, polling_interval_sec=POLL_SECONDS)


def workflow_id(job_id: str, attempt: int) -> str:
    return f"{job_id}-{attempt}"


def job_of(workflow_id: str) -> str:
    """DBOS makes a part's id by adding to its parent's."""
    return workflow_id.partition("-")[0]


def enqueue(job_id: str, attempt: int) -> None:
    """DBOS takes a workflow's id once, however many processes ask."""
    with SetWorkflowID(workflow_id(job_id, attempt)):
        DBOS.enqueue_workflow(JOBS, _job, job_id, attempt)


@DBOS.workflow(name="job", max_recovery_attempts=MOST_INTERRUPTIONS)
def _job(job_id: str, attempt: int) -> None:
    count = _step("plan", job_id, attempt) or 0
    parts = [DBOS.enqueue_workflow(PARTS, _part, job_id, attempt, number) for number in range(count)]
    for part in parts:
        part.get_result(polling_interval_sec=2 * POLL_SECONDS)
    _step("conclude", job_id, attempt)


@DBOS.workflow(name="part", max_recovery_attempts=MOST_INTERRUPTIONS)
def _part(job_id: str, attempt: int, number: int) -> None:
    _step("do_part", job_id, attempt, number)


_STEPS: dict[str, Callable[..., int | None]] = {
    "plan": steps.plan,
    "do_part": steps.do_part,
    "conclude": steps.conclude,
}


@DBOS.step(name="step", retries_allowed=True, max_attempts=20, max_interval_seconds=15)
def _step(name: str, job_id: str, attempt: int, *arguments: int) -> int | None:
    """Only what may pass by itself is left for DBOS to retry. Anything else ends the job, with a reason."""
    run = Run(_services, job_id, attempt)
    try:
        return _STEPS[name](run, *arguments)
    except Superseded:
        return None
    except (*DATABASE_DOWN, IntegrityError):
        raise
    except InputError as error:
        reason = error.detail
    except Exception:
        log.exception("job failed", extra={"job": job_id})
        reason = "Saywell failed. The log has the cause under this job's id."
    with _services.sessions.begin() as session:
        lifecycle.end(session, "failed", run.current, error=reason)
    return None
