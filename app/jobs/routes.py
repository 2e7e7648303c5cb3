"""Starting, watching and steering jobs."""

from typing import Any

from fastapi import APIRouter, Request
from sqlalchemy import ColumnElement, Select, and_, exists, false, or_, select
from sqlalchemy.orm import Session

from aligner.errors import InputError
from aligner.languages import languages, target_language
from aligner.text.alphabets import alphabet_named
from app.access import audit
from app.access.principal import Admin, Principal
from app.access.visibility import find_class, find_learner, one_or_404
from app.jobs import adaptation, lifecycle, selection, tunings
from app.jobs.schemas import AdaptationRequest, JobReply, Progress, RescoringRequest, SelectionFields
from app.jobs.tables import Job, JobKind, JobState, JobUpload, Tuning
from app.jobs.tunings import Scope
from app.paging import DEFAULT_LIMIT, Cursor, Limit, Page, page
from app.problems import Problem, not_found
from app.roster.tables import Learner, SchoolClass
from app.services import AppServices, Db, Services
from app.uploads import upload_body, with_upload

router = APIRouter(prefix="/v1/admin", tags=["Jobs"])


def _in_use(services: Services) -> ColumnElement[bool]:
    version = services.engine.boundaries.version
    targets = (code for code, language in languages().items() if language.target)
    fits = or_(false(), *(and_(Job.language == code, Tuning.model_version == version(code)) for code in targets))
    return exists().where(Tuning.job_id == Job.id, Tuning.active, fits)


def _jobs(services: Services, principal: Principal) -> Select[*tuple[Any, ...]]:
    query = select(Job, _in_use(services), Learner.ref, SchoolClass.ref).where(Job.school_id == principal.school_id)
    return query.outerjoin(Learner, Learner.id == Job.learner_id).outerjoin(SchoolClass, SchoolClass.id == Job.class_id)


def _reply(job: Job, active: bool, learner: str | None, school_class: str | None) -> JobReply:
    names = ("id", "kind", "state", "language", "l1", "figures", "error", "created_at", "finished_at")
    progress = Progress(done=job.done, total=job.total)
    columns = {name: getattr(job, name) for name in names}
    return JobReply(**columns, active=active, learner=learner, school_class=school_class, progress=progress)


def _show(session: Session, services: Services, principal: Principal, *which: ColumnElement[bool]) -> JobReply:
    found = session.execute(_jobs(services, principal).where(*which).execution_options(populate_existing=True)).first()
    if found is None:
        raise not_found("job")
    return _reply(*found)


def _find(session: Session, principal: Principal, job_id: str) -> Job:
    return one_or_404(session, Job, "job", Job.id == job_id, Job.school_id == principal.school_id)


def _scope(session: Session, principal: Principal, wanted: RescoringRequest) -> Scope:
    return Scope(
        principal.school_id,
        target_language(wanted.language).code if wanted.language is not None else None,
        find_learner(session, principal, wanted.learner).id if wanted.learner else None,
        find_class(session, principal, wanted.school_class).id if wanted.school_class else None,
        wanted.l1,
    )


def _start(session: Session, principal: Principal, kind: JobKind, scope: Scope) -> tuple[Job, bool]:
    job, is_new = lifecycle.start(session, kind, scope)
    if is_new:
        audit.record(session, principal, f"{kind}.start", job.id)
    return job, is_new


@router.post("/adaptations", status_code=202)
def start_adaptation(wanted: AdaptationRequest, principal: Admin, session: Db, services: AppServices) -> JobReply:
    """Fit an MLLR transform to a scope's stored recordings. If the scope has a job under way, that is the answer."""
    scope = _scope(session, principal, wanted)
    adaptation.material(session, services, scope)
    return _show(session, services, principal, Job.id == _start(session, principal, "adaptation", scope)[0].id)


@router.post("/rescorings", status_code=202)
def start_rescoring(wanted: RescoringRequest, principal: Admin, session: Db, services: AppServices) -> JobReply:
    """Score again the stored recordings whose model or transform has changed. Their earlier results are kept."""
    job, _ = _start(session, principal, "rescoring", _scope(session, principal, wanted))
    return _show(session, services, principal, Job.id == job.id)


@router.post(
    "/selections",
    status_code=202,
    openapi_extra=upload_body(SelectionFields, "corpus", "A ZIP archive of recordings, each with its TextGrid."),
)
async def start_selection(request: Request, principal: Admin, services: AppServices) -> JobReply:
    """Choose the first-language model to stand beside each phone, on learners' speech with labelled boundaries."""

    def accept(fields: SelectionFields, corpus: bytes) -> JobReply:
        target = target_language(fields.language)
        alphabet, others = alphabet_named(fields.alphabet, target), sorted(set(languages()) - {target.code})
        if fields.l1 not in others:
            raise InputError("unknown_language", f"`l1` must be one of: {', '.join(others)}.")
        selection.check_corpus(corpus)
        with services.sessions.begin() as session:
            job, is_new = _start(session, principal, "selection", Scope(principal.school_id, target.code, l1=fields.l1))
            if is_new:
                session.add(JobUpload(job_id=job.id, alphabet=alphabet, data=corpus))
            return _show(session, services, principal, Job.id == job.id)

    return await with_upload(request, services, SelectionFields, "corpus", accept)


@router.get("/jobs")
def list_jobs(
    principal: Admin,
    session: Db,
    services: AppServices,
    kind: JobKind | None = None,
    state: JobState | None = None,
    active: bool | None = None,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_LIMIT,
) -> Page[JobReply]:
    query = _jobs(services, principal)
    for column, value in ((Job.kind, kind), (Job.state, state), (_in_use(services), active)):
        query = query if value is None else query.where(column == value)
    return page(session, query, (Job.created_at, Job.id), cursor, limit, _reply)


@router.get("/adaptations")
def list_adaptations(
    principal: Admin,
    session: Db,
    services: AppServices,
    state: JobState | None = None,
    active: bool | None = None,
    cursor: Cursor = None,
    limit: Limit = DEFAULT_LIMIT,
) -> Page[JobReply]:
    return list_jobs(principal, session, services, "adaptation", state, active, cursor, limit)


@router.get("/jobs/{id}")
def read_job(id: str, principal: Admin, session: Db, services: AppServices) -> JobReply:
    return _show(session, services, principal, Job.id == id)


@router.get("/adaptations/{id}")
def read_adaptation(id: str, principal: Admin, session: Db, services: AppServices) -> JobReply:
    return _show(session, services, principal, Job.id == id, Job.kind == "adaptation")


@router.post("/jobs/{id}/cancel")
def cancel_job(id: str, principal: Admin, session: Db, services: AppServices) -> JobReply:
    """Stop a job that is queued or running. Recordings that were already re-scored stay so."""
    job = _find(session, principal, id)
    if lifecycle.end(session, "cancelled", Job.id == id):
        audit.record(session, principal, "job.cancel", id)
    elif job.state != "cancelled":
        raise Problem(409, "job_ended", "This job has ended already. To undo its effect, roll it back.")
    return _show(session, services, principal, Job.id == id)


@router.post("/jobs/{id}/retry", status_code=202)
def retry_job(id: str, principal: Admin, session: Db, services: AppServices) -> JobReply:
    """Run a failed or cancelled job again. If its scope has a job under way, that is the answer."""
    if running := lifecycle.under_way(session, _find(session, principal, id).subject):
        return _show(session, services, principal, Job.id == running.id)
    if not lifecycle.begin_again(session, Job.id == id, Job.state.in_(("failed", "cancelled")), interruptions=0):
        raise Problem(409, "job_succeeded", "This job has succeeded. Start a new one instead.")
    audit.record(session, principal, "job.retry", id)
    return _show(session, services, principal, Job.id == id)


@router.post("/jobs/{id}/rollback")
def roll_back_job(id: str, principal: Admin, session: Db, services: AppServices) -> JobReply:
    """Stop using a job's transform or table, and go back to the one that it replaced, if there was one."""
    if not tunings.roll_back(session, _find(session, principal, id)):
        raise Problem(409, "not_active", "Nothing of this job is in use. List the active ones with ?active=true.")
    audit.record(session, principal, "job.rollback", id)
    return _show(session, services, principal, Job.id == id)
