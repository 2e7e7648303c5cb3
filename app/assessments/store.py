"""Reading a stored attempt back as the engine's records."""

from typing import NamedTuple

import filetype
from pydantic import TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from aligner.prompt import Prompt
from aligner.results import Assessment
from app.assessments.tables import StoredAssessment, StoredRecording, StoredResult

PROMPT_JSON = TypeAdapter(Prompt)
ASSESSMENT_JSON = TypeAdapter(Assessment)


def current_result(session: Session, stored: StoredAssessment) -> StoredResult:
    return session.get_one(StoredResult, (stored.id, stored.revision))


def load_result(session: Session, stored: StoredAssessment) -> Assessment:
    return ASSESSMENT_JSON.validate_json(current_result(session, stored).document)


def load_prompt(session: Session, stored: StoredAssessment) -> Prompt:
    return PROMPT_JSON.validate_json(current_result(session, stored).prompt)


def load_audio(session: Session, assessment_id: str) -> bytes | None:
    """The upload, unless it was not to be kept or has expired."""
    return session.scalar(select(StoredRecording.data).where(StoredRecording.assessment_id == assessment_id))


class AudioKind(NamedTuple):
    media_type: str
    extension: str


def audio_kind(audio: bytes) -> AudioKind:
    """By the bytes, since what the upload called itself is often wrong."""
    kind = filetype.audio_match(audio) or filetype.video_match(audio)
    return AudioKind(kind.mime, kind.extension) if kind else AudioKind("application/octet-stream", "audio")
