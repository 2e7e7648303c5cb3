"""Everything about one learner, as a ZIP archive."""

import json
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from sqlalchemy import select
from sqlalchemy.orm import Session

from aligner.textgrid import to_textgrid
from app.assessments.store import audio_kind, load_audio, load_result
from app.assessments.tables import StoredAssessment, StoredResult
from app.hooks import Hooks
from app.jobs.tables import Job, Tuning
from app.roster.tables import Learner, Membership, SchoolClass


def write_archive(file: IO[bytes], session: Session, hooks: Hooks, learner: Learner) -> None:
    classes = select(SchoolClass.ref).join(Membership).where(Membership.learner_id == learner.id)
    profile = {"id": learner.ref, "name": learner.name, "l1": learner.l1, "classes": sorted(session.scalars(classes))}
    own = select(StoredAssessment).where(StoredAssessment.learner_id == learner.id).order_by(StoredAssessment.id)
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("learner.json", json.dumps(profile, ensure_ascii=False, indent=2))
        for stored in session.scalars(own).all():
            stem = f"assessments/{stored.id}"
            for result in session.scalars(select(StoredResult).where(StoredResult.assessment_id == stored.id)):
                earlier = "" if result.revision == stored.revision else f".revision-{result.revision}"
                archive.writestr(f"{stem}{earlier}.json", result.document)
            archive.writestr(f"{stem}.txt", stored.text)
            corrected = hooks.corrected(session, stored.id, load_result(session, stored))
            archive.writestr(f"{stem}.TextGrid", to_textgrid(corrected))
            if audio := load_audio(session, stored.id):
                archive.writestr(f"{stem}.{audio_kind(audio).extension}", audio, ZIP_STORED)
        transforms = select(Tuning.job_id, Tuning.data).join(Job).where(Job.learner_id == learner.id)
        for job_id, data in session.execute(transforms):
            archive.writestr(f"transforms/{job_id}.npz", data)
        for name, content in hooks.export(session, learner):
            archive.writestr(name, content)
