"""Learners made from the bundled native recordings: a mistake is another of the speaker's sounds, spliced in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import soxr

from aligner.arrays import Floats
from aligner.audio import decode
from aligner.recording import SAMPLE_RATE, Recording
from aligner.samples import Sample
from aligner.text import make_prompt

if TYPE_CHECKING:
    from aligner import Engine

_FADE = SAMPLE_RATE // 200


@dataclass(frozen=True, slots=True, eq=False)
class Clip:
    """`phones` holds each phone with its first sample and the one after its last."""

    text: str
    samples: Floats
    phones: list[tuple[str, int, int]]


def aligned_clip(engine: "Engine", sample: Sample) -> Clip:
    recording = decode(sample.audio.read_bytes())
    phones = [
        (phone.expected, round(phone.start * SAMPLE_RATE), round(phone.end * SAMPLE_RATE))
        for phone in engine.align(recording, make_prompt(sample.language, phones=sample.phones)).phones
        if phone.start is not None and phone.end is not None
    ]
    return Clip(sample.text, recording.samples, phones)


def spare_sounds(clips: Sequence[Clip]) -> dict[str, Floats]:
    """The strongest token of each phone."""
    tokens = [(phone, clip.samples[start:end]) for clip in clips for phone, start, end in clip.phones]
    return dict(sorted(tokens, key=lambda token: float(token[1] @ token[1])))


def misread(clip: Clip, swaps: Mapping[str, Floats], pace: float) -> Recording:
    """A `pace` above one makes the voice quicker and higher, like a younger speaker's."""
    pieces, reached = [], 0
    for phone, start, end in clip.phones:
        if phone in swaps:
            pieces += [clip.samples[reached:start], swaps[phone]]
            reached = end
    joined = np.concatenate([_faded(piece) for piece in (*pieces, clip.samples[reached:])])
    return Recording(soxr.resample(joined, SAMPLE_RATE * pace, SAMPLE_RATE))


def _faded(piece: Floats) -> Floats:
    places = np.arange(len(piece), dtype=np.float32)
    return np.asarray(piece * np.minimum(np.minimum(places, places[::-1]) / _FADE, 1), np.float32)
