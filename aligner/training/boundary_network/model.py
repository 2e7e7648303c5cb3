"""The boundary network in PyTorch, and its export to ONNX."""

import json
import tempfile
from pathlib import Path

import onnx
import onnxruntime
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from torch.nn import functional

from aligner.boundaries.network import CONTEXT, EDGES_FILE, FORMAT_VERSION, FRAMES_FILE, REACH, STEPS, Outputs
from aligner.features import MEL_BANDS
from aligner.phonetics import BACKNESSES, HEIGHTS, MANNERS, PLACES, SILENCE, articulations
from aligner.training.gmm import Recipe

WIDTH = 128
_SUMMARY = 64
_DILATIONS = (1, 2, 4, 6, 3)
_MARKS = ("rounded", "nasalised", "rhotic", "aspirated", "lax", "long", "fronting", "backing")
_TRAITS = (SILENCE, "voiced", "sonorant", *MANNERS, *_MARKS, *PLACES, *BACKNESSES, *HEIGHTS)
# These many traits make a phone's broad class; the others are detail.
_BROAD = 3 + len(MANNERS)


def all_outputs() -> Outputs:
    """Silence has one state, since the order of the mixtures' three means nothing."""
    return Outputs({SILENCE: 1} | {phone: Recipe().states(phone) for phone in articulations()})


def _traits(phone: str, affricate_as: str = "affricate") -> list[float]:
    words = {SILENCE}
    if phone != SILENCE:
        sound = articulations()[phone]
        words = {affricate_as if sound.manner == "affricate" else sound.manner, *sound.marks}
        words |= {BACKNESSES[sound.place], HEIGHTS[sound.height], "voiced"} if sound.is_vowel else {PLACES[sound.place]}
        words |= {"sonorant"} if sound.manner in ("vowel", "approximant", "lateral", "trill") else set()
    return [float(trait in words) for trait in _TRAITS]


def _taps(values: Tensor, dilation: int) -> Tensor:
    """Each row beside those `dilation` before and after it: a convolution is then one matrix product."""
    return torch.cat([values[: -2 * dilation], values[dilation:-dilation], values[2 * dilation :]], dim=1)


class Frames(nn.Module):
    """The trunk and the state head. Like phones share weights, so a rare one learns from its neighbours."""

    traits: Tensor

    def __init__(self, outputs: Outputs) -> None:
        super().__init__()
        self.first = nn.Linear(3 * MEL_BANDS, WIDTH)
        self.blocks = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in _DILATIONS)
        self.summary = nn.Linear(WIDTH, _SUMMARY)
        traits = [
            torch.outer(torch.eye(4)[round(3 * state / max(count - 1, 1))] + 0.5, torch.tensor(_traits(phone))).ravel()
            for phone, count in outputs.state_counts.items()
            for state in range(count)
        ]
        self.register_buffer("traits", torch.stack(traits) / 3, persistent=False)
        self.shared = nn.Parameter(torch.zeros(len(traits[0]), WIDTH + 1))
        self.own = nn.Parameter(torch.zeros(len(traits), WIDTH + 1))

    def forward(self, spectrogram: Tensor) -> tuple[Tensor, Tensor]:
        """The input has `CONTEXT` more rows at each end than the outputs."""
        hidden = self.first(_taps(spectrogram, 1)).relu()
        for block, dilation in zip(self.blocks, _DILATIONS, strict=True):
            hidden = hidden[dilation:-dilation] + block(_taps(hidden, dilation)).relu()
        if self.training:
            hidden = hidden * (torch.rand(WIDTH) > 0.05).to(hidden.dtype) / 0.95
        head = self.traits @ self.shared + self.own
        return functional.linear(hidden, head[:, :-1], head[:, -1]), self.summary(hidden)


class Edges(nn.Module):
    """The boundary head. It knows phones only by how they are articulated, so it carries over to other languages."""

    ending: Tensor
    beginning: Tensor

    def __init__(self, outputs: Outputs) -> None:
        super().__init__()
        # An affricate begins as a stop and ends as a fricative.
        for name, manner in (("ending", "fricative"), ("beginning", "stop")):
            traits = torch.tensor([_traits(phone, manner) for phone in outputs.state_counts])
            self.register_buffer(name, traits, persistent=False)
        self.pair = nn.Sequential(nn.Linear(2 * len(_TRAITS), WIDTH), nn.ReLU(), nn.Linear(WIDTH, 2 * _SUMMARY))
        self.instants = nn.Sequential(nn.Linear(_SUMMARY, _SUMMARY), nn.ReLU(), nn.Linear(_SUMMARY, STEPS))

    def forward(self, summaries: Tensor, pairs: Tensor) -> Tensor:
        traits = torch.stack([self.ending[pairs[:, 0]], self.beginning[pairs[:, 1]]], dim=1)
        if self.training:
            # Few pairs of phones have boundaries placed by hand, so the broad classes must often do alone.
            traits[:, :, _BROAD:] *= torch.rand(len(pairs), 2, 1) > 0.3
        gain, shift = self.pair(traits.flatten(1))[:, None].chunk(2, dim=2)
        scores: Tensor = self.instants((summaries * (1 + gain) + shift).relu())
        return scores.flatten(1)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.outputs = all_outputs()
        self.frames, self.edges = Frames(self.outputs), Edges(self.outputs)

    def export(self, folder: Path) -> None:
        """The trunk's weights become 8-bit integers, which makes it about three times as fast."""
        self.eval()
        folder.mkdir(parents=True, exist_ok=True)
        summaries, pairs = torch.zeros(3, 2 * REACH, _SUMMARY), torch.zeros(3, 2, dtype=torch.int32)
        _export(self.edges, {"summaries": summaries, "pairs": pairs}, ["instants"], folder / EDGES_FILE)
        with tempfile.TemporaryDirectory() as scratch:
            exact = Path(scratch) / FRAMES_FILE
            _export(self.frames, {"spectrogram": torch.zeros(3 * CONTEXT, MEL_BANDS)}, ["states", "summaries"], exact)
            # Seven bits of range keep the sums from saturating on processors without VNNI.
            quantize_dynamic(
                exact, folder / FRAMES_FILE, per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
            )
        model = onnx.load(folder / FRAMES_FILE)
        about = {"format_version": str(FORMAT_VERSION), "state_counts": json.dumps(self.outputs.state_counts)}
        onnx.helper.set_model_props(model, about)
        onnx.save(model, folder / FRAMES_FILE)


def _export(module: nn.Module, inputs: dict[str, Tensor], outputs: list[str], path: Path) -> None:
    axes = {name: {0: f"{name}_rows"} for name in (*inputs, *outputs)}
    arguments = tuple(inputs.values())
    torch.onnx.export(
        module, arguments, path, input_names=list(inputs), output_names=outputs, dynamic_axes=axes, dynamo=False
    )
    # Folding the constants leaves the state head as one matrix, which can be quantised like the others.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
