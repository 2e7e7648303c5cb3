"""Scoring stored recordings again, with today's models and transforms. The earlier results stay."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from aligner.audio import decode
from aligner.errors import InputError
from app.assessments.schemas import ASSESSMENT_REPLY, AssessmentReply, fields_of
from app.assessments.scoring import Scorer
from app.assessments.store import PROMPT_JSON, current_result, load_audio
from app.assessments.tables import StoredAssessment, StoredResult
from app.database import now
from app.jobs.run import Outcome, Plan, Run, in_parts
from app.jobs.tables import Job, JobPart
from app.jobs.tunings import Scope
from app.services import Services

FATES = ("rescored", "up_to_date", "without_audio", "refused")


def plan(session: Session, services: Services, job: Job) -> Plan:
    query = select(StoredAssessment.id).where(Scope.of(job).kept_recordings())
    ids = session.scalars(query.order_by(StoredAssessment.id)).all()
    return Plan(in_parts(ids), len(ids))


def do_part(run: Run, job: Job, assessment_ids: Sequence[str]) -> bytes:
    return json.dumps(Counter(_rescore(run, assessment_id) for assessment_id in assessment_ids)).encode()


def _rescore(run: Run, assessment_id: str) -> str:
    run.pause()
    services = run.services
    with services.sessions() as session:
        stored, audio = session.get(StoredAssessment, assessment_id), load_audio(session, assessment_id)
        if stored is None or audio is None:
            return "without_audio"
        earlier, scorer = current_result(session, stored), Scorer.of(services, session, Scope.of(stored))
    was = json.loads(earlier.document)
    if was["model"] == asdict(scorer.model):
        return "rescored" if earlier.job_id == run.job_id else "up_to_date"
    try:
        result = scorer.assess(decode(audio), PROMPT_JSON.validate_json(earlier.prompt), was["strictness"])
    except InputError:
        return "refused"
    reply = AssessmentReply(
        **fields_of(result),
        **{name: was[name] for name in ("id", "learner", "prompt_id", "strictness")},
        school_class=was["class"],
        created_at=stored.created_at,
        revision=stored.revision + 1,
        model=scorer.model,
    )
    document = ASSESSMENT_REPLY.dump_json(reply, by_alias=True).decode()
    this_one = StoredAssessment.id == assessment_id
    advance = update(StoredAssessment).where(this_one, StoredAssessment.revision == stored.revision)
    with run.writing() as (session, _):
        if not session.connection().execute(advance.values(revision=reply.revision)).rowcount:
            return "up_to_date"
        row = {"revision": reply.revision, "model_version": reply.model.version, "job_id": run.job_id}
        session.add(StoredResult(assessment_id=assessment_id, prompt=earlier.prompt, document=document, **row))
        if result.scores is None:
            services.hooks.erasing(session, this_one)
        overall, due = (result.scores.overall, now()) if result.scores else (None, None)
        session.execute(
            update(StoredAssessment).where(this_one).values(status=result.status, overall=overall, analysis_due=due)
        )
    return "rescored"


def conclude(session: Session, services: Services, job: Job, parts: Sequence[JobPart]) -> Outcome:
    counts = [json.loads(part.output) for part in parts if part.output]
    return Outcome({fate: sum(count.get(fate, 0) for count in counts) for fate in FATES})
