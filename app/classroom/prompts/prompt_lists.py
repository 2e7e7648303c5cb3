"""Reading a teacher's list of prompts, and finding the lists that a caller may see."""

from collections import defaultdict
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import Session

from aligner.errors import InputError
from aligner.files import has_header, numbered_lines, table_rows
from aligner.text import make_prompt
from app.access.principal import Principal
from app.access.visibility import one_or_404, visible_classes
from app.classroom.plain_lists import plain_lines
from app.classroom.prompts.tables import ListedPrompt, PromptList, PromptRecording
from app.roster.tables import SchoolClass

Kind = Literal["practice", "test", "adaptation"]

MAX_PROMPTS = 1000
_LONGEST_PROMPT = 2000
_COLUMNS = {"text": ["prompt", "prompts", "sentence", "sentences", "texte", "phrase", "phrases", "satz", "sätze"]}
_LINES_ABOVE_HEADING = 20


class PromptEntry(BaseModel):
    id: str = Field(description="Send it as `prompt_id` with a reading.")
    text: str
    has_recording: bool


class PromptListEntry(BaseModel):
    id: str
    school_class: str = Field(serialization_alias="class")
    name: str
    language: str
    kind: str
    assigned: bool
    prompts: list[PromptEntry]


def read_prompt_list(text: str, source: str, language: str) -> list[str]:
    """A prompt a line, or a table with the heading `text`. Each prompt must be one that an upload could carry."""
    lines = _lines(text, source)
    if not lines:
        raise InputError("empty_list", f"{source} holds no prompt. Put one on each line.")
    if len(lines) > MAX_PROMPTS:
        raise InputError("too_large", f"{source} has more than {MAX_PROMPTS} prompts. Split it, or choose among them.")
    for number, prompt in lines:
        try:
            if len(prompt) > _LONGEST_PROMPT:
                raise InputError("bad_line", f"A prompt has at most {_LONGEST_PROMPT} characters. Split it.")
            make_prompt(language, text=prompt)
        except InputError as error:
            raise InputError("bad_line", f"{source}, line {number}: {error.detail}") from error
    return [" ".join(prompt.split()) for _, prompt in lines]


def _lines(text: str, source: str) -> list[tuple[int, str]]:
    top = numbered_lines(text)[:_LINES_ABOVE_HEADING]
    heading = next((index for index, (_, line) in enumerate(top) if has_header(line, _COLUMNS)), None)
    if heading is None:
        lines = plain_lines(text)
        if table := next((number for number, line in lines if "\t" in line), None) or _first_of_columns(lines):
            raise InputError("bad_line", f"{source}, line {table}: there are several columns. Head the prompts 'text'.")
        return lines
    number, line = top[heading]
    if heading > 0 and line.isalpha():
        cure = "Make the first line the heading 'text', with nothing above it."
        raise InputError("bad_line", f"{source}, line {number}: {line!r} could be a heading or a prompt. {cure}")
    return [(row.line, row["text"]) for row in table_rows(text, _COLUMNS, ["text"], source)]


def _first_of_columns(lines: list[tuple[int, str]]) -> int | None:
    """Writing puts a space after a comma or semicolon, and a spreadsheet does not."""
    parted = all(any(mark in line.replace(f"{mark} ", "") for mark in ",;") for _, line in lines)
    return lines[0][0] if parted and len(lines) > 1 else None


def visible_lists(principal: Principal) -> ColumnElement[bool]:
    in_sight = PromptList.class_id.in_(select(SchoolClass.id).where(visible_classes(principal)))
    visible = in_sight & PromptList.deleted_at.is_(None)
    return visible & PromptList.assigned if principal.role == "learner" else visible


def find_list(session: Session, principal: Principal, list_id: str) -> PromptList:
    return one_or_404(session, PromptList, "prompt list", PromptList.id == list_id, visible_lists(principal))


def find_prompt(session: Session, principal: Principal, prompt_id: str) -> ListedPrompt:
    in_a_list = ListedPrompt.list_id.in_(select(PromptList.id).where(visible_lists(principal)))
    return one_or_404(session, ListedPrompt, "prompt", ListedPrompt.id == prompt_id, in_a_list)


def list_entries(session: Session, principal: Principal, which: ColumnElement[bool]) -> list[PromptListEntry]:
    """Newest list first."""
    which &= visible_lists(principal)
    has_recording = exists().where(PromptRecording.prompt_id == ListedPrompt.id)
    query = select(ListedPrompt.list_id, ListedPrompt.id, ListedPrompt.text, has_recording).join(PromptList)
    prompts = defaultdict(list)
    for list_id, prompt_id, text, recorded in session.execute(query.where(which).order_by(ListedPrompt.position)):
        prompts[list_id].append(PromptEntry(id=prompt_id, text=text, has_recording=recorded))
    lists = select(PromptList, SchoolClass.ref).join(SchoolClass).where(which).order_by(PromptList.created_at.desc())
    return [
        PromptListEntry(
            id=row.id,
            school_class=ref,
            name=row.name,
            language=row.language,
            kind=row.kind,
            assigned=row.assigned,
            prompts=prompts[row.id],
        )
        for row, ref in session.execute(lists)
    ]
