"""The classroom's analysis of each recording, which waits until after the reply."""

import logging
import random
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import ColumnElement, select, true, update
from sqlalchemy.exc import IntegrityError

from aligner.audio import decode
from aligner.recording import Recording
from app.assessments.store import load_audio
from app.assessments.tables import StoredAssessment
from app.database import now
from app.problems import DATABASE_DOWN
from app.services import Services

log = logging.getLogger(__name__)
RETRY_AFTER = timedelta(hours=1)
# On a server that is never quiet, reports lag by about this much.
LONGEST_DELAY = timedelta(minutes=1)
BATCH = 32


def analyse(services: Services, assessment_id: str, recording: Recording | None = None) -> None:
    """Run the hook if it is still due. Of two processes that do so at once, only one commits."""
    due = (StoredAssessment.id == assessment_id) & StoredAssessment.analysis_due.is_not(None)
    with services.sessions() as session:
        stored = session.scalar(select(StoredAssessment).where(due))
        if stored is None:
            return
        mark = update(StoredAssessment).where(due, StoredAssessment.revision == stored.revision)
        try:
            if recording is None and (audio := load_audio(session, assessment_id)):
                recording = decode(audio)
            if recording is not None:
                services.hooks.analyse(session, services.engine, stored, recording)
                session.flush()
            if session.connection().execute(mark.values(analysis_due=None)).rowcount:
                session.commit()
        except DATABASE_DOWN:
            raise
        except Exception as error:
            session.rollback()
            # No row is left to postpone if the cause was another process's analysis, or an erasure.
            if session.connection().execute(mark.values(analysis_due=now() + RETRY_AFTER)).rowcount:
                level = logging.WARNING if isinstance(error, IntegrityError) else logging.ERROR
                log.log(level, "analysis failed", exc_info=error, extra={"assessment": assessment_id})
            session.commit()


def analyse_due(
    services: Services,
    which: ColumnElement[bool] | None = None,
    limit: int | None = None,
    proceed: Callable[[], bool] = lambda: True,
) -> int:
    """Analyse the oldest waiting assessments for as long as `proceed` says so. Returns how many were waiting."""
    waiting = select(StoredAssessment.id).where(StoredAssessment.analysis_due <= now())
    waiting = waiting.where(true() if which is None else which).order_by(StoredAssessment.analysis_due).limit(limit)
    with services.database.connect() as connection:
        ids = list(connection.scalars(waiting))
    # Each process takes its own order, so that they seldom work on the same one.
    random.shuffle(ids)
    for assessment_id in ids:
        if not proceed():
            break
        analyse(services, assessment_id)
    return len(ids)


def analyse_in_lulls(services: Services) -> bool:
    """One round of background work. Returns whether there is more to do."""
    pool, stopping = services.pool, services.stopping
    if pool.quiet:
        return analyse_due(services, limit=BATCH, proceed=lambda: pool.quiet and not stopping.is_set()) == BATCH

    def after_giving_way() -> bool:
        pool.give_way()
        return not stopping.is_set()

    return (
        analyse_due(services, StoredAssessment.analysis_due < now() - LONGEST_DELAY, BATCH, after_giving_way) == BATCH
    )
