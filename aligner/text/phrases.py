"""How words are said in company: hyphens, elision, liaison, and a teacher's own pronunciations."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from aligner.errors import InputError
from aligner.languages import languages
from aligner.prompt import Pronunciation
from aligner.text.forms import Forms, distinct, joined, parse_forms
from aligner.text.guessing import with_ending
from aligner.text.tables import reading_table
from aligner.text.words import Said, listed, say_word

# Pronunciations by `lexicon_key`, which replace the dictionary's.
Lexicon = Mapping[str, Sequence[Pronunciation]]


@dataclass(frozen=True, slots=True)
class Reader:
    """Says headwords. `following` is the next word, or empty where a pause or punctuation comes first."""

    language: str
    lexicon: Lexicon
    among_capitals: bool = False

    def say_phrase(self, words: Sequence[str], following: str, hyphenated: bool = False) -> Said:
        pairs = zip(words, [*words[1:], following], strict=True)
        parts = [self.say(word, after, hyphenated) for word, after in pairs]
        return Said(joined([part.forms for part in parts if part.forms]), any(part.guessed for part in parts))

    def own_forms(self, word: str) -> Forms:
        """The lexicon's pronunciations, if it has the word."""
        given = self.lexicon.get(word.lower()) or self.lexicon.get(word)
        if not given:
            return ()
        language = languages()[self.language]
        for form in given:
            if isinstance(form, str) or not set(form) <= set(language.phones):
                problem = f"The lexicon's entry for {word[:40]!r} must list pronunciations"
                raise InputError("unknown_phone", f"{problem}, each a sequence of {language.name} phones in IPA.")
        return distinct(map(tuple, given))

    def say(self, word: str, following: str, hyphenated: bool = False) -> Said:
        said = self._say(word)
        if following and said.forms and (liaison := _liaison(self.language)):
            return Said(liaison.link(word.lower(), said.forms, following.lower(), hyphenated), said.guessed)
        return said

    def _say(self, word: str) -> Said:
        if self.lexicon and (own := self.own_forms(word)):
            return Said(own)
        if "-" in word or "'" in word:
            return self._say_pieces(word)
        return say_word(word, self.language, self.among_capitals)

    def _say_pieces(self, word: str) -> Said:
        overridden = self.lexicon and any(map(self.own_forms, re.split("['-]", word)))
        if not overridden and (known := listed(word, self.language)):
            return Said(known)
        table = reading_table(self.language)
        head, _, tail = word.partition("'")
        if tail and (elided := table.get("elisions", {}).get(head.lower())):
            rest = self._say(tail)
            return Said(joined([parse_forms(elided), rest.forms]), rest.guessed)
        if "-" not in word:
            return self._say_possessive(word) if overridden else say_word(word, self.language, self.among_capitals)
        pieces = [piece for piece in word.split("-") if piece]
        # The t of "a-t-il" is said as in "t'aime", not by its name.
        for index in range(len(pieces) - 2, 0, -1):
            if pieces[index].lower() in table.get("elisions", ()):
                pieces[index : index + 2] = ["'".join(pieces[index : index + 2])]
        return self.say_phrase(pieces, "", hyphenated=True)

    def _say_possessive(self, word: str) -> Said:
        stem, _, ending = word.partition("'")
        if forms := with_ending(self.own_forms(stem), f"'{ending.lower()}", self.language):
            return Said(forms)
        return say_word(word, self.language, self.among_capitals)


class _Liaison:
    """The sounds that a word gains or loses at its end because of the next word."""

    def __init__(self, table: Mapping[str, Any]) -> None:
        self._consonants: dict[str, str] = table["consonants"]
        self._usual, self._never = set(table["usual"].split()), set(table["never"].split())
        self._open = re.compile(table["open_start"])
        self._closed = re.compile("|".join(table["closed_starts"].split()))
        self._before_vowel = {word: parse_forms(forms) for word, forms in table["before_vowel"].items()}
        self._before_consonant = {word: parse_forms(forms) for word, forms in table["before_consonant"].items()}
        self._before_words = table["before_words"]

    def link(self, written: str, forms: Forms, following: str, hyphenated: bool) -> Forms:
        word = written.rpartition("'")[2].rpartition("-")[2]
        if special := self._before_words.get(f"{word} {following}"):
            return _with_end(forms, word == written, parse_forms(special))
        if not self._open.match(following) or self._closed.match(following):
            return _with_end(forms, word == written, self._before_consonant.get(word, ()))
        if word in self._before_vowel:
            return _with_end(forms, word == written, self._before_vowel[word])
        consonant = self._consonants.get(word[-1:])
        # Only a few words link with n: "un ami", but never "maison ancienne".
        if not consonant or word in self._never or (consonant == "n" and word not in self._usual):
            return forms
        # A letter that is sounded anyway adds nothing: "bus", "sud".
        sounded = () if word.endswith("es") else (consonant, word[-1].replace("x", "s"))
        linked = [(*form, consonant) for form in forms if form[-1] not in sounded]
        usual = hyphenated or (word in self._usual and "-" not in written)
        return distinct(linked, forms) if usual else distinct(forms, linked)


def _with_end(forms: Forms, whole: bool, special: Forms) -> Forms:
    """`special` says the last piece of the word alone, which is the whole of "dix" and the end of "soixante-dix"."""
    if not special:
        return forms
    if whole:
        return distinct(special, forms)
    start = special[0][0]
    cuts = [(form, len(form) - 1 - form[::-1].index(start, 1)) for form in forms if start in form[:-1]]
    return distinct((form[:cut] + end for form, cut in cuts for end in special), forms)


@cache
def _liaison(language: str) -> _Liaison | None:
    table = reading_table(language).get("liaison")
    return _Liaison(table) if table else None
