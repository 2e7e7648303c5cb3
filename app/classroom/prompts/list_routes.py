"""Prompt lists, and teachers' own recordings of their prompts."""

from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile
from pydantic import BaseModel
from sqlalchemy import delete, select

from aligner.audio import decode
from aligner.prompts.corpus import wav_bytes
from app.access.principal import Anyone, Teacher
from app.access.visibility import find_class, one_or_404
from app.classroom.parameters import ClassRef, RowId, TargetLanguage
from app.classroom.plain_lists import given_list
from app.classroom.prompts.prompt_lists import (
    Kind,
    PromptListEntry,
    find_list,
    find_prompt,
    list_entries,
    read_prompt_list,
)
from app.classroom.prompts.tables import ListedPrompt, PromptList, PromptRecording
from app.classroom.reports.scope import Filters, scope_of
from app.database import now
from app.roster.refs import Name
from app.services import Db

router = APIRouter(prefix="/v1", tags=["Prompts"])


class ListChange(BaseModel):
    name: Name | None = None
    kind: Kind | None = None
    assigned: bool | None = None


@router.post("/classes/{class}/prompt-lists", status_code=201)
def assign_prompt_list(
    ref: ClassRef,
    principal: Teacher,
    session: Db,
    name: Annotated[Name, Form()],
    text: Annotated[str | None, Form(description="The prompts, one a line.")] = None,
    file: UploadFile | None = None,
    kind: Annotated[Kind, Form(description="Readings of a `test` are never adapted to.")] = "practice",
    language: Annotated[TargetLanguage | None, Form(description="By default the class's.")] = None,
) -> PromptListEntry:
    """Give a class a list, pasted or as a text or CSV file."""
    school_class = find_class(session, principal, ref)
    language = scope_of(session, principal, school_class, Filters(language=language)).language
    prompts = read_prompt_list(*given_list(text, file), language)
    row = PromptList(class_id=school_class.id, name=name, language=language, kind=kind)
    session.add(row)
    session.flush()
    session.add_all(ListedPrompt(list_id=row.id, position=place, text=prompt) for place, prompt in enumerate(prompts))
    return list_entries(session, principal, PromptList.id == row.id)[0]


@router.get("/classes/{class}/prompt-lists")
def list_prompt_lists(ref: ClassRef, principal: Anyone, session: Db) -> list[PromptListEntry]:
    """Newest first. A learner gets only those that are assigned."""
    return list_entries(session, principal, PromptList.class_id == find_class(session, principal, ref).id)


@router.patch("/prompt-lists/{id}")
def change_prompt_list(id: RowId, change: ListChange, principal: Teacher, session: Db) -> PromptListEntry:
    row = find_list(session, principal, id)
    for field, value in change.model_dump(exclude_none=True).items():
        setattr(row, field, value)
    return list_entries(session, principal, PromptList.id == id)[0]


@router.delete("/prompt-lists/{id}", status_code=204)
def delete_prompt_list(id: RowId, principal: Teacher, session: Db) -> None:
    """The teacher's recordings go with it. Learners' attempts stay."""
    find_list(session, principal, id).deleted_at = now()
    own = select(ListedPrompt.id).where(ListedPrompt.list_id == id)
    session.execute(delete(PromptRecording).where(PromptRecording.prompt_id.in_(own)))


@router.put("/prompts/{id}/audio", status_code=204)
def record_prompt(id: RowId, audio: UploadFile, principal: Teacher, session: Db) -> None:
    """The teacher's own reading, for learners to hear before they record."""
    find_prompt(session, principal, id)
    session.merge(PromptRecording(prompt_id=id, data=wav_bytes(decode(audio.file.read()))))


@router.get("/prompts/{id}/audio", response_class=Response, responses={200: {"content": {"audio/wav": {}}}})
def read_prompt_recording(id: RowId, principal: Anyone, session: Db) -> Response:
    own = PromptRecording.prompt_id == find_prompt(session, principal, id).id
    return Response(one_or_404(session, PromptRecording, "recording", own).data, media_type="audio/wav")


@router.delete("/prompts/{id}/audio", status_code=204)
def delete_prompt_recording(id: RowId, principal: Teacher, session: Db) -> None:
    session.execute(delete(PromptRecording).where(PromptRecording.prompt_id == find_prompt(session, principal, id).id))
