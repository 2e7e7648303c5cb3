"""Greedy choice of sentences by the triphones that they add."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from aligner.prompts.candidates import EDGE, WORD, Candidates

# Weights become whole numbers, so that a gain that has been used up is exactly zero.
_WEIGHT_STEPS = 1000


@dataclass(frozen=True, slots=True)
class ChosenPrompt:
    """`words` is `text` without punctuation. `coverage` is the share of all triphones seen up to this sentence."""

    text: str
    words: str
    new_triphones: int
    coverage: float


@dataclass(frozen=True, slots=True)
class Selection:
    """`balance` correlates the prompts' phone frequencies with the whole text's, which stands for the language."""

    language: str
    prompts: tuple[ChosenPrompt, ...]
    sentences: int
    triphones: int
    balance: float | None


def select_prompts(candidates: Candidates, count: int, weights: Mapping[str, float] | None = None) -> Selection:
    """Choose `count` sentences, each time the one with the most triphones not yet seen; of equals, the shortest.

    With `weights`, a triphone is worth the weight of its middle phone, and sentences worth nothing are never chosen.
    """
    if not candidates.sentences:
        return Selection(candidates.language, (), 0, 0, None)
    holds, middles = _triphones(candidates)
    by_phone = [0, *(1 if weights is None else round(_WEIGHT_STEPS * weights.get(p, 0)) for p in candidates.inventory)]
    lengths = np.array([len(phones) for phones in candidates.phones])
    chosen = _greedy(holds, np.array(by_phone, np.int64)[middles], lengths, count)

    seen = np.zeros(holds.shape[1], bool)
    prompts, covered = [], 0
    for sentence in chosen:
        own = holds.indices[holds.indptr[sentence] : holds.indptr[sentence + 1]]
        new = int(np.count_nonzero(~seen[own]))
        seen[own] = True
        covered += new
        text = candidates.sentences[sentence]
        prompts.append(ChosenPrompt(text, " ".join(WORD.findall(text)), new, round(covered / len(seen), 4)))
    balance = _balance([candidates.phones[sentence] for sentence in chosen], candidates)
    return Selection(candidates.language, tuple(prompts), len(candidates.sentences), len(seen), balance)


def _triphones(candidates: Candidates) -> tuple[csr_array, NDArray[np.intp]]:
    """Which sentence holds which triphone, as a sparse 0/1 matrix, and each triphone's middle phone."""
    base = len(candidates.inventory) + 1
    stream = np.frombuffer(EDGE + EDGE.join(candidates.phones) + EDGE, np.uint8).astype(np.int32)
    is_phone = stream[1:-1] != 0
    codes = ((stream[1:-1] * base + stream[:-2]) * base + stream[2:])[is_phone]
    present = np.bincount(codes, minlength=base**3) > 0
    columns = (np.cumsum(present, dtype=np.int32) - 1)[codes]
    starts = np.cumsum([0, *map(len, candidates.phones)])
    holds = csr_array((np.ones(len(codes), bool), columns, starts), shape=(len(starts) - 1, int(present.sum())))
    holds.sum_duplicates()
    return holds, np.flatnonzero(present) // base**2


def _greedy(holds: csr_array, worth: NDArray[np.int64], lengths: NDArray[np.int64], count: int) -> list[int]:
    """Gains are kept current through an inverted index, so each (sentence, triphone) pair is visited once a round."""
    holders = holds.tocsc()
    # A unit of gain outweighs any difference in length, so one argmax settles ties too.
    unit = int(lengths.max()) + 1
    gains = np.zeros(len(lengths), np.int64)
    unseen = np.zeros(len(worth), bool)
    chosen: list[int] = []
    while len(chosen) < count:
        best = int(gains.argmax())
        if gains[best] <= 0:
            # Everything is covered, or nothing yet: a new round covers it once more with the sentences that are left.
            unseen = worth > 0
            gains = (holds @ worth) * unit - lengths
            gains[chosen] = 0
            best = int(gains.argmax())
            if gains[best] <= 0:
                break
        chosen.append(best)
        own = holds.indices[holds.indptr[best] : holds.indptr[best + 1]]
        for triphone in own[unseen[own]]:
            gains[holders.indices[holders.indptr[triphone] : holders.indptr[triphone + 1]]] -= worth[triphone] * unit
        unseen[own] = False
    return chosen


def _balance(chosen: Sequence[bytes], candidates: Candidates) -> float | None:
    size = len(candidates.inventory) + 1
    counts = [
        np.bincount(np.frombuffer(b"".join(sentences), np.uint8), minlength=size)[1:]
        for sentences in (chosen, candidates.phones)
    ]
    return round(float(np.asarray(np.corrcoef(counts))[0, 1]), 4) if all(row.std() > 0 for row in counts) else None
