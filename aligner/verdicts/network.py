"""Runs step 1's acoustic model, and so is the source of its frame scores."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnxruntime

from aligner.arrays import Floats
from aligner.features import energy, frame_count, seconds
from aligner.verdicts.sounds import STRIDE, network_input, network_language

# The network learnt from utterances no longer than this, and its attention costs the square of the length.
_WINDOW = frame_count(10) // STRIDE
_CONTEXT = frame_count(0.6) // STRIDE
_KEPT_SILENCE = frame_count(0.25)


def open_session(path: Path, *, keep_memory: bool = True) -> onnxruntime.InferenceSession:
    """On the caller's thread alone: requests run side by side already.

    A network whose input grows with the recording must not `keep_memory`, or it would hold its peak for good.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Memory planned for one length is of no use for the next, and would be kept.
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = keep_memory
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


@dataclass(frozen=True, slots=True, eq=False)
class Hearing:
    """For each 20 ms from mel frame `offset` on: each sound's log posterior, and a summary of the hidden layers."""

    offset: int
    log_posteriors: Floats
    hidden: Floats

    def seconds(self, frame: int) -> float:
        return seconds(self.offset + STRIDE * frame)


class Network:
    def __init__(self, path: Path) -> None:
        self._session = open_session(path)

    def hear(self, power: Floats, language: str) -> Hearing:
        """`power` must hold at least `STRIDE` frames."""
        loudness = energy(power)
        offset, end = _sounding(loudness)
        frames = (end - offset) // STRIDE
        told, parts = np.array([network_language(language)]), []
        for first, last in pairwise(_cuts(loudness[offset::STRIDE][:frames])):
            low, high = max(first - _CONTEXT, 0), min(last + _CONTEXT, frames)
            window = network_input(power[None, offset + STRIDE * low : offset + STRIDE * high])
            outputs = self._session.run(None, {"log_mel": window, "language": told})
            parts.append([output[0, first - low : last - low] for output in outputs])
        log_posteriors, hidden = (np.concatenate(output) for output in zip(*parts, strict=True))
        return Hearing(offset, log_posteriors, hidden)


def _sounding(loudness: Floats) -> tuple[int, int]:
    """The frames between the quiet at either end, which would cost time and could only sway the network."""
    steady = np.minimum(loudness[1:], loudness[:-1])
    audible = steady[steady > 1e-9]
    floor = np.partition(audible, len(audible) // 10)[len(audible) // 10] if len(audible) else 0.0
    # Clear of the noise, yet never so high that soft speech would go; the speech's mean is 1.
    above = np.flatnonzero(steady >= min(max(4 * floor, 3e-4), 1e-2))
    if not len(above):
        return 0, len(loudness)
    return max(int(above[0]) - _KEPT_SILENCE, 0), min(int(above[-1]) + 2 + _KEPT_SILENCE, len(loudness))


def _cuts(loudness: Floats) -> list[int]:
    """Where windows meet: at the quietest moment of each one's second half."""
    cuts = [0]
    while len(loudness) - cuts[-1] > _WINDOW - _CONTEXT * bool(cuts[-1]):
        low, high = cuts[-1] + _WINDOW // 2, cuts[-1] + _WINDOW - 2 * _CONTEXT
        cuts.append(low + 2 + int(np.convolve(loudness[low:high], np.ones(5), "valid").argmin()))
    return [*cuts, len(loudness)]
