"""Cuts a text into the things that are said."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from aligner.text.expressions import expressions
from aligner.text.words import APOSTROPHES, HYPHENS, INVISIBLE, headword

# One character for another, so that offsets hold.
_SAME_LENGTH = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys(APOSTROPHES, "'")
    | dict.fromkeys(HYPHENS, "-")
    | dict.fromkeys("\t\u00a0\u2007\u2009\u202f\u3000", " ")
)
_LETTER = r"[^\W\d_²³¹¼½¾\u2070-\u209f\u2150-\u215f\u2460-\u24ff\u2776-\u2793]"
_LETTERS = rf"{_LETTER}+(?:[\u0300-\u036f{INVISIBLE}]+{_LETTER}*)*"
_WORD = re.compile(rf"{_LETTERS}(?:['-]{_LETTERS})*")
# Too many to be a number. They go on as a word, which is then refused.
_DIGITS = re.compile(r"\d+")
_VISIBLE = re.compile(r"\S")
# Quotation marks, brackets and a line's end do not stop a liaison. Other punctuation does.
_UNBROKEN = re.compile(rf"[\s\"'«»“”()*_{INVISIBLE}-]*")


class Token(NamedTuple):
    """`readings` holds each way to say it, as headwords. `linked`: no punctuation parts it from the one before."""

    start: int
    end: int
    readings: list[list[str]]
    linked: bool
    is_word: bool


def tokens(text: str, language: str) -> Iterator[Token]:
    plain, read_expression = text.translate(_SAME_LENGTH), expressions(language).read
    position, previous_end, previous = 0, 0, ""
    while visible := _VISIBLE.search(plain, position):
        start = visible.start()
        end, readings = read_expression(plain, start, previous)
        if readings:
            said, is_word = [headword(reading).split() for reading in readings], False
        elif word := _WORD.match(plain, start) or _DIGITS.match(plain, start):
            end, said, is_word = word.end(), [[headword(word[0])]], True
        else:
            position = start + 1
            continue
        gap = plain[previous_end:start]
        yield Token(start, end, said, bool(previous and (gap == " " or _UNBROKEN.fullmatch(gap))), is_word)
        position = previous_end = end
        previous = unicodedata.normalize("NFC", plain[start:end])
