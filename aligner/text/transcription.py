"""Phones for training transcripts, in many more languages than can be learned here."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from aligner.errors import InputError
from aligner.languages import languages, primary_subtag
from aligner.prompt import Prompt, Word
from aligner.text.espeak import phonemise
from aligner.text.forms import joined, parse_forms
from aligner.text.prompts import make_prompt
from aligner.text.symbols import Symbols, any_sound
from aligner.text.tables import spelling_table

_TONE_MARKS = dict.fromkeys([0x300, 0x301, 0x303, 0x309, 0x323])
# They share a primary subtag with Mandarin, and are read in another way.
_CANTONESE = {"zh-hk", "zh-mo", "zh-yue"}


def transcribe(tag: str, text: str) -> Prompt:
    """`text` as phones of `phones.toml`. Raises `InputError` for a language or a text that would be a poor guess."""
    code = primary_subtag(tag)
    if code in languages() and languages()[code].target:
        return make_prompt(code, text=text, max_phones=sys.maxsize)
    if code == "zh" and tag.lower().replace("_", "-") not in _CANTONESE:
        words = tuple(_mandarin(text))
    elif code == "vi":
        words = tuple(_vietnamese(text))
    elif code in spelling_table()["voices"]:
        words = tuple(_by_espeak(text, code))
    else:
        raise InputError("unknown_language", f"Text in the language {tag[:40]!r} cannot be read. Give its phones.")
    if not words:
        raise InputError("empty_prompt", "The text holds no words.")
    return Prompt(code, words)


def _unreadable(piece: str) -> InputError:
    return InputError("unreadable_text", f"There is no telling how {piece[:40]!r} is said. Write it out in words.")


def _word(text: str, *parts: str) -> Word:
    """Each part is phones, or several right forms separated by bars."""
    forms = joined([parse_forms(part) for part in parts])
    return Word(forms[0], text, forms[1:])


def _mandarin(text: str) -> Iterator[Word]:
    # Its tables take 60 MB, and serving never needs them.
    from pypinyin import lazy_pinyin
    from pypinyin.contrib.tone_convert import to_finals, to_initials

    def only_punctuation(piece: str) -> str:
        if any(character.isalnum() for character in piece):
            raise _unreadable(piece)
        return ""

    table = spelling_table("zh")
    for syllable in lazy_pinyin(text, errors=only_punctuation):
        if syllable in table["syllables"]:
            yield _word(syllable, table["syllables"][syllable])
        elif final := table["finals"].get(to_finals(syllable)):
            yield _word(syllable, table["initials"].get(to_initials(syllable), ""), final)
        else:
            raise _unreadable(syllable)


def _vietnamese(text: str) -> Iterator[Word]:
    table = spelling_table("vi")
    for written in re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text)):
        toneless = unicodedata.normalize("NFC", unicodedata.normalize("NFD", written.lower()).translate(_TONE_MARKS))
        # In gì and giếng, one i serves both the onset and the vowel.
        parts = _vietnamese_syllable().fullmatch(re.sub(r"^gi(?=ê|n?$)", "gii", toneless))
        if not parts:
            raise _unreadable(written)
        yield _word(written, table["onsets"][parts[1]], table["vowels"][parts[2]], table["codas"][parts[3]])


@cache
def _vietnamese_syllable() -> re.Pattern[str]:
    parts = (sorted(spelling_table("vi")[part], key=len, reverse=True) for part in ("onsets", "vowels", "codas"))
    return re.compile("".join(f"({'|'.join(spellings)})" for spellings in parts))


def _by_espeak(text: str, code: str) -> Iterator[Word]:
    if digits := re.search(r"\d+", text):
        raise _unreadable(digits[0])
    for symbols in phonemise(text.lower(), spelling_table()["voices"][code].get("voice", code)):
        if any(symbol.startswith("(") for symbol in symbols):
            raise _unreadable(text)
        # A doubled consonant is one long sound.
        if phones := tuple(phone for phone, _ in groupby(_voice_symbols(code).read(".".join(symbols)))):
            yield Word(phones, guessed=True)


@cache
def _voice_symbols(code: str) -> Symbols:
    return Symbols(any_sound() | spelling_table()["voices"][code].get("sounds", {}))
