"""Stored recordings as a corpus."""

from collections.abc import Iterable, Iterator
from typing import Annotated
from zipfile import ZipFile

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse
from pydantic import Field
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session, sessionmaker

from aligner.audio import decode
from aligner.errors import InputError
from aligner.prompts.corpus import Reading, corpus_files
from app.access import audit
from app.access.principal import Admin, Teacher
from app.access.visibility import find_class
from app.assessments.store import load_audio
from app.assessments.tables import StoredAssessment
from app.classroom.parameters import ClassRef, FirstLanguage, TargetLanguage
from app.classroom.prompts.prompt_lists import Kind
from app.classroom.prompts.tables import ListedPrompt, PromptList
from app.classroom.reports.attempts import HAS_AUDIO, corrected_results
from app.classroom.reports.scope import Filters, Scope, scope_of
from app.classroom.reports.spreadsheets import attachment
from app.services import AppServices, Db, Services

router = APIRouter(prefix="/v1", tags=["Prompts"])

_BATCH = 100
_KIND = func.coalesce(PromptList.kind, "other")
_ZIP: dict[int | str, dict[str, object]] = {200: {"content": {"application/zip": {}}}}


class CorpusFilters(Filters):
    kind: Kind | None = Field(default=None, description="Only the readings of lists of this kind.")


class SchoolCorpusFilters(CorpusFilters):
    language: TargetLanguage = Field(examples=["fr"])
    l1: FirstLanguage | None = None


@router.get("/classes/{class}/corpus", response_class=StreamingResponse, responses=_ZIP)
def export_class_corpus(
    ref: ClassRef, filters: Annotated[CorpusFilters, Query()], principal: Teacher, services: AppServices, session: Db
) -> StreamingResponse:
    """A zip archive of 16 kHz audio, transcripts, TextGrids, a manifest, a dictionary and a table of durations."""
    scope = scope_of(session, principal, find_class(session, principal, ref), filters)
    return _archive(services, chosen_readings(session, scope.attempts, filters.kind), f"{ref}-corpus.zip")


@router.get("/admin/corpus", response_class=StreamingResponse, responses=_ZIP)
def export_school_corpus(
    filters: Annotated[SchoolCorpusFilters, Query()], principal: Admin, services: AppServices, session: Db
) -> StreamingResponse:
    """The same for the whole school, or for one first language."""
    scope = Scope(principal, filters.l1, filters.language, filters.since, filters.until)
    kinds = chosen_readings(session, scope.attempts, filters.kind)
    audit.record(session, principal, "corpus.export")
    return _archive(services, kinds, f"{filters.language}-corpus.zip")


def chosen_readings(session: Session, which: ColumnElement[bool], kind: str | None) -> dict[str, str]:
    """The kind of each scored attempt that still has its audio, by id."""
    query = (
        select(StoredAssessment.id, _KIND)
        .outerjoin(ListedPrompt, ListedPrompt.id == StoredAssessment.prompt_id)
        .outerjoin(PromptList)
        .where(which, StoredAssessment.status == "scored", HAS_AUDIO)
        .order_by(StoredAssessment.id)
    )
    kinds = dict(session.execute(query.where(PromptList.kind == kind) if kind else query).all())
    if not kinds:
        raise InputError("no_recordings", "No scored recording with its audio matches. Widen the choice.")
    return kinds


def readings(sessions: sessionmaker[Session], kinds: dict[str, str]) -> Iterator[Reading]:
    """Speakers go by numbers: a corpus holds no learner's name or id. A slow reader holds no connection."""
    ids = list(kinds)
    for first in range(0, len(ids), _BATCH):
        with sessions() as session:
            batch = list(corrected_results(session, ids[first : first + _BATCH]))
        for stored, result in batch:
            with sessions() as session:
                audio = load_audio(session, stored.id)
            if audio is not None:
                speaker = f"speaker{stored.learner_id:05d}" if stored.learner_id else f"unknown{stored.id}"
                yield Reading(stored.id, speaker, kinds[stored.id], stored.text, decode(audio), result)


def _archive(services: Services, kinds: dict[str, str], filename: str) -> StreamingResponse:
    return StreamingResponse(
        _zipped(corpus_files(readings(services.sessions, kinds))),
        media_type="application/zip",
        headers=attachment(filename),
    )


class _Outlet:
    """It cannot be rewound, so `ZipFile` writes to it strictly in order."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, data: bytes) -> int:
        self.chunks.append(data)
        return len(data)

    def flush(self) -> None: ...

    def close(self) -> None: ...


def _zipped(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    """The download starts at once, and no archive lies on a disk."""
    outlet = _Outlet()
    with ZipFile(outlet, "w") as archive:
        for name, content in files:
            archive.writestr(name, content)
            yield b"".join(outlet.chunks)
            outlet.chunks.clear()
    yield b"".join(outlet.chunks)
