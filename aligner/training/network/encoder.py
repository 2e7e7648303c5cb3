"""Step 1's acoustic model: Whisper's encoder, fine-tuned to score the shared sounds every 20 ms."""

import re

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

_HEAD_SIZE = 64
_POSITIONS = 1500
_RENAMED = {
    r"^layers\.(\d+)\.self_attn_layer_norm": r"blocks.\1.attention_norm",
    r"^layers\.(\d+)\.final_layer_norm": r"blocks.\1.feed_norm",
    r"^layers\.(\d+)\.self_attn\.out_proj": r"blocks.\1.mix",
    r"^layers\.(\d+)\.self_attn\.qkv_proj": r"blocks.\1.qkv",
    r"^layers\.(\d+)\.fc1": r"blocks.\1.widen",
    r"^layers\.(\d+)\.fc2": r"blocks.\1.narrow",
    r"^embed_positions\.weight": "positions",
}


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention_norm, self.feed_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.widen, self.narrow = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        batch, frames, width = hidden.shape
        heads = self.qkv(self.attention_norm(hidden)).reshape(batch, frames, 3, -1, _HEAD_SIZE).permute(2, 0, 3, 1, 4)
        queries, keys, values = heads.unbind(0)
        # Written out, since PyTorch's fused attention is three times slower in bfloat16 on a CPU.
        attended = (queries * _HEAD_SIZE**-0.5 @ keys.transpose(2, 3)).softmax(dim=3) @ values
        hidden = hidden + self.mix(attended.transpose(1, 2).reshape(batch, frames, width))
        fed: Tensor = hidden + self.narrow(functional.gelu(self.widen(self.feed_norm(hidden))))
        return fed


class Encoder(nn.Module):
    """It is told the language, so it gains nothing by guessing it from the microphone. Language 0 is "unknown"."""

    positions: Tensor

    def __init__(self, width: int, depth: int, sounds: int, languages: int) -> None:
        super().__init__()
        # Whisper's two convolutions, as matrix products: those are what bfloat16 and int8 make fast.
        self.conv1, self.conv2 = nn.Linear(3 * 80, width), nn.Linear(3 * width, width)
        self.register_buffer("positions", torch.zeros(_POSITIONS, width))
        self.blocks = nn.ModuleList(Block(width) for _ in range(depth))
        self.language = nn.Embedding(languages, width)
        nn.init.zeros_(self.language.weight)
        self.norm, self.sounds = nn.LayerNorm(width), nn.Linear(width, sounds)

    def forward(self, log_mel: Tensor, language: Tensor) -> tuple[Tensor, Tensor]:
        """From (batch, 2 × frames, bands): each sound's logit, and the middle and last hidden layers side by side."""
        hidden = functional.gelu(self.conv1(_neighbourhoods(log_mel, 1)))
        hidden = functional.gelu(self.conv2(_neighbourhoods(hidden, 2)))
        hidden = hidden + self.positions[: hidden.shape[1]].to(hidden.dtype)
        for index, block in enumerate(self.blocks):
            if index == len(self.blocks) - 2:
                middle = functional.layer_norm(hidden, self.norm.normalized_shape)
                hidden = hidden + self.language(language)[:, None].to(hidden.dtype)
            hidden = block(hidden)
        hidden = self.norm(hidden)
        return self.sounds(hidden), torch.cat([middle, hidden], dim=2)


def _neighbourhoods(frames: Tensor, stride: int) -> Tensor:
    padded = functional.pad(frames, (0, 0, 1, 1))
    return torch.cat([padded[:, :-2:stride], padded[:, 1:-1:stride], padded[:, 2::stride]], dim=2)


def pretrained(name: str, revision: str, depth: int, sounds: int, languages: int) -> Encoder:
    """An encoder that starts from the first `depth` layers of a Whisper model on the hub."""
    stored = load_file(hf_hub_download(name, "model.safetensors", revision=revision))
    weights = {key.removeprefix("model.encoder."): value for key, value in stored.items() if ".encoder." in key}
    for convolution in ("conv1.weight", "conv2.weight"):
        weights[convolution] = weights[convolution].transpose(1, 2).flatten(1)
    for layer in range(depth):
        prefix = f"layers.{layer}.self_attn"
        weights[f"{prefix}.k_proj.bias"] = torch.zeros_like(weights[f"{prefix}.q_proj.bias"])
        for kind in ("weight", "bias"):
            weights[f"{prefix}.qkv_proj.{kind}"] = torch.cat([weights[f"{prefix}.{p}_proj.{kind}"] for p in "qkv"])
    for pattern, replacement in _RENAMED.items():
        weights = {re.sub(pattern, replacement, key): value for key, value in weights.items()}
    encoder = Encoder(weights["positions"].shape[1], depth, sounds, languages)
    encoder.load_state_dict(weights, strict=False)
    return encoder
