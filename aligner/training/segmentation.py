"""Cutting long recordings into utterances, and finding those whose transcript does not fit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from aligner.features import frame_count, levelled, mfcc
from aligner.hmm import ModelSet
from aligner.phonetics import SILENCE
from aligner.search import FrameScores, LatticeBuilder, best_path, expand
from aligner.training.corpus import Utterance, compact
from aligner.training.gmm import BEAM, plain_lattice, search

LONGEST = 20.0
_SHORTEST_PIECE = frame_count(2.5)
_CUTTABLE_PAUSE = frame_count(0.15)
_KEPT_SILENCE = frame_count(0.4)
# For each phone of speech that the transcript lacks, such as a reader's announcement.
_FILLER_COST = 70.0
# Robust standard deviations above the corpus's median misfit at which an utterance is dropped.
_OUTLIER = 4.0


def cut(model_set: ModelSet, long: Utterance) -> Iterator[Utterance]:
    """Pieces that start and end in a pause. Those holding speech that the transcript lacks are left out."""
    fillers = [(unit, -_FILLER_COST) for unit, (_, phone) in enumerate(model_set.names) if phone != SILENCE]
    transcript, power = plain_lattice(model_set, long.prompt, fillers), long.power
    path = search(model_set, transcript, power, 5 * BEAM)
    start, words, unexpected = 0, list[int](), 0
    for index, (edge, first, end) in enumerate(zip(path.edges, path.starts, path.ends, strict=True)):
        label = transcript.lattice.label[edge]
        silent = model_set.names[transcript.lattice.unit[edge]][1] == SILENCE
        if label >= 0:
            words.append(transcript.slots[label].word)
        unexpected += label < 0 and not silent
        ripe = silent and end - first >= _CUTTABLE_PAUSE and (first - start >= _SHORTEST_PIECE or not words)
        if ripe or index == len(path.edges) - 1:
            stop = min((first + end) // 2, first + _KEPT_SILENCE) if ripe else end
            # A stray filler or two is a breath.
            if words and unexpected <= 2 and stop - start <= frame_count(LONGEST):
                prompt = replace(long.prompt, words=long.prompt.words[words[0] : words[-1] + 1])
                yield replace(
                    long, id=f"{long.id}@{start}", prompt=prompt, log_power=compact(levelled(power[start:stop]))
                )
            start, words, unexpected = max(stop, end - _KEPT_SILENCE), [], 0


def fitting(model_set: ModelSet, utterances: Sequence[Utterance]) -> list[Utterance]:
    """Those whose transcript explains the audio nearly as well as the best free string of phones does."""
    loop = LatticeBuilder()
    for unit in range(len(model_set.names)):
        loop.edge(0, 0, unit, -3.0)
    free_graph = expand(loop.build(), model_set.units)
    misfits = np.empty(len(utterances))
    for index, utterance in enumerate(utterances):
        transcript = plain_lattice(model_set, utterance.prompt)
        scores = FrameScores.of_mixtures(mfcc(utterance.power), model_set.mixtures)
        forced = best_path(expand(transcript.lattice, model_set.units), scores, BEAM)
        spoken = (forced.ends - forced.starts)[transcript.lattice.label[forced.edges] >= 0].sum()
        # The added second keeps one odd sound in a short word from looking like a wrong transcript.
        misfits[index] = (best_path(free_graph, scores, 20.0).log_score - forced.log_score) / (spoken + frame_count(1))
    median = np.median(misfits)
    limit = median + max(_OUTLIER * 1.48 * np.median(np.abs(misfits - median)), 0.5)
    return [utterance for utterance, misfit in zip(utterances, misfits, strict=True) if misfit <= limit]
