"""The parallel model: each expected phone stands beside its partners from the learner's first language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from aligner.arrays import Ints
from aligner.hmm import ModelSet
from aligner.phonetics import SILENCE, nearest
from aligner.prompt import Prompt, Pronunciation
from aligner.search import FrameScores, LatticeBuilder, Path, best_path, expand
from aligner.transcript_lattice import transcript_lattice

# For a phone of the target language, the first language's phones that stand beside it.
Partners = Mapping[str, Sequence[str]]


@dataclass(frozen=True, slots=True)
class Costs:
    """Log weights of a search. They depend on the scale of its frame scores; the defaults suit mixtures alone."""

    beam: float = 200.0
    pause: float = 4.0
    pause_in_word: float = 40.0
    variant: float = 2.0
    partner: float = 0.0
    # For each phone of free recognition.
    entry: float = 8.0


@dataclass(frozen=True, slots=True, eq=False)
class Route:
    """A recording cut into stretches: stretch `i` is `units[i]` from frame `edges[i]` up to `edges[i + 1]`."""

    units: Ints
    edges: Ints
    densities: Ints
    log_score: float
    # The stretches that are phones rather than pauses.
    spoken: Ints
    pronunciations: tuple[Pronunciation, ...] = ()


def units_for(models: ModelSet, phone: str, partners: Partners) -> list[int]:
    """The phone's own model, then its partners'. A foreign phone takes the closest model of either language."""
    target, other = models.members[0], models.members[-1]
    if phone in target.states:
        beside = [name for name in partners.get(phone, ()) if other is not target and name in other.states]
        return [models.unit_of[target.language, phone], *(models.unit_of[other.language, name] for name in beside)]
    closest = nearest(phone, (name for _, name in models.names if name != SILENCE))
    return [models.unit_of[(target if closest in target.states else other).language, closest]]


def forced_route(models: ModelSet, scores: FrameScores, prompt: Prompt, partners: Partners, costs: Costs) -> Route:
    """The best way to say the prompt, through either side of each parallel model."""
    phones = {phone for word in prompt.words for said in (word.phones, *word.variants) for phone in said}
    choices = {
        phone: [(unit, -costs.partner if rank else 0.0) for rank, unit in enumerate(units_for(models, phone, partners))]
        for phone in phones
    }
    transcript = transcript_lattice(
        prompt,
        lambda _, said: [choices[phone] for phone in said],
        [(models.silence, -costs.pause)],
        variant_cost=costs.variant,
        pause_in_word_cost=costs.pause_in_word,
    )
    path = best_path(expand(transcript.lattice, models.units), scores, costs.beam)
    return _route(models, path, transcript.lattice.unit, tuple(transcript.pronunciations(path, prompt)))


def free_route(models: ModelSet, scores: FrameScores, costs: Costs) -> Route:
    """The best string of any of the set's phones. A phone that two languages have keeps a model in each."""
    loop = LatticeBuilder()
    loop.edge(0, 0, models.silence, -costs.pause)
    for unit, (_, phone) in enumerate(models.names):
        if phone != SILENCE:
            loop.edge(0, 0, unit, -costs.entry)
    lattice = loop.build()
    # Any phone may start at any frame, so a narrow beam loses nothing for long.
    return _route(models, best_path(expand(lattice, models.units), scores, 3 * costs.entry), lattice.unit, ())


def _route(models: ModelSet, path: Path, unit_of_edge: Ints, pronunciations: tuple[Pronunciation, ...]) -> Route:
    units = unit_of_edge[path.edges]
    silent = units == models.silence
    # The silence model may be passed through several times in one pause.
    kept = np.concatenate([[True], ~(silent[1:] & silent[:-1])])
    spoken = np.flatnonzero(~silent[kept]).astype(np.int32)
    edges = np.concatenate([path.starts[kept], path.ends[-1:]])
    return Route(units[kept], edges, path.densities, path.log_score, spoken, pronunciations)
