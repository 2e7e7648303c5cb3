"""Reads and writes phones in IPA, SAMPA, X-SAMPA and ARPAbet."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple, get_args

from rapidfuzz.distance import Levenshtein

from aligner.errors import InputError
from aligner.languages import Language, languages
from aligner.phonetics import articulations, distance
from aligner.prompt import Alphabet, Word
from aligner.text.symbols import Symbols, any_sound, normalise, typed_symbols
from aligner.text.tables import spelling_table

ALPHABETS: tuple[Alphabet, ...] = get_args(Alphabet)
_WORD_MARK = re.compile(r"[|‖#]")
# Brackets, stress, syllable breaks, intonation and punctuation: they part two symbols and stand for no sound.
_SILENT_MARKS = re.compile(r"[/\[\]⟨⟩<>\\ˈˌ'’‘ʼ`´ˊˋ\"“”.·,;!?…‿⁀_\-–—↗↘ꜛꜜ]+")
# Round brackets hold an optional sound, as in /fɑː(r)/; it is kept.
_BRACKETS = str.maketrans("", "", "()⁽⁾")
_LINK = re.compile("[‿⁀]")
# In /le‿z‿ami/ the liaison consonant is no word of its own.
_LINKED_CONSONANT = re.compile(r" ?[‿⁀] ?(\w) ?[‿⁀]")
_ARPABET_SYMBOL = re.compile(r"([A-Z]+)([012]?)")
_ARPABET_MARKS = re.compile(r"[/\[\]{}().,;!?\-\"'\ufeff\u200b]+")
_SHOWN = 20


class _Phone(NamedTuple):
    ipa: str
    spelling: str


def alphabet_named(name: str, language: Language) -> Alphabet:
    """`xsampa` from `X-SAMPA` too."""
    alphabet = re.sub(r"[-_\s]", "", name.lower()) or "ipa"
    if alphabet not in ALPHABETS:
        raise InputError("unknown_alphabet", f"There is no alphabet {name[:40]!r}. Use one of: {', '.join(ALPHABETS)}.")
    if alphabet == "arpabet" and not _arpabet_symbols().keys() >= set(language.phones):
        raise InputError("unknown_alphabet", f"ARPAbet cannot write {language.name}. Use ipa, sampa or xsampa.")
    return alphabet


@lru_cache(maxsize=4096)
def spell(phone: str, alphabet: Alphabet, language: str) -> str:
    """Any phone of `phones.toml` in `alphabet`. A foreign sound that ARPAbet has no symbol for stays in IPA."""
    if alphabet == "ipa":
        return phone
    if alphabet == "arpabet":
        return _arpabet_symbols().get(phone, phone)
    if alphabet == "sampa" and language in languages() and languages()[language].target:
        own: dict[str, str] = spelling_table(language).get("sampa", {})
        if phone in own:
            return own[phone]
    return _to_xsampa()(unicodedata.normalize("NFD", phone))


def read_phone(symbol: str, alphabet: Alphabet, language: str) -> str:
    """The inverse of `spell`. A symbol that stands for no single phone comes back as it is."""
    if alphabet == "arpabet":
        found = next(_scan_arpabet(symbol), symbol)
        return found if isinstance(found, str) else found.ipa
    return _phones_by_spelling(alphabet, language).get(symbol, symbol)


@cache
def _phones_by_spelling(alphabet: Alphabet, language: str) -> dict[str, str]:
    return {spell(phone, alphabet, language): phone for phone in (*articulations(), *languages()[language].phones)}


def read_phones(written: str, language: Language, alphabet: Alphabet) -> tuple[Word, ...]:
    """The words of a transcription. Spaces part phones or, where most pieces hold several phones, words."""
    try:
        groups = list(_read_groups(written, language, alphabet))
    except InputError as error:
        raise InputError(error.code, error.detail + _other_alphabet_hint(written, language, alphabet)) from None
    pieces = [piece for group in groups for piece in group]
    spaced = 2 * sum(len(piece) == 1 for piece in pieces) > len(pieces)
    words = [[phone for piece in group for phone in piece] for group in groups] if spaced else pieces
    return tuple(
        Word(tuple(phone.ipa for phone in word), spellings=tuple(phone.spelling for phone in word))
        for word in words
        if word
    )


def _read_groups(written: str, language: Language, alphabet: Alphabet) -> Iterator[list[tuple[_Phone, ...]]]:
    """For each stretch between word marks, the phones of each space-separated piece."""
    position = 1
    for group in _WORD_MARK.split(written):
        pieces = []
        for piece in _LINK.sub(" ", _LINKED_CONSONANT.sub(r".\1 ", group)).split():
            phones, unknown = _read_piece(piece, language.code, alphabet)
            position += len(phones)
            if unknown:
                raise _unknown_phone(unknown, piece, position, language, alphabet)
            if phones:
                pieces.append(phones)
        yield pieces


def _read_piece(piece: str, language: str, alphabet: Alphabet) -> tuple[tuple[_Phone, ...], str]:
    """The phones up to the first unknown symbol, and that symbol."""
    return (_read_short_piece if len(piece) < 32 else _read_any_piece)(piece, language, alphabet)


def _read_any_piece(piece: str, language: str, alphabet: Alphabet) -> tuple[tuple[_Phone, ...], str]:
    phones: list[_Phone] = []
    for found in _scan_arpabet(piece) if alphabet == "arpabet" else _scan_ipa(piece, language, alphabet):
        if isinstance(found, str):
            return tuple(phones), found
        phones.append(found)
    return tuple(phones), ""


_read_short_piece = lru_cache(maxsize=4096)(_read_any_piece)


def _scan_ipa(piece: str, language: str, alphabet: Alphabet) -> Iterator[_Phone | str]:
    if alphabet != "ipa":
        # SAMPA puts the syllabic mark before its consonant, X-SAMPA after it.
        piece = _from_xsampa()(re.sub(r"(?<![lmnN])=([lmnN])", r"\1=", piece))
    for run in _SILENT_MARKS.split(normalise(piece).translate(_BRACKETS)):
        for found in typed_symbols(language).scan(run):
            yield found if isinstance(found, str) else _Phone(found[0], spell(found[0], alphabet, language))


def _scan_arpabet(piece: str) -> Iterator[_Phone | str]:
    table = spelling_table()["arpabet"]
    for symbol in filter(None, _ARPABET_MARKS.split(piece)):
        parts = _ARPABET_SYMBOL.fullmatch(symbol.upper())
        phone = parts and (table.get(parts[0]) or table.get(parts[1]))
        yield _Phone(phone, symbol.upper()) if phone else symbol


def _unknown_phone(symbol: str, piece: str, position: int, language: Language, alphabet: Alphabet) -> InputError:
    def written(phone: str) -> str:
        return spell(phone, alphabet, language.code)

    symbol = symbol[:_SHOWN]
    sound = () if alphabet == "arpabet" else Symbols(any_sound()).read(symbol.lower())
    if sound and sound[0] in articulations():
        closest = sorted(language.phones, key=lambda phone: distance(sound[0], phone))
    else:
        closest = sorted(
            language.phones, key=lambda phone: Levenshtein.normalized_distance(symbol.upper(), written(phone).upper())
        )
    shown = unicodedata.normalize("NFC", _to_xsampa()(symbol) if "sampa" in alphabet else symbol)
    within = "" if shown == unicodedata.normalize("NFC", piece) else f" (in {piece[:_SHOWN]!r})"
    return InputError(
        "unknown_phone",
        f"{shown!r} at position {position}{within} is not a phone of {language.name} in the alphabet {alphabet}. "
        f"The nearest are: {' '.join(map(written, closest[:3]))}.",
    )


def _other_alphabet_hint(written: str, language: Language, alphabet: Alphabet) -> str:
    for other in ("arpabet", "ipa", "sampa"):
        try:
            if other != alphabet and list(_read_groups(written[:1000], language, alphabet_named(other, language))):
                return f" If the phones are written in {other}, set `alphabet` to that."
        except InputError:
            continue
    return ""


def _transliterator(table: Mapping[str, str]) -> Callable[[str], str]:
    pattern = re.compile("|".join(map(re.escape, sorted(table, key=len, reverse=True))))
    return lambda text: pattern.sub(lambda match: table[match[0]], text)


@cache
def _to_xsampa() -> Callable[[str], str]:
    return _transliterator({unicodedata.normalize("NFD", k): v for k, v in spelling_table()["xsampa"].items()})


@cache
def _from_xsampa() -> Callable[[str], str]:
    return _transliterator({xsampa: ipa for ipa, xsampa in spelling_table()["xsampa"].items()} | {"_~": "\u0303"})


@cache
def _arpabet_symbols() -> dict[str, str]:
    """The first symbol that the table lists for each phone."""
    return {phone: symbol for symbol, phone in reversed(spelling_table()["arpabet"].items())}
