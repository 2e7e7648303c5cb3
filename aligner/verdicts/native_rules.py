"""What native speakers do to a language's phones, read from `models/<language>/rules.toml`.

A rule's `after` and `before` list contexts, any one of which will do. A context is a run of items: a phone, phones
joined by `/`, `V` for a vowel, `C` for a consonant, or `#` for a word's edge. `-` in `may_be` means "not said".
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from aligner.model_files import SHIPPED_MODELS, read_toml
from aligner.phonetics import articulations
from aligner.prompt import Prompt, Pronunciation

_EDGE = "#"


@dataclass(slots=True)
class Allowance:
    """What a native may say in place of one phone, and may add after it."""

    instead: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Rule:
    with_marks: re.Pattern[str]
    without_marks: re.Pattern[str]
    may_be: list[str]
    may_add: list[str]


@cache
def _letters() -> dict[str, str]:
    """One character for each phone, so that a context is a regular expression."""
    return {phone: chr(0x4E00 + index) for index, phone in enumerate(articulations())}


def _item(item: str) -> str:
    vowels = [phone for phone, articulation in articulations().items() if articulation.is_vowel]
    classes = {"V": vowels, "C": [phone for phone in articulations() if phone not in vowels], _EDGE: []}
    phones = (phone for name in item.split("/") for phone in classes.get(name, [name]))
    return f"[{''.join(_letters()[phone] for phone in phones)}{_EDGE * (_EDGE in item)}]"


def _context(contexts: Sequence[str], look: str, marks: bool) -> str:
    """Without word marks, an edge may lie anywhere, except that a lone one is not assumed beside a vowel."""
    options = []
    for context in contexts:
        items = [item for item in context.split() if marks or item != _EDGE]
        options.append(f"(?{look}={''.join(map(_item, items))})" if items else f"(?{look}!{_item('V')})")
    return f"(?:{'|'.join(options)})"


def _compile(rule: Mapping[str, Any]) -> _Rule:
    phones = _item("/".join(rule["phones"].split()))
    with_marks, without_marks = (
        re.compile(_context(rule.get("after", ()), "<", marks) + phones + _context(rule.get("before", ()), "", marks))
        for marks in (True, False)
    )
    return _Rule(with_marks, without_marks, rule.get("may_be", "").split(), rule.get("may_add", "").split())


@cache
def _rules(language: str) -> tuple[list[_Rule], dict[Pronunciation, list[list[str]]]]:
    path = SHIPPED_MODELS / language / "rules.toml"
    table = read_toml(path) if path.exists() else {}
    forms = {tuple(word.split()): [form.split() for form in forms] for word, forms in table.get("words", {}).items()}
    return [_compile(rule) for rule in table.get("rule", ())], forms


def allowances(language: str, words: Sequence[Pronunciation], has_word_marks: bool = True) -> list[Allowance]:
    """One allowance for each phone of the words."""
    rules, forms = _rules(language)
    text = _EDGE + "".join("".join(_letters()[phone] for phone in word) + _EDGE for word in words)
    found = {position: Allowance() for position, letter in enumerate(text) if letter != _EDGE}
    for rule in rules:
        for match in (rule.with_marks if has_word_marks else rule.without_marks).finditer(text):
            found[match.start()].instead += rule.may_be
            found[match.start()].added += rule.may_add
    flat, start = list(found.values()), 0
    for word in words:
        # Without word marks, a word that has weak forms may start anywhere.
        stretches = (
            [(0, word)] if has_word_marks else [(i, word[i : i + n]) for i in range(len(word)) for n in (2, 3, 4)]
        )
        for offset, phones in stretches:
            for form in forms.get(phones, ()):
                for position, phone in enumerate(form, start + offset):
                    flat[position].instead.append(phone)
        start += len(word)
    return flat


def allowances_in_place(prompt: Prompt, index: int, phones: Pronunciation) -> list[Allowance]:
    """The allowances of one pronunciation of a word, between its neighbours."""
    before = [word.phones for word in prompt.words[max(index - 1, 0) : index]]
    after = [word.phones for word in prompt.words[index + 1 : index + 2]]
    start = sum(map(len, before))
    return allowances(prompt.language, [*before, phones, *after], prompt.has_word_marks)[start : start + len(phones)]
