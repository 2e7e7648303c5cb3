"""Previewing how a text will be pronounced, and correcting a word."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from aligner.prompt import Prompt
from aligner.text import lexicon_key, make_prompt
from app.access.principal import Principal, Staff, Teacher
from app.access.visibility import find_class, visible_classes
from app.assessments.schemas import Passage
from app.classroom.parameters import ClassRef, TargetLanguage
from app.classroom.prompts.lexicon import class_lexicon
from app.classroom.prompts.tables import CorrectedWord
from app.database import upsert
from app.hooks import Lexicon
from app.problems import Problem
from app.roster.refs import Name, Ref
from app.roster.tables import SchoolClass
from app.services import Db

router = APIRouter(prefix="/v1", tags=["Prompts"])


class PreviewRequest(BaseModel):
    language: TargetLanguage = Field(examples=["fr"])
    text: Passage = Field(examples=["Les 3 amis de Zoé"])
    school_class: Ref | None = Field(default=None, alias="class", description="Use this class's corrected words.")


class PreviewedWord(BaseModel):
    text: str
    phones: str
    variants: list[str] = Field(description="The other ways of saying it that count as right.")
    guessed: bool = Field(description="No dictionary has the word, so a teacher should check it.")
    corrected: bool


class Preview(BaseModel):
    language: str
    words: list[PreviewedWord]


class WordChoice(BaseModel):
    language: TargetLanguage = Field(examples=["fr"])
    word: Name = Field(examples=["Nguyen"])
    classes: list[Ref] | None = Field(default=None, max_length=500, description="By default, all of the caller's.")


class WordCorrection(WordChoice):
    phones: Name = Field(description="A comma parts two right ways to say it.", examples=["ɛ n ɡ ɥ i j ɛ n, n j ɛ n"])
    alphabet: Name = "ipa"


class LexiconEntry(BaseModel):
    language: str
    word: str
    pronunciations: list[str]


@router.post("/prompts/preview")
def preview_text(body: PreviewRequest, principal: Staff, session: Db) -> Preview:
    """How an upload with this text would be pronounced, in IPA."""
    school_class = find_class(session, principal, body.school_class) if body.school_class else None
    lexicon = class_lexicon(session, school_class.id, body.language) if school_class else {}
    prompt = make_prompt(body.language, text=body.text, lexicon=lexicon)
    return Preview(language=body.language, words=previewed_words(prompt, lexicon))


def previewed_words(prompt: Prompt, lexicon: Lexicon) -> list[PreviewedWord]:
    return [
        PreviewedWord(
            text=word.text or "",
            phones=" ".join(word.phones),
            variants=list(map(" ".join, word.variants)),
            guessed=word.guessed,
            corrected=lexicon_key(word.text or "") in lexicon,
        )
        for word in prompt.words
    ]


@router.put("/lexicon")
def correct_word(body: WordCorrection, principal: Teacher, session: Db) -> LexiconEntry:
    """From now on this replaces the dictionary's pronunciations of the word, in these classes."""
    written = (form for form in body.phones.split(",") if form.strip())
    forms = [make_prompt(body.language, phones=form, alphabet=body.alphabet).phones for form in written]
    word, phones = lexicon_key(body.word), "|".join(dict.fromkeys(map(" ".join, forms)))
    if not forms or make_prompt(body.language, text=body.word, lexicon={word: forms}).phones not in forms:
        raise Problem(422, "invalid_request", "Give one word as a preview shows it, and its phones.")
    for class_id in _class_ids(session, principal, body):
        add = upsert(session, CorrectedWord).values(class_id=class_id, language=body.language, word=word, phones=phones)
        session.execute(
            add.on_conflict_do_update(index_elements=["class_id", "language", "word"], set_={"phones": phones})
        )
    return LexiconEntry(language=body.language, word=word, pronunciations=phones.split("|"))


@router.delete("/lexicon", status_code=204)
def restore_word(choice: Annotated[WordChoice, Query()], principal: Teacher, session: Db) -> None:
    """Go back to the dictionary's pronunciations of the word."""
    session.execute(
        delete(CorrectedWord).where(
            CorrectedWord.class_id.in_(_class_ids(session, principal, choice)),
            CorrectedWord.language == choice.language,
            CorrectedWord.word == lexicon_key(choice.word),
        )
    )


@router.get("/classes/{class}/lexicon")
def list_corrected_words(ref: ClassRef, principal: Staff, session: Db) -> list[LexiconEntry]:
    own = select(CorrectedWord).where(CorrectedWord.class_id == find_class(session, principal, ref).id)
    return [
        LexiconEntry(language=row.language, word=row.word, pronunciations=row.phones.split("|"))
        for row in session.scalars(own.order_by(CorrectedWord.word))
    ]


def _class_ids(session: Session, principal: Principal, choice: WordChoice) -> list[int]:
    if choice.classes is None:
        return sorted(session.scalars(select(SchoolClass.id).where(visible_classes(principal))))
    return sorted({find_class(session, principal, ref).id for ref in choice.classes})
