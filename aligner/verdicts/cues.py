"""What the heads are told about each phone. Training and serving both come through here."""

from dataclasses import dataclass

import numpy as np

from aligner.arrays import Doubles, Flags, Floats, Ints
from aligner.verdicts.conditions import Conditions
from aligner.verdicts.edits import ADDITION, EXTRA_PHONE, EXTRA_SPEECH, FLOOR, PAUSE, Edits, Reading
from aligner.verdicts.expectation import Expectation
from aligner.verdicts.network import Hearing
from aligner.verdicts.sounds import sound_set

_LEAST = 1e-9


@dataclass(frozen=True, slots=True, eq=False)
class Cues:
    """A row for each phone. `sounds` holds the first and last sound of the phone and of its likeliest substitute."""

    measures: Floats
    hidden: Floats
    sounds: Ints


def wrong_cells(expected: Expectation) -> Flags:
    return ~expected.accepted & ~expected.candidates.is_accent[expected.rows]


def cues(expected: Expectation, hearing: Hearing, edits: Edits, conditions: Conditions) -> Cues:
    table, each, best = expected.candidates, np.arange(len(expected.rows)), edits.best
    posteriors, wrong = edits.posteriors, wrong_cells(expected)
    substitutes = (posteriors * wrong)[:, :-1]
    rival = substitutes.argmax(axis=1)
    masses: list[Doubles] = [
        posteriors[each, expected.own],
        (posteriors * expected.accepted).sum(axis=1),
        (posteriors * (~wrong & ~expected.accepted)).sum(axis=1),
        (posteriors * wrong).sum(axis=1),
        substitutes @ ~table.is_foreign[:-1],
        substitutes[each, rival],
        posteriors[:, -1],
    ]
    log_posteriors = np.maximum(hearing.log_posteriors, FLOOR)
    top, fit = log_posteriors.max(axis=1), log_posteriors[np.arange(len(log_posteriors)), edits.forced.sounds]
    means = _means(
        np.column_stack([fit, fit - top, np.exp(fit), top, np.exp(log_posteriors), hearing.hidden]), edits.forced
    )
    hidden_from = means.shape[1] - hearing.hidden.shape[1]
    forced_frames, best_frames = edits.forced.lengths, best.lengths
    between = np.zeros((4, len(each) + 1))
    for stretch in best.stretches:
        between[(PAUSE, ADDITION, EXTRA_PHONE, EXTRA_SPEECH).index(stretch.kind), stretch.before] += (
            stretch.end - stretch.start
        )
    # How long someone waits before or after speaking says nothing about them.
    between[0, [0, -1]] = 10
    between = np.log1p(np.minimum(between, 100)) / 2
    word_edges = np.diff(expected.word, prepend=-1, append=-1) != 0
    measures = np.column_stack([
        *masses[1:4],
        *(1 + np.log(mass + _LEAST) / 8 for mass in masses),
        table.distances[expected.rows, rival] / 2,
        1 + np.maximum(expected.log_priors[each, rival], -12) / 5,
        table.is_foreign[rival],
        expected.accepted[:, -1],
        np.log1p(forced_frames) - 1.5,
        np.log1p(best_frames) - 1.5,
        forced_frames == 0,
        best_frames == 0,
        np.full(len(each), np.log1p(best_frames).mean() - 1.5),
        np.full(len(each), conditions.background / 20 + 1.5),
        np.full(len(each), min(conditions.treble / 20 + 1, 0.0)),
        between[:, :-1].T,
        between[:, 1:].T,
        word_edges[:-1],
        word_edges[1:],
        means[:, :2] / 3,
        means[:, 2:4],
        np.sqrt(means[:, 4:hidden_from]),
    ])  # fmt: skip
    units = sound_set(expected.prompt.language).units
    first, last = (np.append(units.density[at[table.units]], 0) for at in (units.first[:-1], units.first[1:] - 1))
    sounds = np.column_stack([first[expected.own], last[expected.own], first[rival], last[rival]])
    return Cues(measures.astype(np.float32), means[:, hidden_from:], sounds.astype(np.int32))


def _means(values: Floats, reading: Reading) -> Floats:
    """Over each phone's frames; zero for a phone that has none."""
    sums = np.zeros((len(values) + 1, values.shape[1]), np.float32)
    np.cumsum(values, axis=0, out=sums[1:])
    lengths = np.maximum(reading.lengths, 1).astype(np.float32)
    return np.asarray((sums[reading.ends] - sums[reading.starts]) / lengths[:, None])
