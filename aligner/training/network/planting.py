"""Errors with a known truth: a native's speech is left alone, and the prompt is changed."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from aligner.arrays import Floats
from aligner.prompt import Prompt, Word
from aligner.verdicts.candidates import NOTHING, candidates

_MEAN_SUBSTITUTION_RATE = 0.05
_UNSAID_PHONE_RATE = _EXTRA_PHONE_RATE = 0.004
_UNSAID_WORD_RATE = _EXTRA_WORD_RATE = 0.005


@dataclass(frozen=True, slots=True)
class Planted:
    """For each phone of the changed prompt, what was really said there."""

    prompt: Prompt
    said: tuple[str, ...]


def plant(prompt: Prompt, priors: Floats, random: Generator) -> Planted:
    table, rate = candidates(prompt.language), random.uniform(0, 2 * _MEAN_SUBSTITUTION_RATE)
    audible = [phone for phone in table.row_of if phone in table.column_of]
    rows = [table.row_of[phone] for phone in audible]
    words: list[list[tuple[str, str]]] = []
    for word in prompt.words:
        pairs = []
        for phone in word.phones:
            chance = random.random()
            if chance < rate and phone in audible:
                # A phone for which the one that was said is a likely substitute; the power favours the hard cases.
                odds = priors[rows, table.column_of[phone]].astype(np.float64) ** 1.5
                pairs.append((audible[random.choice(len(audible), p=odds / odds.sum())], phone))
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
