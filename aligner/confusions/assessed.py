"""Tallies that are read off an assessment, and off a teacher's corrections to it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

from rapidfuzz.distance import Levenshtein

from aligner.confusions.tally import NOTHING, Sound, Tally, add_up, time_tally
from aligner.languages import languages
from aligner.phonetics import SILENCE, articulations
from aligner.prompt import Alphabet, Prompt
from aligner.results import AssessedPhone, Assessment, TimedPhone
from aligner.text import spell

# Stands for a substitute that nobody named.
UNNAMED = "?"


def in_ipa(result: Assessment, prompt: Prompt) -> Assessment:
    """The result with its phones spelled as the inventory spells them, whatever the client typed."""
    as_typed = any(word.spellings for word in prompt.words) and len(prompt.phones) == len(result.phones)
    if result.alphabet == "ipa" and not as_typed:
        return result
    ipa = _ipa_by_spelling(result.alphabet, result.language)
    expected = prompt.phones if as_typed else [ipa.get(phone.expected, phone.expected) for phone in result.phones]
    phones = tuple(
        replace(
            phone,
            expected=own,
            heard=tuple(
                replace(heard, phone=own if heard.phone == phone.expected else ipa.get(heard.phone, heard.phone))
                for heard in phone.heard
            ),
        )
        for phone, own in zip(result.phones, expected, strict=True)
    )
    return replace(result, alphabet="ipa", phones=phones)


@cache
def _ipa_by_spelling(alphabet: Alphabet, language: str) -> dict[str, str]:
    # The language's own phones come last, and win a symbol that a foreign phone shares.
    return {spell(phone, alphabet, language): phone for phone in (*articulations(), *languages()[language].phones)}


def said(phone: AssessedPhone) -> str:
    """The phone that the verdict takes to have been said."""
    if phone.verdict == "substituted":
        return next((heard.phone for heard in phone.heard if heard.phone not in (phone.expected, SILENCE)), UNNAMED)
    return SILENCE if phone.verdict == "deleted" else phone.expected


def verdict_tally(result: Assessment) -> Tally:
    """What was said for each phone, with the verdict in the place of the sound's language.

    A skipped word says nothing of its phones.
    """
    read = (phone for phone in result.phones if not result.words[phone.word].skipped)
    return dict(Counter((phone.expected, Sound(said(phone), phone.verdict)) for phone in read))


def corrected_time_tally(
    reference: Sequence[TimedPhone],
    hypothesis: Sequence[TimedPhone],
    original: Assessment,
    corrected: Assessment,
    overruled: Collection[int],
) -> Tally:
    """Time-based scoring in which a teacher has the last word. Both results are in IPA.

    A moved boundary moves the reference's. A phone whose verdict was `overruled` counts wholly as what they heard.
    """
    tokens = [token for token in reference if token.phone != SILENCE]
    read = [index for index, phone in enumerate(original.phones) if not original.words[phone.word].skipped]
    edits = Levenshtein.opcodes([token.phone for token in tokens], [original.phones[i].expected for i in read])
    indexes = {a + step: read[b + step] for a, b, size in edits.as_matching_blocks() for step in range(size)}
    scored, ruled = [], []
    for place, token in enumerate(tokens):
        if place not in indexes:
            scored.append(token)
            continue
        before, after = original.phones[indexes[place]], corrected.phones[indexes[place]]
        if indexes[place] in overruled and said(after) != UNNAMED:
            sound = NOTHING if after.verdict == "deleted" else _sound_of(said(after), original)
            ruled.append({(token.phone, sound): 1.0})
        elif after.start is None or after.end is None or (before.start, before.end) == (after.start, after.end):
            scored.append(token)
        else:
            scored.append(replace(token, start=after.start, end=after.end))
    return add_up([time_tally(sorted(scored, key=lambda token: token.start), hypothesis), *ruled])


def _sound_of(phone: str, result: Assessment) -> Sound:
    known = languages()
    has_it = (code for code in (result.language, result.l1) if code in known and phone in known[code].phones)
    return Sound(phone, next(has_it, None))
