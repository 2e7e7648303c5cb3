"""Reads aloud what is not spelled out: numbers, dates, times, amounts, abbreviations and symbols.

The patterns are data, in each language's `reading.toml`; docs/input.md explains their notation.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from string import Formatter
from typing import Any

from aligner.text.forms import combinations
from aligner.text.numbers import Numbers, rewritten
from aligner.text.tables import reading_table

_PARTS = {
    "digits": r"\d{1,30}",
    "day": r"0?[1-9]|[12]\d|3[01]",
    "month": r"0?[1-9]|1[0-2]",
    "year": r"[12]\d{3}",
    "hour": r"[01]?\d|2[0-4]",
    "minute": r"[0-5]\d",
    "pair": r"\d\d",
    "roman": r"(?=[IVXLC])C{0,3}(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})(?<=[IVXLC])",
}
# An expression ends where its run of digits or of letters does.
_END = r"(?!(?<=\d)\d|(?<=[^\W\d_])(?:[^\W\d_]|[\u0300-\u036f]|'[^\W\d_]))"
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}


class _Pattern:
    def __init__(self, rule: Mapping[str, Any], parts: Mapping[str, str]) -> None:
        def expand(pattern: str) -> str:
            return re.sub(r"<(([a-z_]+)\d?)>", lambda name: f"(?P<{name[1]}>{parts[name[2]]})", pattern)

        self.source = f"(?:{expand(rule['match'])}){_END}"
        self.after = re.compile(expand(rule["after"])) if "after" in rule else None
        self.templates = [list(Formatter().parse(template)) for template in rule["say"].split("|")]

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.source)


class Expressions:
    def __init__(self, language: str) -> None:
        self._table = table = reading_table(language)
        self._numbers = Numbers(language)
        self._named = {name: table[f"{name}s"] for name in ("unit", "symbol", "abbreviation")}
        self._named["currency"] = table["currencies"]
        self._named["unit"] = table["currencies"] | table["units"]
        parts = {name: _any_of(words, titles=name == "abbreviation") for name, words in self._named.items()}
        parts |= _PARTS | self._numbers.parts
        parts["month_name"] = f"(?i:{'|'.join(table['months'])})"
        self._patterns = [_Pattern(rule, parts) for rule in table["pattern"]]
        # Nearly every word starts no expression, and one search rules them all out.
        self._any = re.compile("|".join(re.sub(r"\?P<\w+>", "?:", pattern.source) for pattern in self._patterns))

    def warm(self) -> None:
        for pattern in self._patterns:
            pattern.regex.match("")

    def read(self, text: str, start: int, previous: str) -> tuple[int, list[str]]:
        """Where the longest expression at `start` ends, and the ways to say it. No ways if there is none."""
        if not self._any.match(text, start):
            return start, []
        matches = [
            (pattern, match)
            for pattern in self._patterns
            if (match := pattern.regex.match(text, start)) and (not pattern.after or pattern.after.fullmatch(previous))
        ]
        end = max((match.end() for _, match in matches), default=start)
        readings = (r for pattern, match in matches if match.end() == end for r in self._readings(pattern, match))
        return end, list(dict.fromkeys(readings))

    def _readings(self, pattern: _Pattern, match: re.Match[str]) -> Iterator[str]:
        for template in pattern.templates:
            options: list[list[str]] = []
            for literal, name, way, _ in template:
                options += [[literal], self._say(match, name, way or "") if name else [""]]
            for choice in combinations(options):
                yield rewritten("".join(choice), self._table.get("agreement", {}))

    def _say(self, match: re.Match[str], name: str, way: str) -> list[str]:
        written, kind = match[name], name.rstrip("0123456789")
        if kind in ("unit", "currency"):
            amount = match.groupdict().get("number") or match.groupdict().get("whole") or ""
            singular = re.fullmatch(self._table["numbers"]["singular"], amount)
            ways = [way.partition("/") for way in self._named[kind][written].split("|")]
            return [(one if singular else many or one).strip() for one, _, many in ways]
        if kind in self._named:
            return self._lookup(kind, written).split("|")
        if way == "as_written":
            return [written]
        if way == "name":
            return [self._table["months"][int(written) - 1]]
        return self._numbers.say(str(_roman_value(written)) if kind == "roman" else written, way or "cardinal")

    def _lookup(self, kind: str, written: str) -> str:
        table: dict[str, str] = self._named[kind]
        return table.get(written) or next(said for key, said in table.items() if _outline(key) == _outline(written))


expressions = cache(Expressions)


def _any_of(words: Mapping[str, str], titles: bool) -> str:
    """The space in "z. B." is optional, and so is a dot after "Dr"."""
    return "|".join(
        re.escape(word).replace(r"\.\ ", r"\. ?") + r"\.?" * (titles and word.istitle() and word.isalpha())
        for word in sorted(words, key=len, reverse=True)
    )


def _outline(abbreviation: str) -> str:
    return abbreviation.replace(" ", "").rstrip(".")


def _roman_value(numeral: str) -> int:
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    return sum(-value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True))
