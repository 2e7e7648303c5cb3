"""The source of frame scores: Gaussian mixtures, a table from a network, or the sum of both."""

from typing import NamedTuple

import numpy as np
from numba import njit

from aligner.arrays import Floats, Ints


class Mixtures(NamedTuple):
    """Diagonal Gaussians. Density `d` owns those from `first[d]` to `first[d + 1]`."""

    first: Ints
    means: Floats
    half_precisions: Floats
    # The log of the weight and of the normalising factor together.
    constants: Floats

    @staticmethod
    def of(first: Ints, weights: Floats, means: Floats, variances: Floats) -> "Mixtures":
        constants = np.log(weights) - 0.5 * np.log(2 * np.pi * variances).sum(axis=1)
        return Mixtures(np.array(first, np.int32), *map(_packed, (means, 0.5 / variances, constants)))


class FrameScores(NamedTuple):
    """Density `d` scores its mixture on `features[t]`, if it has one, plus `table[t, columns[d]]`, if not negative."""

    features: Floats
    mixtures: Mixtures
    table: Floats
    columns: Ints

    @staticmethod
    def of_mixtures(features: Floats, mixtures: Mixtures) -> "FrameScores":
        no_columns = np.full(len(mixtures.first) - 1, -1, np.int32)
        return FrameScores(_packed(features), mixtures, np.empty((len(features), 0), np.float32), no_columns)

    @staticmethod
    def of_table(table: Floats) -> "FrameScores":
        frames, densities = table.shape
        nothing = np.empty((0, 0), np.float32)
        mixtures = Mixtures(np.zeros(densities + 1, np.int32), nothing, nothing, np.empty(0, np.float32))
        columns = np.arange(densities, dtype=np.int32)
        return FrameScores(np.empty((frames, 0), np.float32), mixtures, _packed(table), columns)


def _packed(values: Floats) -> Floats:
    """One layout and one type, so that each kernel is compiled once."""
    return np.require(values, np.float32, ["C", "W"])


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, inline="always")
def gaussian_score(mixtures: Mixtures, gaussian: int, features: Floats, frame: int) -> float:
    """The weighted log density of one Gaussian."""
    distance = np.float32(0)
    for i in range(features.shape[1]):
        gap = features[frame, i] - mixtures.means[gaussian, i]
        distance += gap * gap * mixtures.half_precisions[gaussian, i]
    return float(mixtures.constants[gaussian] - distance)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def score_live(scores: FrameScores, frame: int, wanted: Ints, count: int, known_at: Ints, known: Floats) -> None:
    """Put the score of each of the first `count` wanted densities in `known`, working out each only once a frame."""
    mixtures, features, table, columns = scores.mixtures, scores.features, scores.table, scores.columns
    for i in range(count):
        density = wanted[i]
        if known_at[density] == frame:
            continue
        known_at[density] = frame
        first, total = mixtures.first[density], 0.0
        for gaussian in range(first, mixtures.first[density + 1]):
            score = gaussian_score(mixtures, gaussian, features, frame)
            if gaussian == first:
                total = score
            else:
                gap = abs(total - score)
                # Past this gap the smaller term is lost in float32 anyway.
                total = max(total, score) + (np.log1p(np.exp(-gap)) if gap < 12 else 0.0)
        if columns[density] >= 0:
            total += table[frame, columns[density]]
        known[density] = total
