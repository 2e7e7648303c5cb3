"""Joins the verdicts of step 1 and the times of step 2 into results, spelled as the client spells."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from typing import TypeVar

from aligner.boundaries import PlacedPhone, Placement
from aligner.prompt import Prompt, Word
from aligner.results import (
    FLAGGED,
    AlignedPhone,
    AlignedWord,
    AssessedPhone,
    AssessedWord,
    Branch,
    Heard,
    Insertion,
)
from aligner.text import spell
from aligner.verdicts.judge import Judgement
from aligner.verdicts.phone_verdicts import JudgedPhone
from aligner.verdicts.tips import steps

# The time that a phone gets when it went unsaid and that was no error, so that only deleted phones lack times.
_TOKEN_SECONDS = 0.01
_Phone = TypeVar("_Phone", bound=AlignedPhone)
_Timing = tuple[float | None, float | None, Branch | None, float | None, float | None]


def aligned(prompt: Prompt, placement: Placement) -> tuple[tuple[AlignedWord, ...], tuple[AlignedPhone, ...]]:
    taken = zip(prompt.words, placement.pronunciations, strict=True)
    prompt = replace(prompt, words=tuple(w if p == w.phones else replace(w, phones=p) for w, p in taken))
    phones = tuple(
        AlignedPhone(spelling, word, *_timing(prompt, placed))
        for (word, spelling), placed in zip(_spellings(prompt), placement.phones, strict=True)
    )
    return tuple(AlignedWord(*_word_fields(word, own)) for word, own in _by_word(prompt, phones)), phones


def assessed(
    judgement: Judgement, placed: Sequence[PlacedPhone | None]
) -> tuple[tuple[AssessedWord, ...], tuple[AssessedPhone, ...]]:
    """`placed` follows the prompt's phones, with None for each that was not said."""
    prompt, phones = judgement.prompt, []
    rows = zip(prompt.phones, _spellings(prompt), judgement.phones, _with_tokens(judgement, placed), strict=True)
    for phone, (word, spelling), judged, place in rows:
        heard = tuple(Heard(spelling if name == phone else _spell(prompt, name), p) for name, p in judged.heard)
        verdict = judged.verdict, judged.score, judged.substitution_confidence, heard, _tip(prompt, phone, judged)
        phones.append(AssessedPhone(spelling, word, *_timing(prompt, place), *verdict))
    words = tuple(
        AssessedWord(
            *_word_fields(word, own),
            score=round(sum(phone.score for phone in own) / len(own)),
            skipped=all(phone.verdict == "deleted" for phone in own),
        )
        for word, own in _by_word(prompt, phones)
    )
    return words, tuple(phones)


def insertions(judgement: Judgement, phones: Sequence[AssessedPhone]) -> Iterator[Insertion]:
    """Step 1's times, kept inside the gap that step 2 left."""
    for extra in judgement.extras:
        if extra.kind:
            start, end = (round(judgement.hearing.seconds(frame), 3) for frame in (extra.start, extra.end))
            low = max((p.end for p in phones[max(extra.before - 8, 0) : extra.before] if p.end), default=start)
            high = min((p.start for p in phones[extra.before : extra.before + 8] if p.start), default=end)
            if max(start, low) < min(end, high):
                start, end = max(start, low), min(end, high)
            spelled = tuple(_spell(judgement.prompt, phone) for phone in extra.phones)
            yield Insertion(extra.kind, spelled, extra.before, start, end)


def _spell(prompt: Prompt, phone: str) -> str:
    return spell(phone, prompt.alphabet, prompt.language)


def _spellings(prompt: Prompt) -> Iterator[tuple[int, str]]:
    for index, word in enumerate(prompt.words):
        yield from ((index, spelling) for spelling in word.spellings or (_spell(prompt, p) for p in word.phones))


def _timing(prompt: Prompt, placed: PlacedPhone | None) -> _Timing:
    if placed is None:
        return None, None, None, None, None
    branch = placed.branch
    if prompt.alphabet != "ipa":
        branch = Branch(branch.language, spell(branch.phone, prompt.alphabet, branch.language))
    return placed.start, placed.end, branch, placed.start_confidence, placed.end_confidence


def _by_word(prompt: Prompt, phones: Sequence[_Phone]) -> Iterator[tuple[Word, Sequence[_Phone]]]:
    edges = accumulate((len(word.phones) for word in prompt.words), initial=0)
    return zip(prompt.words, (phones[first:last] for first, last in pairwise(edges)), strict=True)


def _word_fields(
    word: Word, phones: Sequence[AlignedPhone]
) -> tuple[str, float | None, float | None, int | None, int | None]:
    timed = [phone for phone in phones if phone.start is not None]
    start, end = (timed[0].start, timed[-1].end) if timed else (None, None)
    char_start, char_end = word.offsets or (None, None)
    return word.text or " ".join(phone.expected for phone in phones), start, end, char_start, char_end


def _with_tokens(judgement: Judgement, placed: Sequence[PlacedPhone | None]) -> list[PlacedPhone | None]:
    """Give each unsaid phone that is not deleted a sliver of a neighbour: of the one in its own word, if it can."""
    prompt, result = judgement.prompt, list(placed)
    phones, word_of = prompt.phones, [index for index, word in enumerate(prompt.words) for _ in word.phones]
    kept = [index for index, judged in enumerate(judgement.phones) if judged.verdict != "deleted"]
    for unsaid, run in groupby(range(len(kept)), lambda position: placed[kept[position]] is None):
        positions = list(run)
        if not unsaid:
            continue
        before = kept[positions[0] - 1] if positions[0] else None
        after = kept[positions[-1] + 1] if positions[-1] + 1 < len(kept) else None
        from_before = before is not None and (after is None or word_of[before] == word_of[kept[positions[0]]])
        index = before if from_before else after
        if index is None or (donor := result[index]) is None:
            continue
        width = min(_TOKEN_SECONDS, (donor.end - donor.start) / (2 * len(positions)))
        first = donor.end - width * len(positions) if from_before else donor.start
        times = [round(first + width * step, 6) for step in range(len(positions) + 1)]
        result[index] = replace(donor, end=times[0]) if from_before else replace(donor, start=times[-1])
        for position, (start, end) in zip(positions, pairwise(times), strict=True):
            result[kept[position]] = PlacedPhone(start, end, Branch(prompt.language, phones[kept[position]]), 0.0, 0.0)
    return result


def _tip(prompt: Prompt, phone: str, judged: JudgedPhone) -> str | None:
    if judged.verdict not in FLAGGED:
        return None
    made = next((name for name, _ in judged.heard if name != phone), None)
    if made is None:
        return f"Do not leave /{_spell(prompt, phone)}/ out: {steps(phone, None)}."
    return f"For /{_spell(prompt, phone)}/ rather than /{_spell(prompt, made)}/, {steps(phone, made)}."
