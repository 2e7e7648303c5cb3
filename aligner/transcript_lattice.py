"""The lattice of a transcript that is taken to be true."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from aligner.prompt import Prompt, Pronunciation
from aligner.search import NO_UNIT, Lattice, LatticeBuilder, Path

# The units that may stand for a phone, each with its log weight. `NO_UNIT` lets the phone be left out.
Choices = Sequence[tuple[int, float]]


@dataclass(frozen=True, slots=True)
class Slot:
    """One phone of one pronunciation of one word. Pronunciation 0 is the expected one; the variants follow."""

    word: int
    pronunciation: int
    position: int
    phone: str


@dataclass(frozen=True, slots=True, eq=False)
class TranscriptLattice:
    """An edge's label indexes `slots`, and is negative for a pause."""

    lattice: Lattice
    slots: Sequence[Slot]

    def pronunciations(self, path: Path, prompt: Prompt) -> list[Pronunciation]:
        """The way in which the path says each word."""
        taken = {self.slots[i].word: self.slots[i].pronunciation for i in self.lattice.label[path.edges] if i >= 0}
        return [(word.phones, *word.variants)[taken.get(i, 0)] for i, word in enumerate(prompt.words)]


def transcript_lattice(
    prompt: Prompt,
    choices: Callable[[int, Pronunciation], Sequence[Choices]],
    pauses: Choices,
    *,
    variant_cost: float = 0.0,
    pause_in_word_cost: float = np.inf,
) -> TranscriptLattice:
    """Each word in any of its pronunciations, with optional pauses between words and at both ends.

    `choices(word index, pronunciation)` gives the choices for each of its phones. Without word marks a pause may
    fall between any two phones; with them, one inside a word costs `pause_in_word_cost` more.
    """
    builder, slots = LatticeBuilder(), list[Slot]()
    inner_cost = pause_in_word_cost if prompt.has_word_marks else 0.0

    def allow_pause(node: int, cost: float) -> None:
        if cost < np.inf:
            for unit, log_weight in pauses:
                builder.edge(node, node, unit, log_weight - cost)

    # The likeliest kind of pause is free at both ends of the recording.
    start, refund = 0, max(log_weight for _, log_weight in pauses)
    allow_pause(start, refund)
    for index, word in enumerate(prompt.words):
        pronunciations = (word.phones, *word.variants)
        inner = [[builder.node() for _ in phones[1:]] for phones in pronunciations]
        end = builder.node()
        for number, phones in enumerate(pronunciations):
            nodes = [start, *inner[number], end]
            for position, (phone, options) in enumerate(zip(phones, choices(index, phones), strict=True)):
                cost = variant_cost if number and not position else 0.0
                for unit, log_weight in options:
                    label = -1 if unit == NO_UNIT else len(slots)
                    builder.edge(nodes[position], nodes[position + 1], unit, log_weight - cost, label)
                slots.append(Slot(index, number, position, phone))
                if position:
                    allow_pause(nodes[position], inner_cost)
        allow_pause(end, refund if index == len(prompt.words) - 1 else 0.0)
        start = end
    return TranscriptLattice(builder.build(), slots)
