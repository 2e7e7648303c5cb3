"""Viterbi training of GMM-HMM phones: a flat start, re-estimation, and mixture splitting."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from aligner.arrays import Doubles, Floats, Ints
from aligner.boundaries.guidance import EXACT, Span, within_spans
from aligner.features import MFCC_SIZE, loud_frames, mfcc
from aligner.gaussian_statistics import GaussianSums, accumulate
from aligner.hmm import ModelSet, PhoneModels
from aligner.phonetics import SILENCE, articulations, nearest
from aligner.prompt import Prompt
from aligner.search import FrameScores, Lattice, Path, best_path, expand
from aligner.training.corpus import Utterance, speaker_weights
from aligner.transcript_lattice import Choices, TranscriptLattice, transcript_lattice

BEAM = 200.0
PAUSE_COST = 4.0
# A Gaussian is estimated as if it had also seen this many frames like its old self, which keeps rare phones sane.
_PRIOR_FRAMES = 3.0
_VARIANCE_FLOOR = 0.02
# A phone with fewer frames than this borrows the model of the phone most like it.
_FEWEST_FRAMES = 30

States = Mapping[str, tuple[int, ...]]


@dataclass(frozen=True, slots=True)
class Recipe:
    gaussians: int = 2
    # Silence must cover every room, breath and click, and it has no boundaries inside it to blur.
    silence_gaussians: int = 8
    # Closure and burst together.
    stop_states: int = 4
    first_passes: int = 6
    passes_a_split: int = 2

    def states(self, phone: str) -> int:
        has_closure = phone not in (SILENCE, "ʔ") and articulations()[phone].manner in ("stop", "affricate")
        return self.stop_states if has_closure else 3

    @property
    def sizes(self) -> list[int]:
        """The most Gaussians a state in each pass."""
        splits = (max(self.gaussians, self.silence_gaussians) - 1).bit_length()
        return [1] * self.first_passes + [2 << split for split in range(splits) for _ in range(self.passes_a_split)]


def train(
    language: str,
    phones: Sequence[str],
    utterances: Sequence[Utterance],
    recipe: Recipe,
    compounds: Mapping[str, tuple[str, ...]],
    advance: Callable[[], None] = lambda: None,
    spans: Mapping[str, Sequence[Span]] | None = None,
) -> PhoneModels:
    """`advance` is called for each utterance of each of `len(recipe.sizes)` passes.

    The phones of an utterance whose id is in `spans` are held to those times, and only their states move.
    """
    features, weights = [mfcc(utterance.power) for utterance in utterances], speaker_weights(utterances)
    models = _flat(language, phones, compounds, recipe, np.concatenate(features[:: len(features) // 200 + 1]))
    floor, lattices = _VARIANCE_FLOOR * models.variances[0], []
    for number, size in enumerate(recipe.sizes):
        models = _split(models, min(size, recipe.gaussians), min(size, recipe.silence_gaussians))
        model_set = ModelSet([models])
        sums, visits = GaussianSums.empty(model_set.mixtures), np.zeros(len(models.stay))
        for index, (utterance, frames, weight) in enumerate(zip(utterances, features, weights, strict=True)):
            scores, known = FrameScores.of_mixtures(frames, model_set.mixtures), (spans or {}).get(utterance.id)
            if number == 0:
                prompt = replace(utterance.prompt, has_word_marks=False) if known else utterance.prompt
                lattices.append(plain_lattice(model_set, prompt).lattice)
            if known:
                scores = within_spans(scores, model_set, {}, utterance.prompt.phones, known, EXACT)
            if number or known:
                path = best_path(expand(lattices[index], model_set.units), scores, BEAM)
                densities = path.densities if number else _evenly_within(model_set, lattices[index], path)
            else:
                densities = _evenly(models, utterance)
            accumulate(sums, model_set.mixtures, frames, densities, weight)
            visits += weight * np.bincount(densities[np.diff(densities, prepend=-1) != 0], minlength=len(visits))
            advance()
        models = _reestimated(models, sums, visits, floor)
    return _with_rare_phones_tied(models, compounds, np.add.reduceat(sums.counts, models.first_gaussian[:-1]))


def plain_lattice(model_set: ModelSet, prompt: Prompt, fillers: Choices = ()) -> TranscriptLattice:
    """The prompt in the first language of the set, with silence, or any of `fillers`, between its words."""
    language = model_set.members[0].language
    return transcript_lattice(
        prompt,
        lambda _, phones: [[(model_set.unit_of[language, phone], 0.0)] for phone in phones],
        [(model_set.unit_of[language, SILENCE], -PAUSE_COST), *fillers],
    )


def search(model_set: ModelSet, transcript: TranscriptLattice, power: Floats, beam: float = BEAM) -> Path:
    scores = FrameScores.of_mixtures(mfcc(power), model_set.mixtures)
    return best_path(expand(transcript.lattice, model_set.units), scores, beam)


def _flat(
    language: str, phones: Sequence[str], compounds: Mapping[str, tuple[str, ...]], recipe: Recipe, frames: Floats
) -> PhoneModels:
    states, count = {}, 0
    for phone in (SILENCE, *(phone for phone in phones if phone not in compounds)):
        states[phone] = tuple(range(count, count + recipe.states(phone)))
        count += recipe.states(phone)
    states = _with_compounds(states, compounds)
    mean, variance = (np.broadcast_to(moment, (count, MFCC_SIZE)) for moment in (frames.mean(0), frames.var(0) + 1e-3))
    ones = np.ones(count, np.float32)
    return PhoneModels(language, states, 0.6 * ones, np.arange(count + 1, dtype=np.int32), ones, mean, variance)


def _evenly(models: PhoneModels, utterance: Utterance) -> Ints:
    """The flat start: quiet frames are silence, and the phones' states share the loud ones equally."""
    loud = np.convolve(loud_frames(utterance.power), np.ones(9))[4:-4] > 0
    states = np.concatenate([models.states[phone] for phone in utterance.prompt.phones])
    densities = np.resize(np.repeat(models.states[SILENCE], 5), len(loud)).astype(np.int32)
    densities[loud] = states[np.arange(loud.sum()) * len(states) // loud.sum()]
    return densities


def _evenly_within(model_set: ModelSet, lattice: Lattice, path: Path) -> Ints:
    """The start where boundaries are known: a phone's states share its frames equally."""
    lengths, units = path.ends - path.starts, model_set.units
    unit = np.repeat(lattice.unit[path.edges], lengths)
    through = (np.arange(len(unit)) + 0.5 - np.repeat(path.starts, lengths)) / np.repeat(lengths, lengths)
    return np.asarray(units.density[units.first[unit] + (through * np.diff(units.first)[unit]).astype(int)])


def _reestimated(models: PhoneModels, sums: GaussianSums, visits: Doubles, floor: Floats) -> PhoneModels:
    counts = sums.counts + _PRIOR_FRAMES
    means = (sums.sums + _PRIOR_FRAMES * models.means) / counts[:, None]
    squares = (sums.squares + _PRIOR_FRAMES * (models.variances + models.means**2)) / counts[:, None]
    starts, sizes = models.first_gaussian[:-1], np.diff(models.first_gaussian)
    frames = np.add.reduceat(sums.counts, starts)
    return replace(
        models,
        stay=np.clip(1 - (visits + 2) / (frames + 5), 0.05, 0.95).astype(np.float32),
        weights=(counts / np.repeat(np.add.reduceat(counts, starts), sizes)).astype(np.float32),
        means=means.astype(np.float32),
        variances=np.maximum(squares - means**2, floor).astype(np.float32),
    )


def _split(models: PhoneModels, gaussians: int, silence_gaussians: int) -> PhoneModels:
    """Halve each state's heaviest Gaussians, and move the halves apart, until it has as many as asked for."""
    parents, nudges, sizes = list[int](), list[float](), []
    for density, (first, end) in enumerate(pairwise(models.first_gaussian)):
        wanted = silence_gaussians if density in models.states[SILENCE] else gaussians
        for rank, gaussian in enumerate(first + np.argsort(-models.weights[first:end])):
            halves = (-0.2, 0.2) if rank < wanted - (end - first) else (0.0,)
            parents += [gaussian] * len(halves)
            nudges += halves
        sizes.append(len(parents))
    nudge = np.array(nudges, np.float32)
    return replace(
        models,
        first_gaussian=np.array([0, *sizes], np.int32),
        weights=np.asarray(models.weights[parents] / np.where(nudge == 0, 1, 2), np.float32),
        means=models.means[parents] + nudge[:, None] * np.sqrt(models.variances[parents]),
        variances=models.variances[parents],
    )


def _with_compounds(states: States, compounds: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[int, ...]]:
    return {**states, **{phone: sum((states[part] for part in parts), ()) for phone, parts in compounds.items()}}


def _with_rare_phones_tied(
    models: PhoneModels, compounds: Mapping[str, tuple[str, ...]], frames: Doubles
) -> PhoneModels:
    """Phones that borrow come after those that own, which is how `PhoneModels.owners` tells them apart."""
    simple = {phone: states for phone, states in models.states.items() if phone != SILENCE and phone not in compounds}
    seen = {phone: states for phone, states in simple.items() if frames[list(states)].sum() >= _FEWEST_FRAMES}
    if not seen:
        return models
    tied = {SILENCE: models.states[SILENCE]} | seen | {phone: seen[nearest(phone, seen)] for phone in simple}
    return replace(models, states=_with_compounds(tied, compounds))
