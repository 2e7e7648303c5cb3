"""From a text to its words and their pronunciations."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise

from aligner.errors import InputError
from aligner.languages import languages, target_language
from aligner.prompt import Word
from aligner.text.forms import Forms, distinct, joined, parse_forms
from aligner.text.phrases import Lexicon, Reader
from aligner.text.tables import reading_table
from aligner.text.tokens import Token, tokens
from aligner.text.words import Said, headword, listed

# The longest words in print have some 80 letters.
_LONGEST_WORD = 120
_MOST_FORMS = 20
_NOT_LATIN = re.compile("[^\0-\u024f\u0300-\u036f\u1e00-\u1eff]")


def read_words(text: str, language: str, lexicon: Lexicon, *, skip_unreadable: bool = False) -> Iterator[Word]:
    """Lazy, so that a caller can stop at a limit."""
    reader = Reader(language, lexicon, among_capitals=text.isupper() and " " in text.strip())
    for token, after in pairwise(chain(tokens(text, language), [None])):
        if token is None:
            return
        written = text[token.start : token.end]
        following = after.readings[0][0] if after and after.linked else ""
        forms, guessed = _say(token, written, following, reader)
        # "l' école" and "l'«école»": the elided word stands alone.
        if following and after and "'" in headword(text[token.end : after.start])[:1]:
            forms = _elided(written, language) or forms
        if forms:
            yield Word(forms[0], written, forms[1:_MOST_FORMS], None, (token.start, token.end), guessed)
        elif not skip_unreadable:
            raise InputError(
                "unreadable_text",
                f"{written[:40]!r} at character {token.start + 1} cannot be read as {languages()[language].name}. "
                "Respell it, add it to the lexicon, or give the phones.",
            )


def _say(token: Token, written: str, following: str, reader: Reader) -> Said:
    if token.is_word:
        word = token.readings[0][0]
        if len(word) > _LONGEST_WORD or word.isdigit() or (not word.isascii() and _NOT_LATIN.search(word)):
            return Said(reader.own_forms(word))
        said = reader.say(word, following)
        # At the start of a sentence, "Seine" is more likely "seine" than the river.
        if following and not token.linked and word.istitle() and listed(word.lower(), reader.language):
            return Said(distinct(reader.say(word.lower(), following).forms, said.forms))
        return said
    if reader.lexicon and (own := reader.own_forms(headword(written))):
        return Said(own)
    ways = [reader.say_phrase(reading, following) for reading in token.readings]
    return Said(distinct((way.forms[0] for way in ways), *(way.forms for way in ways)), ways[0].guessed)


def _elided(written: str, language: str) -> Forms:
    phones = reading_table(language).get("elisions", {}).get(written.lower())
    return parse_forms(phones) if phones else ()


@lru_cache(maxsize=2**14)
def pronounce(word: str, language: str) -> Forms:
    """The ways to say a word on its own, the usual one first. None if it cannot be read."""
    words = read_words(word, target_language(language).code, {}, skip_unreadable=True)
    return joined([(found.phones, *found.variants) for found in words])


def spell_out(text: str, language: str) -> str:
    """The text with its numbers, dates, abbreviations and symbols in words, each read in the usual way."""
    pieces, position = [], 0
    for token in tokens(text, target_language(language).code):
        if not token.is_word:
            lead = " " * text[token.start - 1 : token.start].isalnum()
            trail = " " * text[token.end : token.end + 1].isalnum()
            pieces += [text[position : token.start], lead, " ".join(token.readings[0]), trail]
            position = token.end
    return unicodedata.normalize("NFC", "".join([*pieces, text[position:]]))
