"""The reports that are read off a tally."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from aligner.confusions.evidence import share_bounds
from aligner.confusions.tally import Sound, Tally, rows
from aligner.languages import languages
from aligner.phonetics import SILENCE, articulations, distance

Novelty = Literal["similar", "new"]

# A hard phone has this many substitutes, each seen more than once and in at least this share of its tokens.
_MANY_SUBSTITUTES = 3
_NOTABLE_SHARE = 0.05


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """One cell of the matrix. `share` is P(heard | expected); `sil` is silence."""

    phone: str
    language: str | None
    count: float
    share: float


@dataclass(frozen=True, slots=True)
class Substitution:
    """Another phone in the place of `expected`, whichever language's model took it."""

    expected: str
    heard: str
    count: float
    share: float
    native_share: float | None


@dataclass(frozen=True, slots=True)
class PhoneReport:
    """`kept` is the share of tokens heard as the phone itself, in either language. `heard` is the matrix's row."""

    phone: str
    count: int
    kept: float
    novelty: Novelty | None
    hard: bool
    likeliest: tuple[Hypothesis, ...]
    substitutes: tuple[Substitution, ...]
    heard: tuple[Hypothesis, ...]
    native_kept: float | None
    native_likeliest: tuple[Hypothesis, ...]


@dataclass(frozen=True, slots=True)
class PhoneGroup:
    phones: tuple[str, ...]
    count: int
    kept: float
    native_kept: float | None


@dataclass(frozen=True, slots=True)
class ConfusionReport:
    """`similar` and `new` need a first language whose phones are known."""

    language: str
    l1: str | None
    phones: tuple[PhoneReport, ...]
    frequent: tuple[Substitution, ...]
    hard: tuple[str, ...]
    similar: PhoneGroup | None
    new: PhoneGroup | None


def confusion_report(
    tally: Tally, language: str, l1: str | None = None, native: Tally | None = None
) -> ConfusionReport:
    """Report on `tally`, with the same figures from `native` beside it."""
    native_rows = rows(native or {})
    order = {phone: place for place, phone in enumerate(languages()[language].phones)}
    phones, frequent = [], []
    for phone, row in sorted(rows(tally).items(), key=lambda item: order.get(item[0], len(order))):
        native_row = native_rows.get(phone, {})
        found = _substitutions(phone, language, row, native_row)
        repeated = [substitution for substitution in found if substitution.count > 1]
        frequent += repeated
        count, kept = sum(row.values()), _kept(phone, language, row)
        native_kept = _kept(phone, language, native_row) if native_row else None
        scattered = sum(substitution.share >= _NOTABLE_SHARE for substitution in repeated) >= _MANY_SUBSTITUTES
        # The recogniser scatters some phones for natives too, and that is no difficulty of the learner.
        below_natives = native_kept is None or share_bounds(kept * count, count)[1] < native_kept
        heard = _hypotheses(row)
        phones.append(
            PhoneReport(
                phone=phone,
                count=round(count),
                kept=kept,
                novelty=_novelty(phone, l1),
                hard=scattered and below_natives,
                likeliest=heard[:2],
                substitutes=found[:2],
                heard=heard,
                native_kept=native_kept,
                native_likeliest=_hypotheses(native_row)[:2],
            )
        )
    return ConfusionReport(
        language=language,
        l1=l1,
        phones=tuple(phones),
        frequent=tuple(sorted(frequent, key=lambda substitution: -substitution.count)),
        hard=tuple(report.phone for report in sorted(phones, key=lambda report: report.kept) if report.hard),
        similar=_group([report for report in phones if report.novelty == "similar"]),
        new=_group([report for report in phones if report.novelty == "new"]),
    )


def is_same(expected: str, language: str, sound: Sound) -> bool:
    """Whether `sound` is the expected phone. Across languages it may be spelled otherwise: German uː for French u."""
    return sound.phone == expected or (sound.language not in (None, language) and _alike(expected, sound.phone))


def _alike(first: str, second: str) -> bool:
    """The same but for length or aspiration, which inventories write only where they tell words apart."""
    first, second = first.rstrip("ːʰ"), second.rstrip("ːʰ")
    return first == second or ({first, second} <= articulations().keys() and distance(first, second) == 0)


def _novelty(phone: str, l1: str | None) -> Novelty | None:
    if l1 not in languages():
        return None
    return "similar" if any(_alike(phone, own) for own in languages()[l1].phones) else "new"


def _kept(phone: str, language: str, row: Mapping[Sound, float]) -> float:
    return round(sum(count for sound, count in row.items() if is_same(phone, language, sound)) / sum(row.values()), 4)


def _hypotheses(row: Mapping[Sound, float]) -> tuple[Hypothesis, ...]:
    total = sum(row.values())
    return tuple(Hypothesis(*sound, round(count, 2), round(count / total, 4)) for sound, count in row.items())


def substitute_counts(phone: str, language: str, row: Mapping[Sound, float]) -> dict[str, float]:
    """The other phones in a row, with the two languages' models of one symbol taken together."""
    counts: dict[str, float] = defaultdict(float)
    for sound, count in row.items():
        if sound.phone != SILENCE and not is_same(phone, language, sound):
            counts[sound.phone] += count
    return dict(sorted(counts.items(), key=lambda item: -item[1]))


def _substitutions(
    phone: str, language: str, row: Mapping[Sound, float], native_row: Mapping[Sound, float]
) -> tuple[Substitution, ...]:
    total, native_total = sum(row.values()), sum(native_row.values())
    native = substitute_counts(phone, language, native_row)
    return tuple(
        Substitution(
            expected=phone,
            heard=heard,
            count=round(count, 2),
            share=round(count / total, 4),
            native_share=round(native.get(heard, 0) / native_total, 4) if native_total else None,
        )
        for heard, count in substitute_counts(phone, language, row).items()
    )


def _group(phones: list[PhoneReport]) -> PhoneGroup | None:
    if not phones:
        return None
    count = sum(report.count for report in phones)
    # Natives are weighted by the learners' counts, so that both figures describe the same mix of phones.
    compared = [(report.count, report.native_kept) for report in phones if report.native_kept is not None]
    native = sum(n * kept for n, kept in compared) / sum(n for n, _ in compared) if compared else None
    return PhoneGroup(
        phones=tuple(report.phone for report in phones),
        count=count,
        kept=round(sum(report.count * report.kept for report in phones) / count, 4),
        native_kept=None if native is None else round(native, 4),
    )
