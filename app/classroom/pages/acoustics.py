"""Pictures of a recording, which the page stretches over its time axis."""

import io

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from aligner.arrays import Floats
from aligner.recording import SAMPLE_RATE, Recording

_LOWEST_PITCH, _HIGHEST_PITCH = 60, 600
_PITCH_STEP = 0.01
# YIN's threshold for a period, and the highest dip that still counts as voice.
_CLEAR_DIP, _VOICED_DIP = 0.15, 0.3
_BLOCK = 1024

# A window of 8 ms shows formants rather than harmonics, as phoneticians are used to.
_WINDOW = 128
_COLUMNS_A_SECOND = 400
# Browsers refuse much wider images.
_MOST_COLUMNS = 16_000
_RANGE_DB = 55


def _height(hertz: Floats | float) -> Floats:
    """From 0 at the top of the picture to 100 at its foot, in equal steps for equal musical intervals."""
    return np.asarray(100 * np.log(_HIGHEST_PITCH / hertz) / np.log(_HIGHEST_PITCH / _LOWEST_PITCH))


PITCH_MARKS = {hertz: round(float(_height(hertz)), 1) for hertz in (100, 200, 400)}


def _frames(samples: Floats, size: int, count: int) -> Floats:
    """`count` windows, centred on as many equal parts of the recording."""
    centres = ((np.arange(count) + 0.5) * len(samples) / count).astype(np.intp)
    return sliding_window_view(np.pad(samples, size // 2), size)[centres]


def spectrogram_png(recording: Recording) -> bytes:
    columns = int(np.clip(recording.duration * _COLUMNS_A_SECOND, 1, _MOST_COLUMNS))
    emphasised = np.diff(recording.samples, prepend=recording.samples[:1])
    spectrum = scipy.fft.rfft(_frames(emphasised, _WINDOW, columns) * np.hanning(_WINDOW).astype(np.float32), 256)
    decibels = 20 * np.log10(np.abs(spectrum) + 1e-6)
    lightness = np.clip((decibels.max() - decibels) / _RANGE_DB, 0, 1) if np.ptp(decibels) else np.ones_like(decibels)
    file = io.BytesIO()
    Image.fromarray((255 * lightness.T[::-1]).astype(np.uint8)).save(file, "PNG", compress_level=1)
    return file.getvalue()


def pitch(recording: Recording) -> Floats:
    """Hertz every 10 ms, NaN where there is no voice: de Cheveigné and Kawahara's YIN."""
    longest = SAMPLE_RATE // _LOWEST_PITCH
    count = max(round(recording.duration / _PITCH_STEP), 1)
    frames = _frames(recording.samples, 2 * longest, count)
    hertz = np.concatenate([_yin(frames[first : first + _BLOCK], longest) for first in range(0, count, _BLOCK)])
    energy = np.einsum("ij,ij->i", frames, frames)
    return np.where(energy > energy.max() / 1000, hertz, np.nan)


def _yin(frames: Floats, longest: int) -> Floats:
    size = scipy.fft.next_fast_len(2 * longest, real=True)
    products = scipy.fft.rfft(frames, size) * scipy.fft.rfft(frames[:, :longest], size).conj()
    running = np.cumsum(frames**2, axis=1)
    energies = running[:, longest:] - running[:, :longest]
    difference = np.maximum(
        running[:, longest - 1 : longest] + energies - 2 * scipy.fft.irfft(products, size)[:, 1 : longest + 1], 0
    )
    periods = np.arange(1, longest + 1)
    dips = (difference * periods + 1e-12) / (np.cumsum(difference, axis=1) + 1e-12)
    dips[:, : SAMPLE_RATE // _HIGHEST_PITCH] = 1
    clear = (dips[:, :-1] < _CLEAR_DIP) & (dips[:, :-1] <= dips[:, 1:])
    best = np.where(clear.any(axis=1), clear.argmax(axis=1), dips.argmin(axis=1))
    return np.where(dips.min(axis=1) < _VOICED_DIP, SAMPLE_RATE / periods[best], np.nan)


def pitch_svg(recording: Recording) -> bytes:
    heights = _height(pitch(recording))
    # A line is broken at a leap, which is a slip of an octave, and a stretch under 40 ms is noise.
    breaks = np.flatnonzero(~(np.abs(np.diff(heights)) < 8)) + 1
    path = "".join(
        "M" + " ".join(f"{frame + 0.5},{heights[frame]:.1f}" for frame in run)
        for run in np.split(np.arange(len(heights)), breaks)
        if len(run) >= 4
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {len(heights)} 100" preserveAspectRatio="none">'
        f'<path d="{path}" fill="none" stroke="#1f5fbf" stroke-width="2.5" stroke-linecap="round" '
        'stroke-linejoin="round" vector-effect="non-scaling-stroke"/></svg>'
    ).encode()
