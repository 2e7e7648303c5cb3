"""Reads a file of a user's own pronunciations."""

from pathlib import Path

from aligner.errors import InputError
from aligner.files import read_text, table_rows
from aligner.prompt import Pronunciation
from aligner.text.phrases import Lexicon
from aligner.text.prompts import make_prompt
from aligner.text.words import lexicon_key

_COLUMNS = {"word": ["mot", "wort"], "phones": ["pronunciation", "prononciation", "aussprache", "ipa"]}


def read_lexicon(path: Path, language: str, alphabet: str = "ipa") -> Lexicon:
    """A table with the columns `word` and `phones`. A word that has several pronunciations has a row for each."""
    lexicon: dict[str, list[Pronunciation]] = {}
    for row in table_rows(read_text(path), _COLUMNS, required=list(_COLUMNS), name=str(path)):
        try:
            phones = make_prompt(language, phones=row["phones"], alphabet=alphabet).phones
        except InputError as error:
            raise InputError(error.code, f"{path}, line {row.line}: {error.detail}") from error
        lexicon.setdefault(lexicon_key(row["word"]), []).append(phones)
    return lexicon
