"""How a class's words are pronounced."""

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from aligner.prompt import Pronunciation
from aligner.text import lexicon_key
from app.assessments.store import PROMPT_JSON
from app.assessments.tables import StoredAssessment, StoredResult
from app.classroom.prompts.tables import CorrectedWord
from app.classroom.reports.attempts import CURRENT_RESULT
from app.classroom.reports.scope import Scope

_ATTEMPTS_READ = 2000
_CORRECTED_WORDS = select(CorrectedWord.word, CorrectedWord.phones).where(
    CorrectedWord.class_id == bindparam("class_id"), CorrectedWord.language == bindparam("language")
)


def class_lexicon(session: Session, class_id: int, language: str) -> dict[str, list[Pronunciation]]:
    rows = session.connection().execute(_CORRECTED_WORDS, {"class_id": class_id, "language": language})
    return {word: [tuple(form.split()) for form in phones.split("|")] for word, phones in rows}


def words_read(session: Session, scope: Scope) -> dict[str, Pronunciation]:
    """The words of a group's latest attempts, as they were expected."""
    latest = select(StoredResult.prompt).join(StoredAssessment, CURRENT_RESULT).where(scope.attempts)
    prompts = session.scalars(latest.order_by(StoredAssessment.created_at.desc()).limit(_ATTEMPTS_READ))
    words: dict[str, Pronunciation] = {}
    for prompt in dict.fromkeys(prompts):
        for word in PROMPT_JSON.validate_json(prompt).words:
            if word.text:
                words.setdefault("_".join(lexicon_key(word.text).split()), word.phones)
    return words
