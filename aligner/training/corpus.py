"""Training speech in memory."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from aligner.arrays import Floats
from aligner.features import seconds
from aligner.prompt import Prompt


@dataclass(frozen=True, slots=True, eq=False)
class Utterance:
    """The spectrogram is kept as half-precision logarithms: an hour then takes 58 MB."""

    id: str
    corpus: str
    speaker: str
    prompt: Prompt
    log_power: NDArray[np.float16]

    @property
    def power(self) -> Floats:
        return np.exp(self.log_power.astype(np.float32))

    @property
    def duration(self) -> float:
        return seconds(len(self.log_power))


def compact(power: Floats) -> NDArray[np.float16]:
    return np.asarray(np.log(power + np.float32(1e-12)), np.float16)


def speaker_weights(utterances: Sequence[Utterance], ample: float = 300.0) -> list[float]:
    """Past `ample` seconds, a speaker counts only as the square root of their time, so no one voice rules a model."""
    time: Counter[str] = Counter()
    for utterance in utterances:
        time[utterance.speaker] += len(utterance.log_power)
    return [min(1.0, (ample / seconds(time[utterance.speaker])) ** 0.5) for utterance in utterances]


def drawn_by_speaker(utterances: Sequence[Utterance], duration: float, random: Generator) -> list[int]:
    """The indexes of about so many seconds, in which the speakers who have most speech keep the smallest share."""
    order = np.argsort(random.exponential(size=len(utterances)) / speaker_weights(utterances))
    return [int(index) for index in order[np.cumsum([utterances[index].duration for index in order]) <= duration]]
