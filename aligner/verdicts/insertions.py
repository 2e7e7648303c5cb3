"""Says what a stretch of speech that the prompt lacks was."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from aligner.arrays import Floats
from aligner.phonetics import SILENCE
from aligner.prompt import Pronunciation
from aligner.results import InsertionKind
from aligner.search import NO_UNIT, FrameScores, LatticeBuilder, best_path, expand
from aligner.verdicts.edits import ADDITION, EXTRA_PHONE, EXTRA_SPEECH, Reading
from aligner.verdicts.expectation import Expectation
from aligner.verdicts.sounds import sound_set

_MOST_REPEATED_WORDS = 6
_LONGEST_FALSE_START = 16
_DROPPED_PHONE_COST = 4.0
# How much worse a frame may fit the prompt's words than the best free sounds, for those words to have been said.
_MISFIT = 0.55
# A lone sound is a false start only when the speaker broke off after it.
_BREAK_FRAMES = 5


@dataclass(frozen=True, slots=True)
class Extra:
    """An insertion in frames and in IPA. A `kind` of None is something that natives add, and is not reported."""

    kind: InsertionKind | None
    phones: Pronunciation
    before: int
    start: int
    end: int


def extras(expected: Expectation, reading: Reading, table: Floats) -> Iterator[Extra]:
    spoken = (stretch for stretch in reading.stretches if stretch.kind in (ADDITION, EXTRA_PHONE, EXTRA_SPEECH))
    for before, group in groupby(spoken, lambda stretch: stretch.before):
        stretches = list(group)
        start, end = stretches[0].start, stretches[-1].end
        frames, kinds = table[start:end], {stretch.kind for stretch in stretches}
        if kinds == {ADDITION}:
            yield from (
                Extra(None, _one_sound(expected, table[s.start : s.end]), before, s.start, s.end) for s in stretches
            )
            continue
        lone = len(stretches) == 1 and kinds == {EXTRA_PHONE}
        broke_off = before < len(reading.starts) and reading.starts[before] - end >= _BREAK_FRAMES
        echo = _echo(expected, before, frames)
        if echo and (not lone or broke_off):
            yield Extra(*echo, before, start, end)
        elif lone:
            yield Extra("phone", _one_sound(expected, frames), before, start, end)
        else:
            phones = _free_sounds(expected, frames)
            yield Extra("phone" if len(phones) == 1 else "other_speech", phones, before, start, end)


def _own_scores(expected: Expectation, frames: Floats) -> tuple[list[str], Floats]:
    """The scores of the language's phones that are one sound each."""
    table, sounds_of = expected.candidates, sound_set(expected.prompt.language).sounds_of
    phones = [phone for phone in table.phones if phone in table.row_of and len(sounds_of[phone]) == 1]
    return phones, frames[:, [sounds_of[phone][0] for phone in phones]]


def _one_sound(expected: Expectation, frames: Floats) -> Pronunciation:
    phones, scores = _own_scores(expected, frames)
    return (phones[scores.sum(axis=0).argmax()],)


def _free_sounds(expected: Expectation, frames: Floats) -> Pronunciation:
    phones, scores = _own_scores(expected, frames)
    best = np.where(scores.max(axis=1) > frames[:, 0], scores.argmax(axis=1), -1).tolist()
    held = (index for index, run in groupby(best) if index >= 0 and len(list(run)) > 1)
    return tuple(phones[index] for index, _ in groupby(held)) or _one_sound(expected, frames)


def _echoes(expected: Expectation, before: int) -> Iterator[tuple[InsertionKind, Pronunciation]]:
    """Whole words on either side, said once more, and the beginnings of what follows. The likelier come first."""
    words, count = expected.prompt.words, len(expected.word)
    following = int(expected.word[before]) if before < count else len(words)
    if 0 < before < count and expected.word[before - 1] == following:
        return
    for length in range(1, _MOST_REPEATED_WORDS + 1):
        for first in (following - length, following):
            if first >= 0 and first + length <= len(words):
                yield "repetition", tuple(phone for word in words[first : first + length] for phone in word.phones)
    ahead = [phone for word in words[following : following + _MOST_REPEATED_WORDS] for phone in word.phones]
    for length in range(1, min(len(ahead), _LONGEST_FALSE_START)):
        yield "false_start", tuple(ahead[:length])


def _echo(expected: Expectation, before: int, frames: Floats) -> tuple[InsertionKind, Pronunciation] | None:
    options: dict[Pronunciation, InsertionKind] = {}
    for kind, phones in _echoes(expected, before):
        if len(phones) <= len(frames):
            options.setdefault(phones, kind)
    if not options:
        return None
    sounds, builder, last = sound_set(expected.prompt.language), LatticeBuilder(), sum(map(len, options)) + 1
    for label, phones in enumerate(options):
        node = 0
        for phone in phones:
            previous, node = node, builder.node()
            builder.edge(previous, node, sounds.unit_of[phone], label=label)
            builder.edge(previous, node, NO_UNIT, -_DROPPED_PHONE_COST)
            builder.edge(node, node, sounds.unit_of[SILENCE], label=label)
        builder.edge(node, last, NO_UNIT)
    lattice = builder.build()
    path = best_path(expand(lattice, sounds.units), FrameScores.of_table(frames), 60.0)
    speech = np.count_nonzero(frames.argmax(axis=1))
    if frames.max(axis=1).sum() - path.log_score > _MISFIT * speech:
        return None
    phones = list(options)[lattice.label[path.edges[0]]]
    return options[phones], phones
