"""What a recording's faults are, so that they are reported as its own and not as the learner's."""

from dataclasses import dataclass

import numpy as np

from aligner.arrays import Floats
from aligner.features import band_edges, energy, loud_frames
from aligner.results import Notice
from aligner.verdicts.network import Hearing
from aligner.verdicts.sounds import STRIDE

_CLIPPED_SHARE = 0.003
_NOISY_DECIBELS = 13.0
# Telephone audio has nothing above 4 kHz but what a codec or a resampler leaks.
_NARROW_DECIBELS = -52.0
_HIGH_BANDS = band_edges()[:-2] > 4400
# Speech that is within this share of its mean power at the very first frame began before the recording did.
_CUT_POWER = 0.05
_SHORTEST_SPEECH = 4
_NOTICES = (
    Notice("clipping", "The recording is too loud and distorts. Lower the microphone's level."),
    Notice("cut_off_start", "The recording starts in mid-speech. Wait a moment before speaking."),
    Notice("cut_off_end", "The recording ends in mid-speech. Wait a moment before stopping it."),
    Notice("noise", "There is heavy background noise, or a bang. Record somewhere quieter, or move closer."),
    Notice("narrow_band", "The recording has no high frequencies, so /s/, /f/ and their like are not told apart."),
)


@dataclass(frozen=True, slots=True)
class Conditions:
    has_speech: bool
    clipped: bool
    cut_start: bool
    cut_end: bool
    has_bursts: bool
    # Both in decibels against the speech's mean power: the background, and the loudest moments above 4.4 kHz.
    background: float
    treble: float

    @property
    def noisy(self) -> bool:
        return self.background > -_NOISY_DECIBELS

    @property
    def narrow_band(self) -> bool:
        return self.treble < _NARROW_DECIBELS

    def notices(self) -> list[Notice]:
        found = (self.clipped, self.cut_start, self.cut_end, self.noisy or self.has_bursts, self.narrow_band)
        return [notice for notice, applies in zip(_NOTICES, found, strict=True) if applies]


def conditions(power: Floats, hearing: Hearing, clipped_share: float = 0.0, has_bursts: bool = False) -> Conditions:
    speech = hearing.log_posteriors[:, 0] < np.log(0.5)
    loudness, last = energy(power), hearing.offset + STRIDE * len(speech)
    heard = loudness[hearing.offset : last : STRIDE]
    # The closures of stops show the background too, where there is no pause to measure it in.
    background = np.median(heard[~speech]) if (~speech).sum() >= 10 else heard.min()
    treble = power[loud_frames(power)][:, _HIGH_BANDS].sum(axis=1).max()
    return Conditions(
        has_speech=bool((hearing.log_posteriors[:, 0] < np.log(0.1)).sum() >= _SHORTEST_SPEECH),
        clipped=clipped_share > _CLIPPED_SHARE,
        cut_start=bool(hearing.offset == 0 and speech[0] and loudness[0] > _CUT_POWER),
        cut_end=bool(len(power) - last < STRIDE and speech[-1] and loudness[-1] > _CUT_POWER),
        has_bursts=has_bursts,
        background=float(10 * np.log10(background + 1e-6)),
        treble=float(10 * np.log10(treble + 1e-7)),
    )
