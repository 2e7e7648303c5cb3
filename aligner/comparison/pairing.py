"""Which phone of one labelling stands for which of the other: an edit alignment that also heeds time."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from aligner.arrays import Doubles, Ints
from aligner.phonetics import articulations, distance

# What pairing two phones gains over deleting one and inserting the other, when they are the same and coincide.
_GAIN = 2.0
_SUBSTITUTION, _A_FEATURE, _UNLIKE = 0.6, 0.15, 1.4
_A_SECOND_APART = 4.0
# Even far apart, a phone is better paired with its like than counted as a deletion and an insertion.
_FAR_APART = 1.8
# A phone's partner is sought among this many phones on either side of its time, which keeps the cost linear.
_BAND = 100


def pair_up(first: Sequence[str], first_times: Doubles, second: Sequence[str], second_times: Doubles) -> Ints:
    """For each phone of `first`, the index of its partner in `second`, or -1. The times are the phones' middles."""
    if list(first) == list(second):
        return np.arange(len(first), dtype=np.int32)
    if not first or not second:
        return np.full(len(first), -1, np.int32)
    (names, rows), (others, columns) = (np.unique(phones, return_inverse=True) for phones in (first, second))
    gains = np.array([[_GAIN - _cost(name, other) for other in others.tolist()] for name in names.tolist()])
    low = np.maximum.accumulate(np.searchsorted(second_times, first_times) - _BAND).clip(0)
    return _best_pairs(gains, rows.astype(np.int32), columns.astype(np.int32), first_times, second_times, low)


def _cost(first: str, second: str) -> float:
    if first == second:
        return 0.0
    if first in articulations() and second in articulations():
        return min(_SUBSTITUTION + _A_FEATURE * distance(first, second), _UNLIKE)
    return _UNLIKE


@njit(cache=True, nogil=True)
def _best_pairs(gains: Doubles, rows: Ints, columns: Ints, times: Doubles, other_times: Doubles, low: Ints) -> Ints:
    """`best[j]` is the most that the rows so far gain with the first `j` columns, for `j` up to `filled`."""
    best, filled = np.zeros(len(columns) + 1), 0
    deleted, inserted, paired = 0, 1, 2
    moves = np.zeros((len(rows), 2 * _BAND), np.int8)
    for i in range(len(rows)):
        high = min(low[i] + 2 * _BAND, len(columns))
        best[filled : high + 1], filled = best[filled], high
        diagonal = best[low[i]]
        for j in range(low[i], high):
            apart = min(_A_SECOND_APART * abs(times[i] - other_times[j]), _FAR_APART)
            through, diagonal = diagonal + gains[rows[i], columns[j]] - apart, best[j + 1]
            best[j + 1] = max(through, diagonal, best[j])
            moves[i, j - low[i]] = paired if through == best[j + 1] else deleted if diagonal >= best[j] else inserted
    partners, i, j = np.full(len(rows), -1, np.int32), len(rows) - 1, len(columns) - 1
    while i >= 0 and j >= 0:
        j = min(j, low[i] + 2 * _BAND - 1)
        move = moves[i, j - low[i]] if j >= low[i] else deleted
        if move == paired:
            partners[i] = j
        i, j = i - (move != inserted), j - (move != deleted)
    return partners
