"""From samples to frames: the mel spectrogram that every model starts from, and MFCC.

Frame `t` stands for the stretch from `t` to `t + 1` shifts, and its window is centred on the middle of that
stretch. `seconds` and `frame_count` are the only conversions between frames and time.
"""

from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from aligner.arrays import Flags, Floats
from aligner.recording import SAMPLE_RATE

SHIFT = 160
WINDOW = 400
MEL_BANDS = 80
CEPSTRA = 13
MFCC_SIZE = 3 * CEPSTRA

_MFCC_BANDS = 26
# Added to the bands before the logarithm, so that digital silence looks like a quiet room.
_MFCC_FLOOR = 3e-6
# Frames a transform: the work stays in the cache, and a long recording needs no more memory than a short one.
_BLOCK = 512
# The first band above 4 kHz, and the most of a vowel's energy that lies from there up.
_TREBLE, _VOWELS_TREBLE = 62, 0.05
_FEWEST_VOWEL_FRAMES = 20
# Not even a sharp /s/ is this many times louder than the loudest vowels.
_BURST = 10.0


def seconds(frames: float) -> float:
    """The time at which a frame begins; its centre is `seconds(frame + 0.5)`."""
    return frames * SHIFT / SAMPLE_RATE


def frame_count(duration: float) -> int:
    """The frame edge nearest to a time."""
    return round(duration * SAMPLE_RATE / SHIFT)


@cache
def band_edges(bands: int = MEL_BANDS) -> Floats:
    """The `bands + 2` corner frequencies of Slaney's mel scale: linear up to 1 kHz, logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, bands + 2)
    return np.asarray(np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15))), np.float32)


def _triangles(frequencies: Floats, bands: int) -> Floats:
    edges = band_edges(bands)
    rising = (frequencies[:, None] - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - frequencies[:, None]) / (edges[2:] - edges[1:-1])
    return np.asarray(np.maximum(0, np.minimum(rising, falling)), np.float32)


@cache
def _analysis() -> tuple[Floats, Floats]:
    edges = band_edges()
    bins = np.linspace(0, SAMPLE_RATE / 2, WINDOW // 2 + 1, dtype=np.float32)
    return np.hanning(WINDOW + 1)[:-1].astype(np.float32), _triangles(bins, MEL_BANDS) * 2 / (edges[2:] - edges[:-2])


def mel_power(samples: Floats) -> Floats:
    """Power in each mel band, shape (frames, `MEL_BANDS`), scaled so that the speech's mean frame sums to one."""
    frames = len(samples) // SHIFT
    power = np.empty((frames, MEL_BANDS), np.float32)
    if not frames:
        return power
    window, filters = _analysis()
    margin = (WINDOW - SHIFT) // 2
    windows = sliding_window_view(np.pad(samples, margin, mode="reflect"), WINDOW)[::SHIFT]
    for first in range(0, frames, _BLOCK):
        spectrum = scipy.fft.rfft(windows[first : first + _BLOCK] * window, overwrite_x=True)
        np.matmul(spectrum.real**2 + spectrum.imag**2, filters, out=power[first : first + _BLOCK])
    return levelled(power)


def energy(power: Floats) -> Floats:
    # The two lowest bands hold hum and rumble rather than speech.
    return np.asarray(power[:, 2:].sum(axis=1))


def _loudest_tenth_of_a_second(loudness: Floats) -> float:
    rank = max(len(loudness) - 10, len(loudness) // 2)
    return float(np.partition(loudness, rank)[rank])


def bursts(power: Floats) -> Flags:
    """Frames of a clap, a crackle or a hiss: far louder than any vowel, and without a vowel's lack of treble."""
    loudness = energy(power)
    like_vowels = power[:, _TREBLE:].sum(axis=1) < _VOWELS_TREBLE * loudness
    if np.count_nonzero(like_vowels) < _FEWEST_VOWEL_FRAMES:
        return np.zeros(len(power), np.bool_)
    return np.asarray(~like_vowels & (loudness > _BURST * _loudest_tenth_of_a_second(loudness[like_vowels])))


def hushed(power: Floats, frames: Flags) -> Floats:
    """With these frames as soft as a weak consonant, so that they do not deafen a network to their neighbours."""
    if not frames.any():
        return power
    return power * np.where(frames, 0.01 / np.maximum(energy(power), 0.01), 1).astype(np.float32)[:, None]


def loud_frames(power: Floats) -> Flags:
    """Frames within 25 dB of the loudest tenth of a second: a choice that no amount of silence changes."""
    loudness = energy(power) * ~bursts(power)
    return np.asarray(loudness >= _loudest_tenth_of_a_second(loudness) * 10**-2.5)


def levelled(power: Floats) -> Floats:
    return power / np.float32(max(energy(power)[loud_frames(power)].mean(), 1e-20))


@cache
def _cepstral_maps() -> tuple[Floats, Floats]:
    # Wide bands hide the harmonics of a high voice. The tilt stands in for pre-emphasis.
    centres = band_edges()[1:-1]
    pooling = np.asarray(_triangles(centres, _MFCC_BANDS) * (1 + centres[:, None] / 1000), np.float32)
    return pooling, scipy.fft.dct(np.eye(_MFCC_BANDS, dtype=np.float32), norm="ortho")[:, :CEPSTRA].copy()


def _slope(values: Floats) -> Floats:
    padded = np.concatenate([values[:1], values[:1], values, values[-1:], values[-1:]])
    return np.asarray((padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10)


def mfcc(power: Floats) -> Floats:
    """Cepstra less the speech's mean, with their first and second slopes: shape (frames, `MFCC_SIZE`)."""
    pooling, cosines = _cepstral_maps()
    cepstra = np.log(power @ pooling + np.float32(_MFCC_FLOOR)) @ cosines
    cepstra -= cepstra[loud_frames(power)].mean(axis=0)
    slope = _slope(cepstra)
    return np.hstack([cepstra, slope, _slope(slope)])
