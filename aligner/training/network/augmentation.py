"""Other voices, rooms, microphones and noises, made from a mel spectrogram."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from aligner.arrays import Floats, Ints
from aligner.features import MEL_BANDS, band_edges, levelled

_CENTRES = band_edges()[1:-1]
_IDENTITY = np.eye(MEL_BANDS, dtype=np.float32)
# Wide enough to smooth a high voice's harmonics away and leave its formants.
_ENVELOPE = gaussian_filter1d(_IDENTITY, 2.5, axis=1, mode="nearest")


def _frequency_scaling(factor: float) -> Floats:
    """Bands times this matrix are the bands of the same sound with all its frequencies multiplied by `factor`."""
    source = np.interp(_CENTRES / factor, _CENTRES, np.arange(MEL_BANDS))
    return np.asarray(np.maximum(0, 1 - np.abs(np.arange(MEL_BANDS)[:, None] - source)), np.float32)


def other_voice(log_power: Floats, random: Generator, formants: tuple[float, float]) -> Floats:
    """Move formants by a factor in the given range, and the pitch mostly along with them."""
    tract = random.uniform(*formants)
    pitch = tract ** random.uniform(1, 3) if random.random() < 0.6 else tract
    warp = _ENVELOPE @ _frequency_scaling(tract) + (_IDENTITY - _ENVELOPE) @ _frequency_scaling(pitch)
    return np.asarray(log_power @ warp)


def resampled(log_power: Floats, frames: int) -> tuple[Floats, Ints]:
    """The same speech in another number of frames, and the old frame nearest to each new one."""
    position = np.linspace(0, len(log_power) - 1, frames, dtype=np.float32)
    below = position.astype(np.int32)
    share = (position - below)[:, None].astype(np.float32)
    blended = (1 - share) * log_power[below] + share * log_power[np.minimum(below + 1, len(log_power) - 1)]
    return blended, np.rint(position).astype(np.int32)


def _colour(random: Generator, decibels: float) -> Floats:
    knots = random.normal(0, decibels, random.integers(3, 10))
    curve = np.interp(np.linspace(0, len(knots) - 1, MEL_BANDS), np.arange(len(knots)), knots)
    return np.asarray(10 ** (curve / 10), np.float32)


def noise(frames: int, random: Generator) -> Floats:
    """Coloured noise, at times with a hum, a swell or knocks in it. A mean frame sums to one."""
    spectrum = _colour(random, 6) * _CENTRES ** -random.uniform(0, 2)
    # A narrow band sums few Fourier bins, so it flickers more.
    power = spectrum * random.gamma(np.maximum(1.2, _CENTRES / 900), size=(frames, MEL_BANDS)) / np.sqrt(_CENTRES)
    if random.random() < 0.3:
        power *= np.exp(gaussian_filter1d(random.normal(0, 4, frames), 15))[:, None]
    if random.random() < 0.3:
        knocks = (random.random(frames) < 0.01) * random.uniform(10, 300, frames)
        power *= 1 + lfilter([1], [1, -random.uniform(0.2, 0.7)], knocks)[:, None] * _colour(random, 4)
    if random.random() < 0.2:
        tones = np.zeros(MEL_BANDS)
        tones[random.integers(0, 50, random.integers(1, 5))] = power.mean() * 10 ** random.uniform(1, 5)
        power += gaussian_filter1d(tones, 0.6)
    return np.asarray(power / power.sum(axis=1).mean(), np.float32)


def other_setting(power: Floats, random: Generator, babble: NDArray[np.float16]) -> Floats:
    """Reverberation, noise, far voices, a microphone's colour, band limits and a codec's holes, each by chance."""
    if random.random() < 0.35:
        # Frames for the tail to fall by 60 dB.
        decay = 10 ** (-6 / random.uniform(15, 70))
        tail = lfilter([0, 1 - decay], [1, -decay], power, axis=0) * random.gamma(2, 0.5, power.shape)
        power = power + np.float32(10 ** random.uniform(-1.5, 0)) * tail.astype(np.float32)
    if random.random() < 0.55:
        power = power + np.float32(10 ** -random.uniform(0.8, 4)) * noise(len(power), random)
    if random.random() < 0.08:
        far = np.resize(np.exp(babble[::-1].astype(np.float32)), power.shape)
        power = power + np.float32(10 ** -random.uniform(1.8, 3)) * far
    gain = _colour(random, random.uniform(0, 6))
    if random.random() < 0.2:
        gain = gain / (
            1 + (_CENTRES / random.choice([3500, 3800, random.uniform(4000, 7500)])) ** random.uniform(15, 90)
        )
    if random.random() < 0.2:
        gain = gain / (1 + (random.uniform(80, 400) / _CENTRES) ** 4)
    power = power * gain.astype(np.float32)
    if random.random() < 0.15:
        # Codecs and noise gates drop what is quiet.
        power = power**2 / (power + np.float32(10 ** -random.uniform(4, 6)))
    return levelled(power) * np.float32(10 ** random.uniform(-0.3, 0.3))
