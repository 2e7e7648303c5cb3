"""What aligned frames say about each Gaussian. Training and adaptation both start from these sums."""

from typing import NamedTuple

import numpy as np
from numba import njit

from aligner.arrays import Doubles, Floats, Ints
from aligner.search.scores import Mixtures, gaussian_score


class GaussianSums(NamedTuple):
    """For each Gaussian: its share of the frames, and the sums of those frames and of their squares."""

    counts: Doubles
    sums: Doubles
    squares: Doubles

    @staticmethod
    def empty(mixtures: Mixtures) -> "GaussianSums":
        shape = mixtures.means.shape
        return GaussianSums(np.zeros(shape[0]), np.zeros(shape), np.zeros(shape))


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def accumulate(into: GaussianSums, mixtures: Mixtures, features: Floats, densities: Ints, weight: float) -> None:
    """Share each frame among the Gaussians of its density. Frames whose density is negative are left out."""
    counts, sums, squares = into
    shares = np.empty(len(counts))
    for frame, density in enumerate(densities):
        if density < 0:
            continue
        first, end, best, total = mixtures.first[density], mixtures.first[density + 1], -np.inf, 0.0
        for gaussian in range(first, end):
            shares[gaussian] = gaussian_score(mixtures, gaussian, features, frame)
            best = max(best, shares[gaussian])
        for gaussian in range(first, end):
            shares[gaussian] = np.exp(shares[gaussian] - best)
            total += shares[gaussian]
        for gaussian in range(first, end):
            share = weight * shares[gaussian] / total
            counts[gaussian] += share
            for i in range(features.shape[1]):
                sums[gaussian, i] += share * features[frame, i]
                squares[gaussian, i] += share * features[frame, i] ** 2
