"""Tables that cut a run of IPA characters into known phones."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache

from aligner.languages import languages
from aligner.phonetics import articulations, nearest
from aligner.prompt import Pronunciation
from aligner.text.tables import spelling_table

# Marks that refine a sound without making it another phone: (non-)syllabic, voicing, release, fronting, tone.
_DETAIL = "ːˑʰʲʷˠˤ\u032f\u0329\u0325\u030a\u032c\u031a\u032a\u031f\u0320\u031d\u031e\u0306\u0300\u0301"


@cache
def _lookalikes() -> dict[int, str]:
    return str.maketrans(spelling_table()["lookalikes"])


def normalise(ipa: str) -> str:
    return unicodedata.normalize("NFD", ipa).translate(_lookalikes())


class Symbols:
    """Reads IPA by longest match against a table of `spelling: phones separated by spaces`."""

    def __init__(self, table: Mapping[str, str]) -> None:
        self._table = {normalise(spelling): tuple(phones.split()) for spelling, phones in table.items()}
        known = "|".join(map(re.escape, sorted(self._table, key=len, reverse=True)))
        self._strict = re.compile(rf"({known})[{_DETAIL}]*(?![\u0300-\u036f])|(.[\u0300-\u036fː]*)", re.DOTALL)
        self._known = re.compile(known)

    def scan(self, normalised: str) -> Iterator[Pronunciation | str]:
        """The phones of each symbol in turn, or the symbol itself where it is unknown."""
        for known, unknown in self._strict.findall(normalised):
            yield self._table[known] if known else unknown

    def read(self, ipa: str) -> Pronunciation:
        """The phones of a trusted transcription, skipping stress and every other mark that the table lacks."""
        return tuple(phone for known in self._known.findall(normalise(ipa)) for phone in self._table[known])


def _own_spellings(language: str) -> dict[str, str]:
    return {phone: phone for phone in languages()[language].phones} | dict(spelling_table(language).get("aliases", {}))


def any_sound() -> dict[str, str]:
    """Every IPA symbol that we can place, as phones of `phones.toml`."""
    return {phone: phone for phone in articulations()} | dict(spelling_table()["other_sounds"])


@cache
def typed_symbols(language: str) -> Symbols:
    """For what users type: each symbol is exactly one phone of the language, and no foreign sound is guessed at."""
    return Symbols(_own_spellings(language))


@cache
def borrowed_symbols(language: str) -> Symbols:
    """For dictionaries and eSpeak NG: every sound lands on the language's inventory."""
    inventory = languages()[language].phones
    adapted = {
        symbol: " ".join(nearest(phone, inventory) for phone in phones.split())
        for symbol, phones in any_sound().items()
    }
    return Symbols(adapted | _own_spellings(language) | spelling_table(language).get("loans", {}))
