"""The small recurrent networks that turn cues into a probability of error and a graded score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from aligner.arrays import Doubles
from aligner.training.network.export import write_onnx
from aligner.training.network.lessons import Lesson
from aligner.verdicts.decisions import MARKED_LANGUAGE
from aligner.verdicts.sounds import HIDDEN_SIZE, sound_set

_BATCH_PHONES = 900
# The experts' marks are in one language, and the heads must judge the others without its hidden layers.
_BLIND_SHARE = 0.25
# What a native's faultless sentence is taken to deserve, since no expert marked one.
_NATIVE_OVERALL = 0.97


@dataclass(frozen=True, slots=True)
class HeadRecipe:
    width: int = 96
    epochs: int = 10
    rate: float = 3e-3
    decay: float = 0.1
    dropout: float = 0.15
    hidden_dropout: float = 0.3
    # The weight of planted errors beside the experts' marks, in the graded score.
    planted_weight: float = 0.15


class Head(nn.Module):
    def __init__(self, measures: int, recipe: HeadRecipe) -> None:
        super().__init__()
        width, self.sound_count = recipe.width, len(sound_set("").sounds)
        self.measures, self.hidden = nn.Linear(measures, width), nn.Linear(HIDDEN_SIZE, width, bias=False)
        self.sounds = nn.Embedding(4 * self.sound_count, width)
        nn.init.normal_(self.sounds.weight, std=0.05)
        self.local, self.drop = nn.Linear(width, width), nn.Dropout(recipe.dropout)
        self.familiar_gain, self.familiar_shift = (nn.Parameter(torch.zeros(measures)) for _ in range(2))
        self.drop_hidden = nn.Dropout(recipe.hidden_dropout)
        self.context = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.joint, self.phone = nn.Linear(3 * width, width), nn.Linear(width, 3)
        self.sentence = nn.Sequential(nn.Linear(2 * width + HIDDEN_SIZE, width), nn.GELU(), nn.Linear(width, 1))

    def forward(
        self, measures: Tensor, hidden: Tensor, sounds: Tensor, familiar: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """Logits: each phone's being wrong, its being unsaid if it is wrong, its mark, and the sentence's mark.

        The encoder is surer of speech that it was trained on. `familiar` marks that, so that it misleads less.
        """
        if familiar is not None:
            measures = measures + familiar[:, None, None] * (measures * self.familiar_gain + self.familiar_shift)
        hidden = self.drop_hidden(hidden)
        named = self.sounds(sounds + torch.arange(4) * self.sound_count).sum(dim=2)
        mixed = self.drop(functional.gelu(self.measures(measures) + self.hidden(hidden) / 2 + named))
        local = mixed + functional.gelu(self.local(mixed))
        context, whole = self.context(local)[0], local.mean(dim=1, keepdim=True)
        joint = functional.gelu(self.joint(self.drop(torch.cat([local, context, whole.expand_as(local)], dim=2))))
        overall = self.sentence(torch.cat([joint, local, hidden], dim=2).mean(dim=1))[:, 0]
        return *self.phone(joint).unbind(dim=2), overall


class Committee(nn.Module):
    """The mean of several heads: a logit for being wrong, and the rest from 0 to 1."""

    def __init__(self, heads: Sequence[Head]) -> None:
        super().__init__()
        self.heads = nn.ModuleList(heads)

    def forward(self, measures: Tensor, hidden: Tensor, sounds: Tensor) -> tuple[Tensor, ...]:
        """For one utterance. Errors are found best by judging it both with the hidden layers and without."""
        twice = torch.cat([measures, measures]), torch.cat([hidden, 0 * hidden]), torch.cat([sounds, sounds])
        wrong, *others = (torch.stack(output) for output in zip(*(head(*twice) for head in self.heads), strict=True))
        return wrong.mean(dim=(0, 1))[None], *(other[:, :1].sigmoid().mean(dim=0) for other in others)

    def export(self, lesson: Lesson, path: Path) -> None:
        inputs = dict(zip(("measures", "hidden", "sounds"), inputs_of([lesson]), strict=True))
        write_onnx(self, inputs, ["wrong", "unsaid", "marks", "overall"], path)


def inputs_of(batch: Sequence[Lesson]) -> tuple[Tensor, Tensor, Tensor]:
    """The lessons must have the same number of phones."""
    seen = [lesson.cues.hidden * (lesson.language == MARKED_LANGUAGE) for lesson in batch]
    columns = ([lesson.cues.measures for lesson in batch], seen, [lesson.cues.sounds for lesson in batch])
    measures, hidden, sounds = (torch.from_numpy(np.stack(column)) for column in columns)
    return measures, hidden, sounds


def predict(heads: Sequence[Head], lesson: Lesson) -> list[Doubles]:
    with torch.no_grad():
        return [output[0].double().numpy() for output in Committee(heads)(*inputs_of([lesson]))]


def train_head(lessons: Sequence[Lesson], recipe: HeadRecipe, seed: int) -> Head:
    torch.manual_seed(seed)
    random, head = np.random.default_rng(seed), Head(lessons[0].cues.measures.shape[1], recipe)
    batches = [batch for _ in range(recipe.epochs) for batch in _batches(lessons, random)]
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=recipe.decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, recipe.rate, len(batches), pct_start=0.1)
    for batch in batches:
        optimiser.zero_grad()
        torch.autograd.backward(_loss(head, batch, recipe))
        nn.utils.clip_grad_norm_(head.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return head.eval()


def _batches(lessons: Sequence[Lesson], random: Generator) -> Iterator[list[Lesson]]:
    """Each holds lessons of one length, so that nothing is padded."""
    ordered = sorted((lessons[index] for index in random.permutation(len(lessons))), key=lambda x: len(x.marks))
    batches = []
    for length, group in groupby(ordered, lambda lesson: len(lesson.marks)):
        alike = list(group)
        parts = -(-len(alike) * length // _BATCH_PHONES)
        batches += [alike[part::parts] for part in range(parts)]
    yield from (batches[index] for index in random.permutation(len(batches)))


def _loss(head: Head, batch: Sequence[Lesson], recipe: HeadRecipe) -> Tensor:
    measures, hidden, sounds = inputs_of(batch)
    familiar = torch.tensor([not lesson.example.held_out for lesson in batch])
    sighted = (torch.rand(len(batch)) > _BLIND_SHARE) & hidden.any(dim=2).any(dim=1)
    wrong, unsaid, mark, overall = head(measures, hidden * sighted[:, None, None], sounds, familiar)
    marks = torch.from_numpy(np.stack([lesson.marks for lesson in batch]))
    weights = torch.tensor([1.0 if lesson.example.marks else recipe.planted_weight for lesson in batch])
    totals = [x.example.marks.overall if x.example.marks else _NATIVE_OVERALL * x.marks.mean() ** 2 for x in batch]
    # Five experts' mean is noisy, so a mark near the line counts as partly wrong.
    wrongness = ((0.45 - marks) / 0.4).clamp(0, 1)
    losses = functional.binary_cross_entropy_with_logits(wrong, wrongness, reduction="none")
    losses = losses + 8 * weights[:, None] * (mark.sigmoid() - marks) ** 2
    # Only a planted error's kind is known.
    planted, gaps = (
        torch.from_numpy(np.stack(flags)) for flags in zip(*((x.said >= 0, x.unsaid) for x in batch), strict=True)
    )
    losses = losses + planted * functional.binary_cross_entropy_with_logits(unsaid, gaps.float(), reduction="none") / 2
    sentences = 100 * weights * sighted * (overall.sigmoid() - torch.tensor(totals, dtype=torch.float32)) ** 2
    return torch.add(losses.sum(), sentences.sum()) / _BATCH_PHONES
