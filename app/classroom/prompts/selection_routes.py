"""Choosing prompts from a text, and what a learner should practise next."""

from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, File, Form, Query, UploadFile
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from aligner.confusions import weak_phones
from aligner.prompts import Selection, as_candidates, read_candidates, select_prompts
from aligner.prompts.candidates import MAX_TEXT, MAX_WORDS
from app.access.principal import Anyone, Principal, Staff
from app.access.visibility import find_learner
from app.classroom.parameters import LearnerRef, TargetLanguage
from app.classroom.plain_lists import uploaded_text
from app.classroom.prompts.prompt_lists import MAX_PROMPTS, PromptEntry, list_entries
from app.classroom.prompts.tables import PromptList
from app.classroom.reports.progress import learner_progress
from app.classroom.reports.scope import Scope
from app.roster.refs import Ref
from app.roster.tables import Learner, Membership
from app.services import Db

router = APIRouter(prefix="/v1", tags=["Prompts"])


class Suggestions(BaseModel):
    weak_phones: list[str] = Field(description="The most surely wrong first.")
    prompts: list[PromptEntry]


@router.post("/prompts/selection")
def choose_prompts(
    principal: Staff,
    session: Db,
    language: Annotated[TargetLanguage, Form(examples=["fr"])],
    text: Annotated[str, Form(description="Plain text or HTML, up to 1 MiB. Send more as files.")] = "",
    files: Annotated[list[UploadFile] | None, File(description="Text or HTML files.")] = None,
    count: Annotated[int, Form(ge=1, le=10 * MAX_PROMPTS)] = 20,
    max_words: Annotated[int, Form(ge=1, le=100, description="Longer sentences are dropped.")] = MAX_WORDS,
    learner: Annotated[Ref | None, Form(description="Weight the choice by this learner's weak phones.")] = None,
) -> Selection:
    """Clean and split the text, then take each time the sentence with the most triphones not yet seen."""
    weights = _weak(session, principal, find_learner(session, principal, learner), language) if learner else None
    candidates = read_candidates([text, *(uploaded_text(file, MAX_TEXT) for file in files or ())], language, max_words)
    return select_prompts(candidates, count, weights or None)


@router.get("/learners/{learner}/suggestions")
def suggest_practice(
    learner: LearnerRef,
    principal: Anyone,
    session: Db,
    language: Annotated[TargetLanguage, Query(examples=["fr"])],
    count: Annotated[int, Query(ge=1, le=100)] = 5,
) -> Suggestions:
    """The assigned prompts, tests aside, that best exercise the learner's weak phones, if they have any."""
    found = find_learner(session, principal, learner)
    return suggestions(session, principal, found, language, _weak(session, principal, found, language), count)


def suggestions(
    session: Session, principal: Principal, learner: Learner, language: str, weak: Mapping[str, float], count: int
) -> Suggestions:
    if not weak:
        return Suggestions(weak_phones=[], prompts=[])
    own = PromptList.class_id.in_(select(Membership.class_id).where(Membership.learner_id == learner.id))
    usable = own & PromptList.assigned & (PromptList.language == language) & (PromptList.kind != "test")
    prompts = {prompt.text: prompt for entry in list_entries(session, principal, usable) for prompt in entry.prompts}
    chosen = select_prompts(as_candidates(prompts, language), count, weak)
    return Suggestions(weak_phones=list(weak), prompts=[prompts[prompt.text] for prompt in chosen.prompts])


def _weak(session: Session, principal: Principal, learner: Learner, language: str) -> dict[str, float]:
    return weak_phones(learner_progress(session, Scope(principal, learner, language), learner).phones)
