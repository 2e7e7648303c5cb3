"""Fine-tuning of the encoder. Each step aligns its batch afresh with the network's own scores."""

import copy
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from aligner.arrays import Floats
from aligner.phonetics import SILENCE, articulations
from aligner.prompt import Pronunciation
from aligner.search import NO_UNIT, FrameScores, Lattice, best_path, expand
from aligner.training.network.batches import Item, batches, sampling_odds
from aligner.training.network.encoder import Encoder, pretrained
from aligner.training.network.examples import SOUND_MARK, Example
from aligner.transcript_lattice import Choices, transcript_lattice
from aligner.verdicts.candidates import NOTHING
from aligner.verdicts.native_rules import allowances_in_place
from aligner.verdicts.sounds import STRIDE, network_input, network_language, network_languages, sound_set

BASE_MODEL = "openai/whisper-base"
_REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"
_DEPTH = 6
_PEAK_RATE = 2.5e-4
# Until this share of the run has passed, the HMMs' first guess is the target.
_REALIGN_FROM = 0.06
# What a frame gains for agreeing with the first guess. Without it, boundaries drift as the network follows itself.
_ANCHOR = 1.0
_NATIVE_DELETION_COST = 3.0
_LANGUAGE_DROPOUT = 0.15
# By its end the network knows the few German voices too well. What ships lies halfway back to this share of the run.
_EARLY = 0.21


def new_encoder() -> Encoder:
    return pretrained(BASE_MODEL, _REVISION, _DEPTH, len(sound_set("").sounds), len(network_languages()))


def log_priors(examples: Sequence[Example]) -> Floats:
    """How common each sound is in each of the network's languages; the first row, "unknown", stands for them all."""
    counts = np.zeros((len(network_languages()), len(sound_set("").sounds)))
    for example, odds in zip(examples, sampling_odds(examples), strict=True):
        rows = list({0, network_language(example.utterance.prompt.language)})
        counts[rows] += odds * np.bincount(example.sounds, minlength=counts.shape[1])
    counts[:, 0] = counts[:, 1:].sum(axis=1) / 8
    return np.asarray(np.log(counts / counts.sum(axis=1, keepdims=True) + 1e-4), np.float32)


@cache
def _lattice(example: Example) -> tuple[Lattice, Floats]:
    """What the transcript allows, and how far to trust the frames of each edge."""
    prompt, unit_of = example.utterance.prompt, sound_set(example.utterance.prompt.language).unit_of

    def choices(index: int, phones: Pronunciation) -> list[Choices]:
        allowed = allowances_in_place(prompt, index, phones)
        dropped = [[(NO_UNIT, -_NATIVE_DELETION_COST)] * (NOTHING in allowance.instead) for allowance in allowed]
        return [[(unit_of[phone], 0.0), *extra] for phone, extra in zip(phones, dropped, strict=True)]

    transcript = transcript_lattice(prompt, choices, [(unit_of[SILENCE], -1.0)], pause_in_word_cost=12.0)
    trust = np.ones(len(transcript.slots) + 1, np.float32)
    if example.marks:
        trust[:-1] = np.array(example.marks.phones) >= SOUND_MARK
    return transcript.lattice, trust[transcript.lattice.label]


def targets(item: Item, scores: Floats, anchor: float) -> tuple[NDArray[np.int8], Floats]:
    """Each of the network's frames gets a sound and a weight. Long sounds and silence weigh less a frame."""
    guess, swapped = item.sounds[::STRIDE], item.swapped[::STRIDE]
    if item.example is None:
        return guess, np.full(len(guess), 0.3, np.float32)
    table = np.zeros((len(guess), scores.shape[1] + 3), np.float32)
    table[:, :-3] = np.where(swapped[:, None] < 0, np.maximum(scores, -8), -8)
    table[np.arange(len(guess)), guess] += np.where(swapped < 0, anchor, 20)
    lattice, trust = _lattice(item.example)
    units = sound_set(item.example.utterance.prompt.language).units
    path = best_path(expand(lattice, units), FrameScores.of_table(table), 200.0)
    lengths = path.ends - path.starts
    weights = np.repeat(trust[path.edges] * np.sqrt(4 / np.clip(lengths, 2, 16)), lengths)
    weights[path.densities == 0] = 0.4
    if item.example.source == "other":
        # Rule-made pronunciations, aligned by one pooled HMM, are the least sure labels.
        weights *= 0.6
    return np.where(swapped < 0, path.densities, swapped).astype(np.int8), weights.astype(np.float32)


def fine_tune(
    examples: Sequence[Example], minutes: float, checkpoint: Path, report: Callable[[float, float], None]
) -> None:
    """Train for a given processor time, going on from `checkpoint` if it exists. `report` gets progress and loss."""
    encoder, priors = new_encoder(), torch.from_numpy(log_priors(examples))
    # The first layers know more kinds of audio than our few hours could teach them.
    for frozen in (encoder.conv1, encoder.conv2, encoder.blocks[0]):
        frozen.requires_grad_(False)
    fresh = [*encoder.sounds.parameters(), *encoder.language.parameters(), *encoder.norm.parameters()]
    scales = [4.0, *np.linspace(0.4, 1, _DEPTH - 1).tolist()]
    groups = [{"params": fresh}, *({"params": list(block.parameters())} for block in encoder.blocks[1:])]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
    average, early, progress, step = copy.deepcopy(encoder), copy.deepcopy(encoder), 0.0, 0
    parts: dict[str, Encoder | torch.optim.Optimizer] = {
        "encoder": encoder,
        "average": average,
        "early": early,
        "optimiser": optimiser,
    }
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        progress, step = saved["progress"], saved["step"]
    if progress >= 1:
        return
    random, losses = np.random.default_rng(step), []
    is_vowel = np.array([sound != SILENCE and articulations()[sound].is_vowel for sound in sound_set("").sounds])
    clock = time.process_time()
    for batch in batches(examples, is_vowel, random):
        step += 1
        for group, scale in zip(optimiser.param_groups, scales, strict=True):
            group["lr"] = _PEAK_RATE * scale * min(step / 100, 1, (1.02 - progress) / 0.75)
        loss = _loss(encoder, priors, batch, _ANCHOR if progress > _REALIGN_FROM else 20.0, random)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(encoder.parameters(), 1.0)
        optimiser.step()
        losses.append(loss.item())
        if step % 10 == 0:
            for mean, weight in zip(average.parameters(), encoder.parameters(), strict=True):
                mean.data.lerp_(weight.data, max(0.03, 50 / (step + 40)))
        if progress <= _EARLY and step % 200 == 0:
            early.load_state_dict(average.state_dict())
        progress, clock = progress + (time.process_time() - clock) / (60 * minutes), time.process_time()
        if step % 200 == 0 or progress >= 1:
            state = {name: part.state_dict() for name, part in parts.items()}
            torch.save({**state, "priors": priors, "progress": progress, "step": step}, checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
            report(progress, float(np.mean(losses[-200:])))
        if progress >= 1:
            return


def _loss(
    encoder: Encoder, priors: torch.Tensor, batch: Sequence[Item], anchor: float, random: np.random.Generator
) -> torch.Tensor:
    """The priors are added outside the network, which so learns how well a sound fits, not how common it is."""
    spoken = [network_language(item.example.utterance.prompt.language) if item.example else 1 for item in batch]
    languages = torch.tensor(spoken)
    told = languages * torch.from_numpy(random.random(len(batch)) > _LANGUAGE_DROPOUT)
    with torch.autocast("cpu", torch.bfloat16):
        logits, _ = encoder(torch.from_numpy(np.stack([network_input(item.power) for item in batch])), told)
    scores = functional.log_softmax(logits.detach().float() + priors[languages, None] / 2, dim=2).numpy()
    sounds, weights = zip(*(targets(item, rows, anchor) for item, rows in zip(batch, scores, strict=True)), strict=True)
    losses = functional.cross_entropy(
        (logits.float() + priors[languages, None]).flatten(0, 1),
        torch.from_numpy(np.concatenate(sounds)).long(),
        reduction="none",
    )
    return (losses * torch.from_numpy(np.concatenate(weights))).mean()
