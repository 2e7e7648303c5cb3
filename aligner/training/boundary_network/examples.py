"""Aligned utterances as the boundary network's examples, and augmented batches of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from aligner.arrays import Doubles, Floats, Ints
from aligner.boundaries.guidance import EXACT, Span, within_spans
from aligner.boundaries.listener import Listener
from aligner.boundaries.network import CONTEXT, REACH, Outputs, network_input
from aligner.boundaries.parallel import Route
from aligner.comparison.shifts import reference_marks
from aligner.features import seconds
from aligner.training.corpus import Utterance, speaker_weights
from aligner.training.network.augmentation import other_setting, other_voice, resampled

BY_HAND = "by hand"
# Every batch has one size, so that the matrix library plans its products once.
BATCH_FRAMES = 3072
_LONGEST_CROP = 260
# Against a boundary placed by hand.
_AUTOMATIC_TRUST = 0.3


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    """Stretch `i` is the network's phone `phones[i]`, and ends at frame `times[i]`, which counts as `trust[i]`."""

    utterance: Utterance
    source: str
    states: Ints
    phones: Ints
    times: Doubles
    trust: Doubles


@dataclass(frozen=True, slots=True, eq=False)
class Batch:
    """Crops end to end. `spectrogram` has `CONTEXT` more rows at each end than there are frames."""

    spectrogram: Floats
    states: Ints
    languages: Ints
    pairs: Ints
    times: Doubles
    trust: Doubles


class Labeller:
    """Makes examples with one language's models."""

    def __init__(self, listener: Listener, outputs: Outputs) -> None:
        self._listener = listener
        self._columns, self._phones = outputs.columns(listener.models), outputs.phones(listener.models)

    def automatic(self, utterance: Utterance, source: str) -> Example:
        """A boundary counts for more the surer the listener is of it, and for nothing if it has no network."""
        hearing = self._listener.listen(utterance.power)
        route = hearing.route(utterance.prompt, {})
        edges, confidences = hearing.edges(route)
        return self._example(utterance, source, route, edges, _AUTOMATIC_TRUST * confidences**2)

    def by_hand(self, utterance: Utterance, spans: Sequence[Span]) -> Example:
        hearing, prompt = self._listener.listen(utterance.power), utterance.prompt
        steered = within_spans(hearing.scores, self._listener.models, {}, prompt.phones, spans, EXACT)
        route = hearing.route(prompt, {}, steered)
        edges, trust = route.edges.astype(float), np.zeros(len(route.edges))
        for phone, side, time in reference_marks(spans):
            edges[route.spoken[phone] + side], trust[route.spoken[phone] + side] = time / seconds(1), 1
        return self._example(utterance, BY_HAND, route, np.maximum.accumulate(edges), trust)

    def _example(self, utterance: Utterance, source: str, route: Route, edges: Doubles, trust: Doubles) -> Example:
        """Each stretch's states are stretched to lie between `edges`."""
        frames = np.interp(np.arange(len(route.densities)) + 0.5, edges, route.edges).astype(int)
        states = self._columns[route.densities.take(frames, mode="clip")]
        return Example(utterance, source, states, self._phones[route.units], edges[1:-1], trust[1:-1])


def batches(
    examples: Sequence[Example], shares: Mapping[str, float], languages: Sequence[str], random: Generator
) -> Iterator[Batch]:
    """An endless stream, in which each source has about its share of the time."""
    lengths = np.array([len(example.states) for example in examples])
    odds = np.array(speaker_weights([example.utterance for example in examples])) * np.maximum(lengths, _LONGEST_CROP)
    sources = np.array([example.source for example in examples])
    for source in set(sources):
        odds[sources == source] *= shares[source] / (odds * np.minimum(lengths, _LONGEST_CROP))[sources == source].sum()
    cumulative = np.cumsum(odds / odds.sum())[:-1]
    while True:
        crops, frames = [], 0
        while frames < BATCH_FRAMES:
            example, other = (examples[index] for index in np.searchsorted(cumulative, random.random(2)))
            spectrogram, states, times = _crop(example, other.utterance, random)
            inside = (example.trust > 0) & (times > 3) & (times < min(len(states), BATCH_FRAMES - REACH - frames) - 3)
            pairs = np.column_stack([example.phones[:-1], example.phones[1:]])[inside]
            language = np.full(len(states), languages.index(example.utterance.prompt.language))
            crops.append((spectrogram, states, language, pairs, times[inside] + frames, example.trust[inside]))
            frames += len(states)
        spectrogram, states, language, *edges = map(np.concatenate, zip(*crops, strict=True))
        padded = np.pad(spectrogram[:BATCH_FRAMES], ((CONTEXT, CONTEXT), (0, 0)), mode="edge")
        yield Batch(padded, states[:BATCH_FRAMES], language[:BATCH_FRAMES], *edges)


def _crop(example: Example, babble: Utterance, random: Generator) -> tuple[Floats, Ints, Doubles]:
    """A piece of the example at another speed, in another voice and setting, with its states and its times."""
    spoken = np.flatnonzero(example.states)
    before, after = random.integers(0, 80 if random.random() < 0.15 else 25, 2)
    low, high = max(spoken[0] - before, 0), min(spoken[-1] + after + 1, len(example.states))
    # Drawn past both ends and clipped, so that the start and the end of speech are not seen less than its middle.
    start = int(np.clip(random.integers(low - 60, max(high - _LONGEST_CROP, low) + 61), low, None))
    start = max(min(start, high - _LONGEST_CROP), low)
    log_power = example.utterance.log_power[start : min(start + _LONGEST_CROP, high)].astype(np.float32)
    length = len(log_power)
    frames, nearest = length, np.arange(length, dtype=np.int32)
    by_hand = example.source == BY_HAND
    if random.random() < (0.8 if by_hand else 0.5):
        # The phoneticians' speakers are quick, and most other readers slow.
        frames = max(round(length * np.exp(random.uniform(-0.15, 0.35) if by_hand else random.uniform(-0.35, 0.1))), 2)
        log_power, nearest = resampled(log_power, frames)
    if random.random() < 0.8:
        log_power = other_voice(log_power, random, (0.84, 1.2))
    power = np.exp(log_power, dtype=np.float32)
    if random.random() < (0.7 if by_hand else 0.3):
        power = other_setting(power, random, babble.log_power[:frames])
    spectrogram = network_input(power)
    for _ in range(random.integers(3)):
        band = random.integers(spectrogram.shape[1])
        spectrogram[:, band : band + random.integers(1, 10)] = 0
    times = (example.times - start - 0.5) * (frames - 1) / max(length - 1, 1) + 0.5
    return spectrogram, example.states[start + nearest], times
