"""How evenly a prompt was read."""

import numpy as np

from aligner.arrays import Doubles
from aligner.features import seconds
from aligner.verdicts.edits import EXTRA_SPEECH, PAUSE, Reading
from aligner.verdicts.sounds import STRIDE

# An unhurried native's time for each phone, and the lengthening at the end of any utterance.
_PHONE_SECONDS, _FINAL_SECONDS = 0.085, 0.25
_SHORTEST_PAUSE = 0.15
# Natives draw breath about once in this many phones.
_PHONES_A_BREATH, _BREATH_SECONDS = 35, 0.6


def hesitations(reading: Reading) -> Doubles:
    """Slowness, time in pauses, their number, and time in extra speech: each zero for a fluent reader."""
    frame, lengths = seconds(STRIDE), reading.lengths
    said, first, last = max(int(np.count_nonzero(lengths)), 1), reading.starts[0], reading.ends[-1]
    due, breaths = said * _PHONE_SECONDS + _FINAL_SECONDS, said // _PHONES_A_BREATH
    gaps = (frame * (s.end - s.start) for s in reading.stretches if s.kind == PAUSE and first <= s.start < last)
    pauses = [gap for gap in gaps if gap >= _SHORTEST_PAUSE]
    extra = frame * sum(s.end - s.start for s in reading.stretches if s.kind == EXTRA_SPEECH and s.start < last)
    return np.array([
        np.log(max(frame * lengths.sum() / due, 1)),
        np.log1p(max(sum(pauses) - breaths * _BREATH_SECONDS, 0) / due),
        np.log1p(max(len(pauses) - breaths, 0) / due),
        np.log1p(extra / due),
    ])  # fmt: skip
