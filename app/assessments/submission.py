"""From an upload to its reply. All of it runs in one thread of the engine pool."""

import hashlib
from dataclasses import dataclass

from sqlalchemy import bindparam, insert, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from aligner.audio import decode
from aligner.languages import target_language
from aligner.prompt import Prompt
from aligner.recording import Recording
from aligner.results import Assessment
from aligner.text import make_prompt
from app.access.attribution import Attribution, attribute, register
from app.access.keys import digest
from app.access.principal import Principal
from app.assessments.analysis import analyse
from app.assessments.schemas import (
    ALIGNMENT_REPLY,
    ASSESSMENT_REPLY,
    AlignmentFields,
    AlignmentReply,
    AssessmentFields,
    AssessmentReply,
    fields_of,
)
from app.assessments.scoring import Scorer
from app.assessments.store import PROMPT_JSON
from app.assessments.tables import StoredAssessment, StoredRecording, StoredResult
from app.database import new_id, now
from app.jobs.tunings import Scope
from app.problems import Problem
from app.services import Services


@dataclass(frozen=True, slots=True)
class Stored:
    id: str
    document: str
    replayed: bool = False


@dataclass(frozen=True, slots=True)
class _Idempotency:
    key: str | None = None
    request_digest: str | None = None


@dataclass(frozen=True, slots=True)
class _Attempt:
    fields: AssessmentFields
    who: Attribution
    prompt: Prompt
    scorer: Scorer
    recording: Recording
    result: Assessment
    audio: bytes | None


_INSERT_ASSESSMENT, _INSERT_RESULT, _INSERT_RECORDING = map(insert, (StoredAssessment, StoredResult, StoredRecording))
_EARLIER = (
    select(StoredAssessment.id, StoredAssessment.request_digest, StoredResult.document)
    .join(StoredResult)
    .where(StoredAssessment.idempotency_key == bindparam("key"), StoredResult.revision == 1)
)


def align(services: Services, principal: Principal, fields: AlignmentFields, audio: bytes) -> bytes:
    _, prompt, scorer = _prepare(services, principal, fields)
    alignment = scorer.align(decode(audio), prompt)
    return ALIGNMENT_REPLY.dump_json(AlignmentReply(**fields_of(alignment), model=scorer.model))


def submit(
    services: Services, principal: Principal, fields: AssessmentFields, audio: bytes, idempotency_key: str | None = None
) -> Stored:
    """Score a recording, and store it with its result in one transaction."""
    idempotency = _Idempotency()
    if idempotency_key:
        sent = hashlib.sha256(fields.model_dump_json(exclude_defaults=True).encode() + audio).hexdigest()
        idempotency = _Idempotency(digest(f"{principal.school_id} {principal.actor} {idempotency_key}"), sent)
    if earlier := _replay(services, idempotency):
        return earlier
    attempt = _attempt(services, principal, fields, audio)
    try:
        with services.sessions.begin() as session:
            stored = _store(session, principal, attempt, idempotency)
    except IntegrityError:
        # The retry overtook the request that it repeats.
        if earlier := _replay(services, idempotency):
            return earlier
        raise
    if attempt.audio is None:
        # There will be no audio to analyse later.
        analyse(services, stored.id, attempt.recording)
    return stored


def rehearse(services: Services, principal: Principal, fields: AssessmentFields, audio: bytes) -> None:
    """Go through both kinds of upload, and keep nothing."""
    align(services, principal, fields, audio)
    attempt = _attempt(services, principal, fields, audio)
    with services.sessions() as session:
        _store(session, principal, attempt, _Idempotency())
        session.rollback()


def _attempt(services: Services, principal: Principal, fields: AssessmentFields, audio: bytes) -> _Attempt:
    who, prompt, scorer = _prepare(services, principal, fields)
    recording = decode(audio)
    result = scorer.assess(recording, prompt, fields.strictness)
    keep_audio = fields.keep_audio and services.settings.audio_retention_days != 0
    return _Attempt(fields, who, prompt, scorer, recording, result, audio if keep_audio else None)


def _prepare(services: Services, principal: Principal, fields: AlignmentFields) -> tuple[Attribution, Prompt, Scorer]:
    language, lexicon = target_language(fields.language).code, None
    with services.sessions() as session:
        who = attribute(session, principal, fields.learner, fields.school_class)
        if who.class_id and fields.text and not fields.phones:
            lexicon = services.hooks.lexicon(session, who.class_id, language)
        scope = Scope(principal.school_id, language, who.learner_id, who.class_id, fields.l1 or who.l1)
        scorer = Scorer.of(services, session, scope, with_priors=isinstance(fields, AssessmentFields))
    prompt = make_prompt(language, phones=fields.phones, text=fields.text, alphabet=fields.alphabet, lexicon=lexicon)
    return who, prompt, scorer


def _replay(services: Services, idempotency: _Idempotency) -> Stored | None:
    if idempotency.key is None:
        return None
    with services.database.connect() as connection:
        earlier = connection.execute(_EARLIER, {"key": idempotency.key}).first()
    if earlier is None:
        return None
    if earlier.request_digest != idempotency.request_digest:
        detail = "This Idempotency-Key was used for another upload. Make a new one for each recording."
        raise Problem(422, "idempotency_key_reused", detail)
    return Stored(earlier.id, earlier.document, replayed=True)


def _store(session: Session, principal: Principal, attempt: _Attempt, idempotency: _Idempotency) -> Stored:
    fields, result = attempt.fields, attempt.result
    reply = AssessmentReply(
        **fields_of(result),
        id=new_id(),
        created_at=now(),
        learner=attempt.who.learner,
        school_class=attempt.who.school_class,
        prompt_id=fields.prompt_id,
        strictness=fields.strictness,
        revision=1,
        model=attempt.scorer.model,
    )
    document = ASSESSMENT_REPLY.dump_json(reply, by_alias=True).decode()
    prompt = PROMPT_JSON.dump_json(attempt.prompt).decode()
    who = register(session, principal, attempt.who)
    execute = session.connection().execute
    execute(
        _INSERT_ASSESSMENT,
        {
            "id": reply.id,
            "school_id": principal.school_id,
            "learner_id": who.learner_id,
            "class_id": who.class_id,
            "key_id": principal.key_id,
            "created_at": reply.created_at,
            "language": result.language,
            "l1": attempt.scorer.l1,
            "status": result.status,
            "overall": result.scores.overall if result.scores else None,
            "duration": result.duration,
            "strictness": fields.strictness,
            "prompt_id": fields.prompt_id,
            "text": fields.text or fields.phones,
            "revision": 1,
            "analysis_due": reply.created_at if result.status == "scored" else None,
            "idempotency_key": idempotency.key,
            "request_digest": idempotency.request_digest,
        },
    )
    row = {"assessment_id": reply.id, "revision": 1, "model_version": reply.model.version}
    execute(_INSERT_RESULT, row | {"prompt": prompt, "document": document})
    if attempt.audio is not None:
        execute(_INSERT_RECORDING, {"assessment_id": reply.id, "created_at": reply.created_at, "data": attempt.audio})
    return Stored(reply.id, document)
