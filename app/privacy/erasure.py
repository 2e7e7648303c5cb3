"""Erasing a learner, and all that was learned from their voice."""

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from aligner.errors import InputError
from app.assessments.tables import StoredAssessment
from app.jobs import adaptation, lifecycle
from app.jobs.tables import UNDER_WAY, Job, JobSource, Tuning
from app.jobs.tunings import Scope
from app.roster.tables import Learner
from app.services import Services


def erase(session: Session, services: Services, learner_id: int) -> None:
    """Their own rows go by cascade. Group transforms go too, and the active ones are queued to be built again."""
    # With the learner's row held, no upload and no job can add anything of theirs.
    session.execute(update(Learner).where(Learner.id == learner_id).values(name=None))
    session.execute(select(Learner.id).where(Learner.id == learner_id).with_for_update())
    built_on = list(session.scalars(select(JobSource.job_id).where(JobSource.learner_id == learner_id)))
    lifecycle.begin_again(session, Job.id.in_(built_on), Job.state.in_(UNDER_WAY))
    in_use = select(Job).join(Tuning).where(Job.id.in_(built_on), Job.learner_id.is_(None), Tuning.active)
    to_rebuild = [Scope.of(job) for job in session.scalars(in_use)]
    session.execute(delete(Tuning).where(Tuning.job_id.in_(built_on)))
    services.hooks.erasing(session, StoredAssessment.learner_id == learner_id)
    session.execute(delete(Learner).where(Learner.id == learner_id))
    for scope in to_rebuild:
        try:
            adaptation.material(session, services, scope)
        except InputError:
            continue
        lifecycle.start(session, "adaptation", scope)
