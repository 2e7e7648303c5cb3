"""Writes the trained networks as ONNX files for the engine."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from torch.nn import functional

from aligner.training.network.acoustic import new_encoder
from aligner.training.network.encoder import Encoder
from aligner.training.network.examples import Example
from aligner.verdicts.sounds import HIDDEN_SIZE, STRIDE, network_input, network_language

_SAMPLED_UTTERANCES = 250


class _Served(nn.Module):
    """Log posteriors with half of each sound's log prior taken off, and the hidden layers' main components."""

    half_priors: Tensor

    def __init__(self, encoder: Encoder, priors: Tensor, hidden: Tensor) -> None:
        super().__init__()
        self.encoder, self.summary = encoder, nn.Linear(hidden.shape[1], HIDDEN_SIZE)
        self.register_buffer("half_priors", priors / 2)
        variances, axes = torch.linalg.eigh(hidden.T.cov())
        self.summary.weight.data = (axes[:, -HIDDEN_SIZE:] / variances[-HIDDEN_SIZE:].sqrt()).T.flip(0).contiguous()
        self.summary.bias.data = -self.summary.weight.data @ hidden.mean(dim=0)

    def forward(self, log_mel: Tensor, language: Tensor) -> tuple[Tensor, Tensor]:
        logits, hidden = self.encoder(log_mel, language)
        return functional.log_softmax(logits + self.half_priors[language][:, None], dim=2), self.summary(hidden)


def export_encoder(checkpoint: Path, marked: Sequence[Example], path: Path) -> None:
    """The components are those of `marked` speech, the only kind for which the heads use them."""
    saved, encoder = torch.load(checkpoint), new_encoder()
    encoder.load_state_dict({name: (late + saved["early"][name]) / 2 for name, late in saved["average"].items()})
    # The engine's windows are 10 s at most.
    encoder.positions = encoder.positions[:512].clone()
    hidden = []
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        for example in marked[:: len(marked) // _SAMPLED_UTTERANCES + 1]:
            frames = min(len(example.sounds), 1000) // STRIDE * STRIDE
            log_mel = torch.from_numpy(network_input(example.utterance.power[None, :frames]))
            language = torch.tensor([network_language(example.utterance.prompt.language)])
            hidden.append(encoder(log_mel, language)[1][0, np.flatnonzero(example.sounds[:frames:STRIDE])].float())
    with tempfile.TemporaryDirectory() as folder:
        unquantised = Path(folder) / "encoder.onnx"
        inputs = {"log_mel": log_mel, "language": language}
        write_onnx(
            _Served(encoder, saved["priors"], torch.cat(hidden)), inputs, ["log_posteriors", "hidden"], unquantised
        )
        # Seven bits of range keep the sums from saturating on processors without VNNI.
        quantize_dynamic(
            unquantised, path, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )


def write_onnx(module: nn.Module, inputs: dict[str, Tensor], outputs: list[str], path: Path) -> None:
    """The second axis of each input that has one may have any length."""
    torch.onnx.export(
        module.eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_axes={name: {1: "length"} for name, value in inputs.items() if value.dim() > 1},
        opset_version=18,
        dynamo=False,
    )
