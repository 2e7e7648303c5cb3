"""The search over substitutions, deletions, insertions and skipped words."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from aligner.arrays import Doubles, Floats, Ints
from aligner.phonetics import SILENCE, articulations
from aligner.search import (
    NO_UNIT,
    FrameScores,
    Lattice,
    LatticeBuilder,
    Path,
    best_path,
    edge_posteriors,
    expand,
)
from aligner.verdicts.expectation import Expectation
from aligner.verdicts.sounds import ANY_CONSONANT, ANY_SPEECH, ANY_VOWEL, sound_set

# Neighbouring frames repeat each other's evidence, so each counts for less than an independent witness would.
SCALE = 0.5
# No single frame may condemn a path.
FLOOR = -10.0
# Most readings keep to the prompt and need only the narrow beams. The wide one finds the way past a skipped line.
_NARROW_PATH_BEAM, _NARROW_SUM_BEAM, _BEAM = 15.0, 17.0, 40.0
# What each frame of a wildcard pays for not having to name its sound.
_WILDCARD_FRAME_COSTS = (0.7, 0.3, 0.3)
_SKIP_COST, _FURTHER_SKIP_COST = 7.0, 2.0
_PAUSE_COST, _PAUSE_IN_WORD_COST = 0.5, 4.0
_SPEECH_COST, _PHONE_COST, _ADDITION_COST = 7.0, 8.0, 2.0

# The labels of edges that stand for no expected phone. The others index the cells of `Expectation.log_priors`.
PAUSE, ADDITION, EXTRA_PHONE, EXTRA_SPEECH, _SKIP = -1, -2, -3, -4, -5


@dataclass(frozen=True, slots=True)
class Stretch:
    """Frames that belong to no expected phone, and lie before the one with index `before`."""

    kind: int
    before: int
    start: int
    end: int


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """One path. For each phone: the column said and its frames, of which an unsaid phone has none."""

    said: Ints
    starts: Ints
    ends: Ints
    stretches: list[Stretch]
    sounds: Ints

    @property
    def lengths(self) -> Ints:
        return self.ends - self.starts


@dataclass(frozen=True, slots=True, eq=False)
class Edits:
    """`posteriors` sum over all paths. `best` is the likeliest one, and `forced` the likeliest with no wrong phone."""

    posteriors: Doubles
    best: Reading
    forced: Reading


def frame_scores(log_posteriors: Floats) -> Floats:
    """The sounds' scores, followed by the wildcards'."""
    sounds = SCALE * np.maximum(log_posteriors, FLOOR)
    vowel, consonant = (sounds[:, columns].max(axis=1) for columns in _vowels_and_consonants())
    wildcards = np.stack([np.maximum(vowel, consonant), vowel, consonant], axis=1)
    return np.hstack([sounds, wildcards - np.array(_WILDCARD_FRAME_COSTS, np.float32)])


@cache
def _vowels_and_consonants() -> list[Ints]:
    is_vowel = np.array([articulations()[sound].is_vowel for sound in sound_set("").sounds[1:]])
    return [1 + np.flatnonzero(flags).astype(np.int32) for flags in (is_vowel, ~is_vowel)]


def find_edits(expected: Expectation, table: Floats) -> Edits:
    units, scores = sound_set(expected.prompt.language).units, FrameScores.of_table(table)
    lattice = _lattice(expected, expected.log_priors, True)
    graph = expand(lattice, units)
    best, beam = _reading(expected, lattice, best_path(graph, scores, _NARROW_PATH_BEAM)), _NARROW_SUM_BEAM
    if not _is_plain(expected, best):
        best, beam = _reading(expected, lattice, best_path(graph, scores, _BEAM)), _BEAM
    counts, _ = edge_posteriors(graph, scores, beam)
    posteriors, cells = np.zeros(expected.log_priors.shape), lattice.label >= 0
    posteriors.flat[lattice.label[cells]] = counts[cells]
    # What is missing went by the skips.
    posteriors[:, -1] += np.maximum(1 - posteriors.sum(axis=1), 0)
    return Edits(posteriors, best, _forced(expected, table, best))


def _is_plain(expected: Expectation, reading: Reading) -> bool:
    """A search that has lost its way shows stray speech, or three wrong phones in a row."""
    wrong = ~expected.accepted[np.arange(len(reading.said)), reading.said]
    strays = any(stretch.kind == EXTRA_SPEECH for stretch in reading.stretches)
    return not (strays or (wrong[:-2] & wrong[1:-1] & wrong[2:]).any())


def _forced(expected: Expectation, table: Floats, best: Reading) -> Reading:
    """Extra speech is hushed and skipped words may stay unsaid, so that neither troubles the phones around it."""
    table, nothing = table.copy(), expected.accepted.shape[1] - 1
    for stretch in best.stretches:
        if stretch.kind in (EXTRA_PHONE, EXTRA_SPEECH):
            table[stretch.start : stretch.end] = SCALE * FLOOR
            table[stretch.start : stretch.end, 0] = 0.0
    log_priors = np.where(expected.accepted, expected.log_priors, -np.inf)
    # Dearer than any one frame: the way out when there are fewer frames than sounds.
    log_priors[:, nothing] = np.maximum(log_priors[:, nothing], 3 * SCALE * FLOOR)
    groups = expected.groups
    log_priors[np.bincount(groups, best.said != nothing)[groups] == 0, nothing] = 0.0
    lattice = _lattice(expected, log_priors, False)
    graph = expand(lattice, sound_set(expected.prompt.language).units)
    return _reading(expected, lattice, best_path(graph, FrameScores.of_table(table), 3 * _BEAM))


def _nodes(expected: Expectation) -> Ints:
    """The node before each phone, and the last. Just below a word's first node lies its link in the chain of skips."""
    groups = expected.groups
    return np.asarray(np.arange(len(groups) + 1) + np.append(groups, groups[-1] + 1), np.int32)


def _lattice(expected: Expectation, log_priors: Floats, may_stray: bool) -> Lattice:
    unit_of, nodes = sound_set(expected.prompt.language).unit_of, _nodes(expected)
    is_edge = np.diff(nodes, prepend=-2) == 2
    edges, cells = nodes[is_edge], np.flatnonzero(log_priors > -np.inf)
    phones, columns = np.divmod(cells, log_priors.shape[1])
    units = np.append(expected.candidates.units, NO_UNIT)
    added = nodes[[before for before, _ in expected.additions]]
    builder = LatticeBuilder()
    builder.edges(nodes[phones], nodes[phones + 1], units[columns], log_priors.flat[cells], cells)
    builder.edges(nodes, nodes, unit_of[SILENCE], -np.where(is_edge, _PAUSE_COST, _PAUSE_IN_WORD_COST), PAUSE)
    builder.edges(added, added, [unit_of[phone] for _, phone in expected.additions], -_ADDITION_COST, ADDITION)
    if may_stray:
        builder.edges(nodes, nodes, unit_of[ANY_VOWEL], -_PHONE_COST, EXTRA_PHONE)
        builder.edges(nodes, nodes, unit_of[ANY_CONSONANT], -_PHONE_COST, EXTRA_PHONE)
        builder.edges(edges, edges, unit_of[ANY_SPEECH], -_SPEECH_COST, EXTRA_SPEECH)
        links = edges[1:] - 1
        builder.edges(edges[:-1], links, NO_UNIT, -_SKIP_COST, _SKIP)
        builder.edges(links[:-1], links[1:], NO_UNIT, -_FURTHER_SKIP_COST, _SKIP)
        builder.edges(links, edges[1:], NO_UNIT, 0.0, _SKIP)
    return builder.build()


def _reading(expected: Expectation, lattice: Lattice, path: Path) -> Reading:
    count, width = expected.accepted.shape
    labels = lattice.label[path.edges]
    spoken = labels >= 0
    phones, columns = np.divmod(labels[spoken], width)
    said, lengths = np.full(count, width - 1, np.int32), np.zeros(count, np.int32)
    said[phones], lengths[phones] = columns, (path.ends - path.starts)[spoken]
    # An unsaid phone sits where the last said one ended, or else where the first one starts.
    ends = np.full(count, path.starts[spoken][0] if len(phones) else 0, np.int32)
    ends[phones] = path.ends[spoken]
    ends = np.maximum.accumulate(ends)
    before = np.searchsorted(_nodes(expected), lattice.source[path.edges[~spoken]])
    others = zip(
        *(values.tolist() for values in (labels[~spoken], before, path.starts[~spoken], path.ends[~spoken])),
        strict=True,
    )
    return Reading(said, ends - lengths, ends, [Stretch(*fields) for fields in others], path.densities)
