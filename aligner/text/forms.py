"""The several right ways to say one thing."""

from collections.abc import Iterable, Sequence
from itertools import chain, product
from math import prod
from typing import TypeVar

from aligner.prompt import Pronunciation

# The usual pronunciation comes first.
Forms = tuple[Pronunciation, ...]

T = TypeVar("T")
# Every form is a branch that both steps search, so their number must not multiply with the length of a phrase.
_FEW_COMBINATIONS = 8


def distinct(*groups: Iterable[Pronunciation]) -> Forms:
    return tuple(filter(None, dict.fromkeys(chain(*groups))))


def parse_forms(written: str) -> Forms:
    """Phones separated by spaces, and forms by bars, as the data files write them."""
    return tuple(tuple(form.split()) for form in written.split("|"))


def combinations(options: Sequence[Sequence[T]]) -> list[tuple[T, ...]]:
    """One option for each place. Where that makes many: the usual ones, and each single departure from them."""
    if prod(map(len, options)) <= _FEW_COMBINATIONS:
        return list(product(*options))
    usual = tuple(choices[0] for choices in options)
    return [usual] + [
        (*usual[:i], other, *usual[i + 1 :]) for i, choices in enumerate(options) for other in choices[1:]
    ]


def joined(parts: Sequence[Forms]) -> Forms:
    """The parts said one after another."""
    if len(parts) == 1:
        return parts[0]
    return distinct(tuple(chain(*choice)) for choice in combinations(parts))
