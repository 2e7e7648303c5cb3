"""Uploading recordings, and reading their results back."""

import json
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import select

from aligner.textgrid import to_textgrid
from app.access.principal import Anyone, Submitter
from app.access.visibility import find_assessment, find_learner, one_or_404, visible_assessments
from app.assessments.schemas import AlignmentFields, AlignmentReply, AssessmentFields, AssessmentReply
from app.assessments.store import audio_kind, load_audio, load_result
from app.assessments.submission import align, submit
from app.assessments.tables import StoredAssessment, StoredResult
from app.paging import DEFAULT_LIMIT, Cursor, Limit, Page, page
from app.problems import Problem
from app.roster.refs import Ref
from app.services import Db, Services
from app.uploads import upload_body, with_upload

router = APIRouter(prefix="/v1", tags=["Assessments"])

JSON = "application/json"
_AUDIO = "The recording. Its bytes decide the format, not its name or media type."
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "Any text of yours. An upload that repeats it is answered with the first result.",
    "schema": {"type": "string"},
}


def _file_reply(*media_types: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {} for media_type in media_types}}}


@router.post(
    "/assessments",
    status_code=201,
    response_model=AssessmentReply,
    openapi_extra=upload_body(AssessmentFields, "audio", _AUDIO) | {"parameters": [_IDEMPOTENCY_KEY]},
)
async def create_assessment(request: Request, principal: Submitter) -> Response:
    """Score a recording against the phones or text that were expected. It is stored before the reply is sent."""
    services: Services = request.app.state.services
    work = partial(submit, services, principal, idempotency_key=request.headers.get("idempotency-key"))
    stored = await with_upload(request, services, AssessmentFields, "audio", work)
    headers = {"Location": f"{request.scope.get('root_path', '')}/v1/assessments/{stored.id}"}
    if stored.replayed:
        headers["Idempotent-Replayed"] = "true"
    return Response(stored.document, 201, headers | services.pool.shedding(), JSON)


@router.post("/alignments", response_model=AlignmentReply, openapi_extra=upload_body(AlignmentFields, "audio", _AUDIO))
async def create_alignment(request: Request, principal: Anyone) -> Response:
    """Find each phone's boundaries, taking the phones or text as a true transcript. Nothing is stored."""
    services: Services = request.app.state.services
    document = await with_upload(request, services, AlignmentFields, "audio", partial(align, services, principal))
    return Response(document, headers=services.pool.shedding(), media_type=JSON)


@router.get("/assessments/{id}", response_model=AssessmentReply)
def read_assessment(
    id: str,
    principal: Anyone,
    session: Db,
    revision: Annotated[int | None, Query(ge=1, le=2**30, description="A result from before re-scoring.")] = None,
) -> Response:
    stored = find_assessment(session, principal, id)
    wanted = StoredResult.assessment_id == id, StoredResult.revision == (revision or stored.revision)
    return Response(one_or_404(session, StoredResult, "revision", *wanted).document, media_type=JSON)


@router.get(
    "/assessments/{id}/audio",
    response_class=Response,
    responses=_file_reply("audio/*", "video/*", "application/octet-stream"),
)
def read_audio(id: str, principal: Anyone, session: Db) -> Response:
    """The recording, byte for byte as it was uploaded."""
    audio = load_audio(session, find_assessment(session, principal, id).id)
    if audio is None:
        raise Problem(404, "audio_not_kept", "This recording was not to be kept, or has expired. Its result remains.")
    media_type, extension = audio_kind(audio)
    headers = {"Content-Disposition": f'inline; filename="{id}.{extension}"'}
    return Response(audio, headers=headers, media_type=media_type)


@router.get("/assessments/{id}/textgrid", response_class=Response, responses=_file_reply("text/plain"))
def read_textgrid(id: str, request: Request, principal: Anyone, session: Db) -> Response:
    """A Praat TextGrid in UTF-8, with a teacher's corrections."""
    services: Services = request.app.state.services
    result = services.hooks.corrected(session, id, load_result(session, find_assessment(session, principal, id)))
    headers = {"Content-Disposition": f'attachment; filename="{id}.TextGrid"'}
    return Response(to_textgrid(result), headers=headers, media_type="text/plain")


@router.get("/learners/{learner}/assessments", response_model=Page[AssessmentReply])
def list_assessments(
    learner: Ref, principal: Anyone, session: Db, cursor: Cursor = None, limit: Limit = DEFAULT_LIMIT
) -> Response:
    """A learner's results, newest first."""
    own = StoredAssessment.learner_id == find_learner(session, principal, learner).id
    query = select(StoredResult.document).join(StoredAssessment)
    query = query.where(own, visible_assessments(principal), StoredResult.revision == StoredAssessment.revision)
    found = page(session, query, (StoredAssessment.created_at, StoredAssessment.id), cursor, limit, str)
    # The documents are JSON already.
    return Response(f'{{"items":[{",".join(found.items)}],"next":{json.dumps(found.next)}}}', media_type=JSON)
