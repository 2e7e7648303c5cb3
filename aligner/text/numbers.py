"""Numbers as words, in each way that speakers say them."""

import re
from collections.abc import Mapping
from functools import lru_cache

from aligner.text.forms import combinations
from aligner.text.tables import reading_table

# Longer runs of digits are codes, and are read digit by digit.
_LONGEST_NUMBER = 12


def rewritten(words: str, rewrites: Mapping[str, str]) -> str:
    for pattern, replacement in rewrites.items():
        words = re.sub(pattern, replacement, words)
    return " ".join(words.split())


class Numbers:
    """`parts` holds the patterns of the language's whole and decimal numbers."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._table = table = reading_table(language)["numbers"]
        whole = rf"[1-9]\d{{0,2}}(?:[{table['group_marks']}]\d{{3}}){{1,3}}(?!\d)|\d{{1,30}}"
        self.say = lru_cache(maxsize=4096)(self._say)
        self.parts = {"whole": whole, "number": rf"(?:{whole})(?:{re.escape(table['decimal_mark'])}\d{{1,30}})?"}

    def _say(self, written: str, way: str) -> list[str]:
        """`way` is cardinal, ordinal, year or digits, or one that the table derives from them."""
        whole, _, fraction = written.partition(self._table["decimal_mark"])
        digits = re.sub(r"\D", "", whole)
        if way == "digits" or len(digits) > _LONGEST_NUMBER:
            said = self._digit_by_digit(digits)
        else:
            said = self._in_words(int(digits), way)
        if not fraction:
            return said
        decimals = [reading for way in self._table["decimals"] for reading in self._decimals(fraction, way)]
        return [" ".join(choice) for choice in combinations([said, [self._table["decimal_word"]], decimals])]

    def _decimals(self, digits: str, way: str) -> list[str]:
        if way == "digits" or not int(digits) or len(digits) > 3:
            return self._digit_by_digit(digits)
        zeros = self._words(0, "cardinal") + " "
        return [zeros * (len(digits) - len(digits.lstrip("0"))) + said for said in self._in_words(int(digits), way)]

    def _digit_by_digit(self, digits: str) -> list[str]:
        return self._varied(" ".join(self._words(int(digit), "cardinal") for digit in digits), "digits")

    def _in_words(self, value: int, way: str) -> list[str]:
        derived = self._table.get("ways", {}).get(way, {})
        if "add" in derived:
            value = (value + derived["add"] - 1) % 12 + 1
        if "subtract_from" in derived:
            value = derived["subtract_from"] - value
        base = derived.get("from", way)
        said = self._varied(self._words(value, base), base)
        return list(dict.fromkeys(rewritten(reading, derived.get("rewrite", {})) for reading in said))

    def _words(self, value: int, way: str) -> str:
        # Importing it loads 60 languages, which a prompt without digits need not wait for.
        from num2words import num2words

        words = str(num2words(value, lang=self._language, to=way)).replace(",", "")
        return rewritten(words, self._table["rewrite"])

    def _varied(self, words: str, way: str) -> list[str]:
        others = [rule for rule in self._table["also"] if way in rule["ways"].split()]
        return list(dict.fromkeys([words, *(re.sub(rule["match"], rule["say"], words) for rule in others)]))
