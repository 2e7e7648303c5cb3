"""Sentences with their phones, a byte each, ready to be chosen from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from aligner.errors import InputError
from aligner.languages import target_language
from aligner.prompts.cleaning import split_sentences, strip_html
from aligner.text import pronounce, spell_out

# Stands before and after each sentence. The inventory's phones are numbered from 1.
EDGE = b"\0"
WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
MAX_WORDS = 15
MAX_TEXT = 50_000_000

# Addresses, code and other scripts: nobody could be asked to read them aloud.
_UNREADABLE = re.compile(r"[^\s!-\"'-),-.0-;?A-Za-z«»À-ÖØ-öø-ɏ‐-‟…‹›]|[a-z]\.[a-z]{2}|\w{40}")
_NEEDS_SPELLING_OUT = re.compile(r"[\d%&€$£°§]|\w\.\s*\w")
_CHARACTERS_A_WORD = 30


@dataclass(frozen=True, slots=True)
class Candidates:
    language: str
    inventory: tuple[str, ...]
    sentences: list[str]
    phones: list[bytes]


class _Pronouncer(dict[str, bytes]):
    """Each distinct word is pronounced once, without its neighbours: liaison hardly changes a sentence's worth."""

    def __init__(self, language: str, inventory: tuple[str, ...]) -> None:
        self._language = language
        self._codes = {phone: code for code, phone in enumerate(inventory, 1)}

    def __missing__(self, token: str) -> bytes:
        words = WORD.findall(token)
        phones = self._phones(token) if words == [token] else b"".join(map(self.__getitem__, words))
        self[token] = phones
        return phones

    def _phones(self, word: str) -> bytes:
        return bytes(self._codes[phone] for form in pronounce(word, self._language)[:1] for phone in form)


def read_candidates(texts: Iterable[str], language: str, max_words: int = MAX_WORDS) -> Candidates:
    """The distinct sentences of plain or HTML texts, with digits spelled out. Longer ones are dropped, never cut."""
    code = target_language(language).code
    found: dict[str, str] = {}
    size = 0
    for text in texts:
        if (size := size + len(text)) > MAX_TEXT:
            raise InputError("too_large", f"Prompts are chosen from at most {MAX_TEXT:,} characters. Send less text.")
        for sentence in split_sentences(strip_html(text), code):
            if sentence.count(" ") > 2 * max_words or len(sentence) > _CHARACTERS_A_WORD * max_words:
                continue
            if _NEEDS_SPELLING_OUT.search(sentence):
                sentence = spell_out(sentence, code)
            words = WORD.findall(sentence)
            if 0 < len(words) <= max_words and not _UNREADABLE.search(sentence):
                found.setdefault(" ".join(words).lower(), sentence)
    candidates = as_candidates(found.values(), code)
    if not candidates.sentences:
        raise InputError(
            "no_sentences", f"The text has no sentence of up to {max_words} words. Add text, or allow more."
        )
    return candidates


def as_candidates(sentences: Iterable[str], language: str) -> Candidates:
    """Sentences that need no cleaning, such as those of a prompt list."""
    target = target_language(language)
    pronouncer = _Pronouncer(target.code, target.phones)
    said = {sentence: b"".join(map(pronouncer.__getitem__, sentence.split())) for sentence in sentences}
    kept = {sentence: phones for sentence, phones in said.items() if phones}
    return Candidates(target.code, target.phones, list(kept), list(kept.values()))
