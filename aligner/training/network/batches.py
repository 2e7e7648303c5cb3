"""An endless stream of augmented examples, in batches of like length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from aligner.arrays import Doubles, Flags, Floats
from aligner.features import MEL_BANDS
from aligner.training.corpus import speaker_weights
from aligner.training.network.augmentation import noise, other_setting, other_voice, resampled
from aligner.training.network.examples import LEARNERS, Example
from aligner.verdicts.sounds import STRIDE

# Each source's share of the training time.
SHARES = {"fr": 0.24, "de": 0.18, "en": 0.21, LEARNERS: 0.18, "other": 0.14, "zh": 0.035, "vi": 0.015}
BATCH_FRAMES = 2800
_POOL = 400
_LENGTH_STEP = 20
_SWAP_RATE = 0.04


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    """`swapped` holds the sound that was spliced into a frame, or -1. An item without an example is pure noise."""

    example: Example | None
    power: Floats
    sounds: NDArray[np.int8]
    swapped: NDArray[np.int8]


def sampling_odds(examples: Sequence[Example]) -> Doubles:
    odds = np.array(speaker_weights([example.utterance for example in examples]))
    sources = np.array([example.source for example in examples])
    frames = np.array([np.count_nonzero(example.sounds) + 50 for example in examples])
    for source in set(sources):
        odds[sources == source] *= SHARES[source] / (odds * frames)[sources == source].sum()
    return np.asarray(odds / odds.sum())


def batches(examples: Sequence[Example], is_vowel: Flags, random: Generator) -> Iterator[list[Item]]:
    odds = sampling_odds(examples)
    while True:
        # Systematic sampling: no example comes twice while a like one never comes.
        marks = (np.arange(40 * _POOL) + random.random()) / (40 * _POOL)
        drawn = random.permutation(np.searchsorted(np.cumsum(odds), marks).clip(max=len(odds) - 1))
        for pool in drawn.reshape(-1, _POOL):
            crops = [(examples[index], *_crop(examples[index], random)) for index in pool]
            crops.sort(key=lambda crop: crop[2])
            groups: list[list[Item]] = []
            while crops:
                frames = -(-crops[-1][2] // _LENGTH_STEP) * _LENGTH_STEP
                group = [crops.pop() for _ in range(min(len(crops), max(round(BATCH_FRAMES / frames), 1)))]
                babble = examples[int(random.integers(len(examples)))].utterance.log_power
                groups.append([augmented(e, kept, frames, is_vowel, babble, random) for e, kept, _ in group])
                if random.random() < 0.08:
                    silence = np.zeros(frames, np.int8)
                    groups[-1].append(Item(None, noise(frames, random), silence, silence - 1))
            yield from (groups[index] for index in random.permutation(len(groups)))


def _crop(example: Example, random: Generator) -> tuple[slice, int]:
    """The frames to keep, which seldom include much silence, and about how many they should become."""
    spoken = np.flatnonzero(example.sounds)
    before, after = random.integers(3, 200 if random.random() < 0.12 else 30, 2)
    kept = slice(max(spoken[0] - before, 0), min(spoken[-1] + after, len(example.sounds)))
    # Learners are slow already; the natives of the training sets read more slowly than most people.
    frames = (kept.stop - kept.start) * np.exp(random.uniform(-0.25, 0.12))
    return kept, int(max(frames, 2 * STRIDE * len(example.utterance.prompt.phones)))


def augmented(
    example: Example, kept: slice, frames: int, is_vowel: Flags, babble: NDArray[np.float16], random: Generator
) -> Item:
    log_power, nearest = resampled(example.utterance.log_power[kept].astype(np.float32), frames)
    sounds = example.sounds[kept][nearest]
    swapped = np.full(frames, -1, np.int8)
    if example.marks is None and random.random() < 0.5:
        _swap_sounds(log_power, sounds, swapped, is_vowel, random)
    if random.random() < 0.85:
        # Most German training speech is by women, and half the learners are children.
        formants = {"de": (0.8, 1.12), LEARNERS: (0.88, 1.1)}.get(example.source, (0.85, 1.2))
        log_power = other_voice(log_power, random, formants)
    power = np.exp(log_power)
    if random.random() < 0.85:
        power = other_setting(power, random, babble)
    if random.random() < 0.3:
        low, width = random.integers(MEL_BANDS), random.integers(1, 9)
        power[:, low : low + width] = np.exp(np.log(power[:, low : low + width] + 1e-12).mean())
    return Item(example, power, sounds, swapped)


def _swap_sounds(
    log_power: Floats, sounds: NDArray[np.int8], swapped: NDArray[np.int8], is_vowel: Flags, random: Generator
) -> None:
    """Splice in sounds from elsewhere in the utterance, so that the network must listen rather than know the word."""
    edges = np.flatnonzero(np.diff(sounds, prepend=-1, append=-1))
    runs = [(start, end) for start, end in pairwise(edges) if sounds[start] and end - start > 4]
    original = log_power.copy()
    for start, end in runs:
        if random.random() < 2 * _SWAP_RATE:
            alike = [run for run in runs if is_vowel[sounds[run[0]]] == is_vowel[sounds[start]]]
            # A splice of the same sound shows that a seam alone means nothing.
            first, last = alike[random.integers(len(alike))]
            donor, _ = resampled(original[first:last], int(end - start))
            fade = np.ones((end - start, 1), np.float32)
            fade[[0, -1]] = 0.5
            log_power[start:end] += fade * (donor - log_power[start:end])
            swapped[start:end] = sounds[first]
