"""From a group's confusions to pronunciation variants and substitution priors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from aligner.confusions.evidence import share_bounds
from aligner.confusions.report import substitute_counts
from aligner.confusions.tally import Tally, rows
from aligner.prompt import Pronunciation

_FEWEST_TOKENS = 3
# How surely above the natives' share a substitute must be.
_LEAST_EXCESS = 0.05
_VARIANTS_A_PHONE = 2
# Tokens said rightly that are added to every row, so that thin evidence gives a weak prior.
_DOUBT = 10
# The right phone always stays at least as likely as its substitutes together: a prior must not outvote the audio.
_MOST_PRIOR = 0.5


@dataclass(frozen=True, slots=True)
class Variant:
    """The group says `heard` for `expected`. That helps the search, and is still an error."""

    expected: str
    heard: str
    count: float
    share: float
    native_share: float
    prior: float


def propose_variants(tally: Tally, language: str, native: Tally | None = None) -> list[Variant]:
    """The substitutions that the group makes clearly more often than natives are heard to, likeliest first."""
    native_rows = rows(native or {})
    variants = []
    for phone, row in rows(tally).items():
        total, native_row = sum(row.values()), native_rows.get(phone, {})
        native_counts, native_total = substitute_counts(phone, language, native_row), sum(native_row.values()) or 1
        found = []
        for heard, count in substitute_counts(phone, language, row).items():
            usual = native_counts.get(heard, 0) / native_total
            if count >= _FEWEST_TOKENS and share_bounds(count, total)[0] - usual >= _LEAST_EXCESS:
                found.append((heard, count, usual, (count - usual * total) / (total + _DOUBT)))
        found = found[:_VARIANTS_A_PHONE]
        scale = _MOST_PRIOR / max(sum(prior for *_, prior in found), _MOST_PRIOR)
        variants += [
            Variant(phone, heard, round(count, 2), round(count / total, 4), round(usual, 4), round(prior * scale, 4))
            for heard, count, usual, prior in found
        ]
    return sorted(variants, key=lambda variant: -variant.prior)


def substitution_priors(variants: Iterable[Variant]) -> dict[str, dict[str, float]]:
    """The variants as `Engine.assess` takes them."""
    priors: dict[str, dict[str, float]] = {}
    for variant in variants:
        priors.setdefault(variant.expected, {})[variant.heard] = variant.prior
    return priors


def lexicon_lines(words: Mapping[str, Pronunciation], variants: Sequence[Variant]) -> Iterator[str]:
    """A Kaldi `lexiconp.txt`, which the Montreal Forced Aligner reads too: word, probability, phones.

    The right pronunciation has probability 1. Each variant changes one phone, and has its odds against the right one.
    """
    priors = substitution_priors(variants)
    for word, phones in sorted(words.items()):
        yield f"{word}\t1.00\t{' '.join(phones)}\n"
        for place, phone in enumerate(phones):
            substitutes = priors.get(phone, {})
            for heard, prior in substitutes.items():
                odds = min(max(prior / (1 - sum(substitutes.values())), 0.01), 1)
                yield f"{word}\t{odds:.2f}\t{' '.join((*phones[:place], heard, *phones[place + 1 :]))}\n"
