"""The boundary network: one small convolutional trunk on the spectrogram, and two heads.

One head scores every state of every phone in each frame, as a second stream beside the Gaussian mixtures. The other
is told which two phones meet, and scores each instant near a boundary as the place where a phonetician would put it.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from aligner.arrays import Floats, Ints
from aligner.errors import InputError
from aligner.features import loud_frames
from aligner.hmm import ModelSet
from aligner.phonetics import SILENCE, nearest
from aligner.verdicts.network import open_session

FORMAT_VERSION = 1
FRAMES_FILE, EDGES_FILE = "frames.onnx", "edges.onnx"
# The frames that the trunk sees on each side of one.
CONTEXT = 17
# A boundary may move this many frames either way, and is scored at `STEPS` instants in each.
REACH = 8
STEPS = 2

# Digital silence then looks like a quiet room.
_FLOOR = np.float32(1e-7)
# Rows a call: the work stays in the cache, and memory does not grow with the recording.
_BLOCK = 1024
_EDGE_BLOCK = 128


def network_input(power: Floats) -> Floats:
    """Log power less the speech's mean in each band, which removes the microphone's colour."""
    log_power = np.log(power + _FLOOR)
    log_power -= log_power[loud_frames(power)].mean(axis=0)
    return np.asarray(log_power * np.float32(0.3))


@dataclass(frozen=True, eq=False)
class Outputs:
    """The network's phones, in order, and how many states it scores for each."""

    state_counts: Mapping[str, int]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {phone: number for number, phone in enumerate(self.state_counts)}

    def number(self, phone: str) -> int:
        known = phone if phone in self._numbers else nearest(phone, (p for p in self._numbers if p != SILENCE))
        return self._numbers[known]

    def phones(self, models: ModelSet) -> Ints:
        """The network's phone for each unit."""
        return np.array([self.number(phone) for _, phone in models.names], np.int32)

    def columns(self, models: ModelSet) -> Ints:
        """The output that scores each density: the state of the same phone that lies as far through it."""
        counts = list(self.state_counts.values())
        first = np.cumsum([0, *counts])
        owners = [(self.number(phone), through) for member in models.members for phone, through in member.owners]
        return np.array([first[number] + int(through * counts[number]) for number, through in owners], np.int32)


class BoundaryNetwork:
    """Thread-safe."""

    def __init__(self, folder: Path) -> None:
        self._frames, self._edges = open_session(folder / FRAMES_FILE), open_session(folder / EDGES_FILE)
        about = self._frames.get_modelmeta().custom_metadata_map
        if int(about["format_version"]) > FORMAT_VERSION:
            raise InputError("newer_format", f"{folder} was made by a later Saywell. Upgrade to read it.")
        self.outputs = Outputs(json.loads(about["state_counts"]))

    def frames(self, power: Floats) -> tuple[Floats, Floats]:
        """For each frame: every state's log likelihood, up to a constant, and what the second head needs of it."""
        inputs = network_input(power)
        padded = np.concatenate([inputs[:1].repeat(CONTEXT, axis=0), inputs, inputs[-1:].repeat(CONTEXT, axis=0)])
        if len(power) <= _BLOCK:
            states, summaries = self._frames.run(None, {"spectrogram": padded})
            return states, summaries
        states, summaries = (np.empty((len(power), out.shape[1]), np.float32) for out in self._frames.get_outputs())
        for first in range(0, len(power), _BLOCK):
            rows, block = slice(first, first + _BLOCK), padded[first : first + _BLOCK + 2 * CONTEXT]
            states[rows], summaries[rows] = self._frames.run(None, {"spectrogram": block})
        return states, summaries

    def edges(self, summaries: Floats, frames: Ints, phones: Ints) -> Floats:
        """Log scores of the instants near each of `frames`, where `phones[i]` ends and `phones[i + 1]` begins."""
        near = np.clip(frames[:, None] + np.arange(-REACH, REACH), 0, len(summaries) - 1)
        pairs = np.column_stack([phones[:-1], phones[1:]])
        blocks = (slice(first, first + _EDGE_BLOCK) for first in range(0, len(frames), _EDGE_BLOCK))
        inputs = ({"summaries": summaries[near[rows]], "pairs": pairs[rows]} for rows in blocks)
        return np.concatenate([self._edges.run(None, block)[0] for block in inputs])
