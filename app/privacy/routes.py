"""Exporting and erasing a learner."""

import tempfile
from collections.abc import Iterator
from typing import IO

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from app.access import audit
from app.access.principal import Client, Principal
from app.access.visibility import find_learner, visible_assessments
from app.assessments.tables import StoredAssessment
from app.database import scrub
from app.privacy.erasure import erase
from app.privacy.export import write_archive
from app.problems import Problem
from app.roster.refs import Ref
from app.roster.tables import Learner, Membership
from app.services import AppServices, Db

router = APIRouter(prefix="/v1/learners", tags=["Learners' data"])


def _wholly_own(session: Session, principal: Principal, ref: str) -> Learner:
    """A client may not take or destroy what another class holds of a learner that they share."""
    learner = find_learner(session, principal, ref)
    if principal.class_ids is not None:
        hidden = ~func.coalesce(visible_assessments(principal), False)
        elsewhere = exists().where(Membership.learner_id == learner.id, Membership.class_id.not_in(principal.class_ids))
        if session.scalar(select(elsewhere | exists().where(StoredAssessment.learner_id == learner.id, hidden))):
            raise Problem(403, "forbidden", "This learner also has data outside this key's classes. Ask an admin.")
    return learner


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(2**20):
            yield chunk


@router.get(
    "/{learner}/export", response_class=StreamingResponse, responses={200: {"content": {"application/zip": {}}}}
)
def export_learner(learner: Ref, principal: Client, session: Db, services: AppServices) -> StreamingResponse:
    """One ZIP archive: every result, recording, TextGrid, correction and transform of theirs."""
    row = _wholly_own(session, principal, learner)
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the reply closes it)
    write_archive(file, session, services.hooks, row)
    audit.record(session, principal, "learner.export", f"learner:{row.id}")
    headers = {"Content-Disposition": 'attachment; filename="learner.zip"', "Content-Length": str(file.tell())}
    return StreamingResponse(_chunks(file), headers=headers, media_type="application/zip")


@router.delete("/{learner}", status_code=204)
def erase_learner(learner: Ref, principal: Client, session: Db, services: AppServices) -> None:
    """Their recordings, results, tokens and transform go at once. Group transforms built on them are rebuilt."""
    learner_id = _wholly_own(session, principal, learner).id
    erase(session, services, learner_id)
    audit.record(session, principal, "learner.erase", f"learner:{learner_id}")
    session.commit()
    scrub(services.database)
