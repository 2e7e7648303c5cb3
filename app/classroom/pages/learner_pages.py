"""A learner, and one attempt of theirs."""

from fastapi import Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from aligner.audio import decode
from aligner.confusions import in_ipa, said, weak_phones
from aligner.languages import languages
from aligner.prompts.corpus import wav_bytes
from aligner.recording import Recording
from aligner.results import FLAGGED, AssessedPhone, Assessment
from app.access.principal import Principal
from app.access.visibility import find_assessment, find_learner, visible_classes, visible_learners
from app.assessments.store import load_audio, load_prompt, load_result
from app.assessments.tables import StoredAssessment
from app.classroom.corrections.routes import corrected_result
from app.classroom.pages import acoustics
from app.classroom.pages.periods import View, languages_practised, page_scope
from app.classroom.pages.phone_chart import families
from app.classroom.pages.rendering import PRIVATE, Visitor, page_router, render
from app.classroom.parameters import LearnerRef, RowId
from app.classroom.prompts.selection_routes import suggestions
from app.classroom.reports.attempts import HAS_AUDIO, corrected_results, examples
from app.classroom.reports.progress import learner_progress
from app.classroom.reports.scope import caught_up
from app.paging import page
from app.problems import not_found
from app.roster.tables import Learner, Membership, SchoolClass
from app.services import AppServices, Db

router = page_router()

_ATTEMPTS_A_PAGE = 15
_USUAL_MISTAKES = 6
_SUGGESTIONS = 3


@router.get("/learners/{learner}")
def learner_page(
    request: Request, visitor: Visitor, learner: LearnerRef, view: View, services: AppServices, session: Db
) -> Response:
    found = find_learner(session, visitor, learner)
    scope = caught_up(services, session, page_scope(session, visitor, found, view))
    progress = learner_progress(session, scope, found)
    weak = weak_phones(progress.phones)
    usual = [
        (phone, mistake)
        for phone in progress.phones
        for mistake in phone.mistakes[:2]
        if phone.phone in weak and mistake.count > 1
    ][:_USUAL_MISTAKES]
    order = (StoredAssessment.created_at, StoredAssessment.id)
    ids = page(session, select(StoredAssessment.id).where(scope.attempts), order, view.cursor, _ATTEMPTS_A_PAGE, str)
    own_classes = (
        select(SchoolClass).join(Membership).where(Membership.learner_id == found.id, visible_classes(visitor))
    )
    return render(
        request,
        "learner.html",
        learner=found,
        classes=session.scalars(own_classes).all(),
        scope=scope,
        period=view.period,
        practised=languages_practised(session, scope),
        progress=progress,
        mastery={phone.phone: phone for phone in progress.phones},
        families=families(scope.language),
        usual=usual,
        examples=examples(session, scope, [(phone.phone, mistake.heard) for phone, mistake in usual]),
        suggested=suggestions(session, visitor, found, scope.language, weak, _SUGGESTIONS).prompts,
        attempts=[(stored, result, _mistakes(result)) for stored, result in corrected_results(session, ids.items)],
        older=ids.next,
    )


def _mistakes(result: Assessment) -> list[tuple[str, str]]:
    flagged = (phone for phone in result.phones if phone.verdict in FLAGGED and not result.words[phone.word].skipped)
    return list(dict.fromkeys((phone.expected, said(phone)) for phone in flagged))


@router.get("/attempts/{id}")
def attempt_page(request: Request, visitor: Visitor, id: RowId, session: Db) -> Response:
    stored = find_assessment(session, visitor, id)
    prompt, original = load_prompt(session, stored), load_result(session, stored)
    current = corrected_result(session, stored, original)
    result, original = in_ipa(current.result, prompt), in_ipa(original, prompt)
    phones = [
        _shown(phone) | {"index": index, "original": _shown(before) if index in current.corrected else None}
        for index, (phone, before) in enumerate(zip(result.phones, original.phones, strict=True))
    ]
    own = languages()[stored.language].phones
    foreign = languages()[stored.l1].phones if stored.l1 in languages() else ()
    return render(
        request,
        "attempt.html",
        stored=stored,
        learner=session.scalar(select(Learner).where(Learner.id == stored.learner_id, visible_learners(visitor))),
        school_class=session.get(SchoolClass, stored.class_id) if stored.class_id else None,
        result=result,
        original=original,
        phones=phones,
        has_audio=session.scalar(select(HAS_AUDIO).where(StoredAssessment.id == id).select_from(StoredAssessment)),
        own_phones=own,
        foreign_phones=[phone for phone in foreign if phone not in own],
        pitch_marks=acoustics.PITCH_MARKS,
    )


def _shown(phone: AssessedPhone) -> dict[str, object]:
    return {
        **{name: getattr(phone, name) for name in ("expected", "word", "start", "end", "verdict", "score", "tip")},
        "said": said(phone),
        "confidence": phone.substitution_confidence,
        "heard": [(heard.phone, heard.probability) for heard in phone.heard],
    }


def _recording(session: Session, visitor: Principal, assessment_id: str) -> Recording:
    audio = load_audio(session, find_assessment(session, visitor, assessment_id).id)
    if audio is None:
        raise not_found("recording")
    return decode(audio)


@router.get("/attempts/{id}/audio.wav")
def attempt_audio(visitor: Visitor, id: RowId, session: Db) -> Response:
    """As the engine heard it: a browser may not play the upload's format, or may count its time otherwise."""
    return Response(wav_bytes(_recording(session, visitor, id)), media_type="audio/wav", headers=PRIVATE)


@router.get("/attempts/{id}/spectrogram.png")
def attempt_spectrogram(visitor: Visitor, id: RowId, session: Db) -> Response:
    return Response(
        acoustics.spectrogram_png(_recording(session, visitor, id)), media_type="image/png", headers=PRIVATE
    )


@router.get("/attempts/{id}/pitch.svg")
def attempt_pitch(visitor: Visitor, id: RowId, session: Db) -> Response:
    return Response(acoustics.pitch_svg(_recording(session, visitor, id)), media_type="image/svg+xml", headers=PRIVATE)
