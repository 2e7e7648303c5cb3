"""How like the prompt a recording is: what tells a weak or partial reading from another sentence."""

import numpy as np

from aligner.arrays import Doubles
from aligner.verdicts.evidence import Evidence


def likeness(evidence: Evidence) -> Doubles:
    """The signs that `Decisions.mismatch` weighs. The small additions keep a lone word from proving much."""
    expected, edits, table = evidence.expected, evidence.edits, evidence.table
    best, count = edits.best, len(expected.own)
    right = (edits.posteriors * expected.accepted)[:, :-1].sum(axis=1)
    said, speech = best.lengths > 0, table.argmax(axis=1) > 0
    # A reader who stops early leaves one gap. Words picked out of another sentence leave many.
    missing = ~said & ~expected.accepted[:, -1]
    gaps = np.count_nonzero(np.diff(missing, prepend=False) & missing)
    edges = np.zeros(len(table) + 1)
    np.add.at(edges, best.starts, 1)
    np.add.at(edges, best.ends, -1)
    placed = np.cumsum(edges[:-1]) > 0
    misfits = table.max(axis=1) - table[np.arange(len(table)), edits.forced.sounds]
    return np.array([
        1.0,
        np.log((right.sum() + 1) / (count + 2)),
        np.log((right.sum() + 1) / (said.sum() + 2)),
        np.log((np.count_nonzero(placed & speech) + 5) / (speech.sum() + 5)),
        misfits[placed].sum() / (placed.sum() + 5),
        gaps / (said.sum() + 3),
    ])  # fmt: skip
