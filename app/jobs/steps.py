"""The three steps of every job. Each commits all of its effect or none, and does no harm when it runs again."""

import logging

from sqlalchemy import delete, func, select, update

from app.jobs import adaptation, lifecycle, rescoring, selection
from app.jobs.run import Kind, Run
from app.jobs.tables import JobKind, JobPart, JobSource, JobUpload
from app.jobs.tunings import activate

log = logging.getLogger(__name__)
KINDS: dict[JobKind, Kind] = {"adaptation": adaptation, "rescoring": rescoring, "selection": selection}


def plan(run: Run) -> int:
    """Divide the work, and return the number of parts."""
    with run.services.sessions() as session:
        job = run.job(session)
        planned = KINDS[job.kind].plan(session, run.services, job)
    with run.writing() as (session, job):
        if already := session.scalar(select(func.count()).where(JobPart.job_id == job.id)):
            return already
        for number, part in enumerate(planned.parts):
            part.job_id, part.number = job.id, number
        session.add_all(planned.parts)
        session.add_all(JobSource(job_id=job.id, learner_id=learner_id) for learner_id in planned.learner_ids)
        job.total = planned.total
    return len(planned.parts)


def do_part(run: Run, number: int) -> None:
    to_do = JobPart.job_id == run.job_id, JobPart.number == number, JobPart.output.is_(None)
    with run.services.sessions() as session:
        job, ids = run.job(session), session.scalar(select(JobPart.assessment_ids).where(*to_do))
    if ids is None:
        return
    output = KINDS[job.kind].do_part(run, job, ids)
    with run.writing() as (session, job):
        if session.connection().execute(update(JobPart).where(*to_do).values(output=output)).rowcount:
            job.done += len(ids)
    log.info("part done", extra={"job": job.id, "part": number})


def conclude(run: Run) -> None:
    """The figures, the new tuning, the retirement of the old one and the job's end are one transaction."""
    with run.services.sessions() as session:
        job = run.job(session)
        parts = session.scalars(select(JobPart).where(JobPart.job_id == job.id).order_by(JobPart.number)).all()
        outcome = KINDS[job.kind].conclude(session, run.services, job, parts)
    with run.writing() as (session, job):
        if outcome.tuning is not None:
            activate(session, job, run.services.engine.boundaries.version(str(job.language)), outcome.tuning)
        session.execute(delete(JobUpload).where(JobUpload.job_id == job.id))
        lifecycle.end(session, "succeeded", run.current, figures=outcome.figures, done=job.total)
