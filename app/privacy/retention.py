"""Deleting what has had its time."""

from datetime import timedelta

from sqlalchemy import delete, select

from app.access.tables import Token
from app.assessments.tables import StoredRecording
from app.database import now, scrub
from app.jobs.tables import Job, JobUpload
from app.services import Services

# Small enough that no upload waits long for SQLite's write lock.
BATCH = 100
CORPUS_LIFETIME = timedelta(days=7)


def expire(services: Services) -> bool:
    """Returns whether more audio is due."""
    days, deleted = services.settings.audio_retention_days, 0
    with services.database.begin() as connection:
        connection.execute(delete(Token).where(Token.expires_at < now()))
        long_ended = select(Job.id).where(Job.finished_at < now() - CORPUS_LIFETIME)
        connection.execute(delete(JobUpload).where(JobUpload.job_id.in_(long_ended)))
        if days is not None:
            due = select(StoredRecording.assessment_id).where(StoredRecording.created_at < now() - timedelta(days))
            statement = delete(StoredRecording).where(StoredRecording.assessment_id.in_(due.limit(BATCH)))
            deleted = connection.execute(statement).rowcount
    if deleted:
        scrub(services.database)
        services.pool.give_way()
    return deleted == BATCH
