"""Speech as recorders deliver it. Each condition gives the bytes, and the seconds that it puts before the speech."""

import numpy as np

from aligner.recording import SAMPLE_RATE
from tests.input.encoders import FORMATS, wav


def _padded(speech, padding):
    return wav(np.concatenate([padding, speech, padding])), len(padding) / SAMPLE_RATE


def _room(seconds):
    return np.random.default_rng(0).normal(0, 3e-4, seconds * SAMPLE_RATE)


CONDITIONS = {name: lambda speech, encode=encode: (encode(speech), 0.0) for name, encode in FORMATS.items()} | {
    "dead-channel": lambda speech: (wav(np.stack([0 * speech, speech], axis=1)), 0.0),
    "opposite-polarity": lambda speech: (wav(np.stack([-speech, speech], axis=1)), 0.0),
    "very-quiet": lambda speech: (wav(speech / 100), 0.0),
    "dc-offset": lambda speech: (wav(speech / 2 + 0.3), 0.0),
    "digital-zeros": lambda speech: _padded(speech, np.zeros(3 * SAMPLE_RATE)),
    "long-silence": lambda speech: _padded(speech, _room(15)),
}
