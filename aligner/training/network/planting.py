"""Errors with a known truth: a native's speech is left alone, and the prompt is changed."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from aligner.arrays import Floats
from aligner.prompt import Prompt, Word
from aligner.verdicts.candidates import NOTHING, candidates

_MEAN_SUBSTITUTION_RATE = 0.07
# Learners who confuse two sounds also overcorrect.
_REVERSED = 0.5
_GATHERING = 0.7
_UNSAID_PHONE_RATE = _EXTRA_PHONE_RATE = 0.004
_UNSAID_WORD_RATE = _EXTRA_WORD_RATE = 0.005


@dataclass(frozen=True, slots=True)
class Planted:
    """For each phone of the changed prompt, what was really said there."""

    prompt: Prompt
    said: tuple[str, ...]


def plant(prompt: Prompt, priors: Floats, random: Generator) -> Planted:
    """Errors gather where learners' do: on the phones that `priors` makes likely substitutes for others."""
    table, rate = candidates(prompt.language), random.uniform(0, 2 * _MEAN_SUBSTITUTION_RATE)
    audible = [phone for phone in table.row_of if phone in table.column_of]
    rows, columns = ([index[phone] for phone in audible] for index in (table.row_of, table.column_of))
    # By the phone that was said, then by the one to expect. The power favours the hard cases.
    swaps = priors[np.ix_(rows, columns)].astype(np.float64) ** 1.5
    odds = dict(zip(audible, swaps.T + _REVERSED * swaps, strict=True))
    pull = {phone: odds[phone].sum() ** _GATHERING if phone in odds else 0.0 for phone in prompt.phones}
    rate /= max(float(np.mean([pull[phone] for phone in prompt.phones])), 1e-9)
    words: list[list[tuple[str, str]]] = []
    for word in prompt.words:
        pairs = []
        for phone in word.phones:
            chance = random.random()
            if chance < min(rate * pull[phone], 0.5):
                pairs.append((audible[random.choice(len(audible), p=odds[phone] / odds[phone].sum())], phone))
            elif chance < 1 - _EXTRA_PHONE_RATE:
                pairs.append((phone, phone))
            if random.random() < _UNSAID_PHONE_RATE and (unsaid := audible[random.integers(len(audible))]) != phone:
                pairs.append((unsaid, NOTHING))
        if pairs and random.random() > _EXTRA_WORD_RATE:
            words.append(pairs)
        other = prompt.words[random.integers(len(prompt.words))]
        if random.random() < _UNSAID_WORD_RATE and other is not word:
            words.append([(phone, NOTHING) for phone in other.phones])
    words = words or [[(phone, phone) for phone in prompt.phones]]
    changed = tuple(Word(tuple(phone for phone, _ in pairs)) for pairs in words)
    has_word_marks = prompt.has_word_marks and len(changed) > 1
    said = tuple(phone for pairs in words for _, phone in pairs)
    return Planted(replace(prompt, words=changed, has_word_marks=has_word_marks), said)
