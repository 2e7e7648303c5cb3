"""How well each phone is said, going by verdicts. Free recognition is too noisy to judge one learner by."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from aligner.confusions.evidence import share_bounds
from aligner.confusions.tally import Sound, Tally, rows
from aligner.results import FLAGGED

Level = Literal["secure", "developing", "needs_work", "too_few"]

_FEWEST_TOKENS = 3
# Shares of tokens that are surely wrong, at 95%. The engine's false alarms alone stay under the first.
_DEVELOPING, _NEEDS_WORK = 0.06, 0.2


@dataclass(frozen=True, slots=True)
class Mistake:
    """`heard` is `sil` for a phone left out, and `?` for a substitute that nobody named."""

    heard: str
    count: int


@dataclass(frozen=True, slots=True)
class PhoneMastery:
    """`wrong` counts substituted and deleted tokens: an accented one is right."""

    phone: str
    count: int
    wrong: int
    level: Level
    mistakes: tuple[Mistake, ...]


def phone_mastery(verdicts: Tally) -> list[PhoneMastery]:
    """From a sum of `verdict_tally`s; the phones that are most surely wrong come first."""
    phones = [_mastery(phone, row) for phone, row in rows(verdicts).items()]
    return sorted(phones, key=lambda found: (-_surely_wrong(found.wrong, found.count), found.phone))


def weak_phones(phones: Iterable[PhoneMastery]) -> dict[str, float]:
    """The phones worth practising with the share of each that goes wrong, as `select_prompts` takes weights."""
    return {found.phone: found.wrong / found.count for found in phones if found.level in ("developing", "needs_work")}


def _mastery(phone: str, row: dict[Sound, float]) -> PhoneMastery:
    mistakes = tuple(Mistake(heard, round(count)) for (heard, verdict), count in row.items() if verdict in FLAGGED)
    count, wrong = round(sum(row.values())), sum(mistake.count for mistake in mistakes)
    return PhoneMastery(phone, count, wrong, _level(wrong, count), mistakes)


def _surely_wrong(wrong: int, count: int) -> float:
    # One slip is no pattern, however few the tokens.
    return share_bounds(wrong, count)[0] if wrong > 1 else 0.0


def _level(wrong: int, count: int) -> Level:
    if count < _FEWEST_TOKENS:
        return "too_few"
    least = _surely_wrong(wrong, count)
    if least >= _DEVELOPING:
        return "needs_work" if least >= _NEEDS_WORK else "developing"
    return "secure" if wrong <= count / 5 else "too_few"
