"""The last step: all boundaries move together, finer than a frame and without changing their order.

Each boundary has a row of candidate instants. A chain over the rows, in which every stretch keeps some length, gives
each instant's probability by forward-backward. The boundary goes where it is likeliest to be within the tolerance.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from aligner.arrays import Doubles, Floats, Ints
from aligner.boundaries.network import REACH, STEPS
from aligner.boundaries.parallel import Route
from aligner.features import frame_count
from aligner.search import FrameScores, Units

TOLERANCE = 0.02

_INSTANTS = 2 * REACH * STEPS
# In frames from where the search put the boundary.
_OFFSETS = (np.arange(_INSTANTS) + 0.5) / STEPS - REACH
_NEAR = frame_count(TOLERANCE) * STEPS
# Of a stretch, in steps. The search gives each at least a frame, so there is always a way through the chain.
_SHORTEST = STEPS
# No instant is taken to be less likely than this beside the best, so that no product of them is zero.
_LEAST = 1e-30
# By logistic regression on the development speakers, with the last network that had not heard them.
_CALIBRATION_POWER, _CALIBRATION_FACTOR = 0.73, 0.4


class Weights(NamedTuple):
    """Of the network's two heads, and the cost of each frame that a boundary moves."""

    edges: float = 1.0
    states: float = 0.07
    moving: float = 0.05


def refine(
    route: Route, units: Units, scores: FrameScores, edge_scores: Floats, weights: Weights
) -> tuple[Doubles, Doubles]:
    """The route's edges, in frames, and the probability that each is within the tolerance.

    `edge_scores` has a row for each edge but the recording's own two ends, which stay where they are.
    """
    inner = route.edges[1:-1]
    handover = _handover(scores.table, scores.columns, units, route.units, inner)
    log_scores = weights.edges * edge_scores + weights.states * handover - weights.moving * np.abs(_OFFSETS)
    instants = inner[:, None] + _OFFSETS
    odds = np.maximum(np.exp(log_scores - log_scores.max(axis=1, keepdims=True)), _LEAST)
    odds[(instants < 0.5) | (instants > route.edges[-1] - 0.5)] = 0
    times, confidences = _choose(_in_order(odds, np.diff(inner) * STEPS), instants)
    return np.concatenate([[0], times, route.edges[-1:]]), np.concatenate([[1], confidences, [1]])


def calibrated(confidences: Doubles) -> Doubles:
    """The chain knows nothing of a search that went astray, and so is too sure. Never 1: that is a person's mark."""
    bounded = confidences.clip(0.001, 0.999)
    odds = _CALIBRATION_FACTOR * (bounded / (1 - bounded)) ** _CALIBRATION_POWER
    return np.asarray(odds / (1 + odds))


@njit(cache=True, nogil=True)
def _handover(table: Floats, columns: Ints, units: Units, stretches: Ints, frames: Ints) -> Doubles:
    """How much better the frames before each instant fit the unit that ends there than the one that begins."""
    gains, fits = np.empty((len(frames), _INSTANTS)), np.empty(2)
    for edge in range(len(frames)):
        total = 0.0
        for offset in range(2 * REACH):
            frame = min(max(frames[edge] - REACH + offset, 0), len(table) - 1)
            for side in range(2):
                unit, fits[side] = stretches[edge + side], -np.inf
                for state in range(units.first[unit], units.first[unit + 1]):
                    fits[side] = max(fits[side], table[frame, columns[units.density[state]]])
            for step in range(STEPS):
                gains[edge, offset * STEPS + step] = total + (fits[0] - fits[1]) * (step + 0.5) / STEPS
            total += fits[0] - fits[1]
    return gains


@njit(cache=True, nogil=True)
def _in_order(odds: Doubles, gaps: Ints) -> Doubles:
    """Each instant's probability, given that all boundaries keep their order. `gaps` part the rows, in steps."""
    forward, backward = odds.copy(), np.ones_like(odds)
    rows, last = odds.shape[0], odds.shape[1] - 1
    for row in range(1, rows):
        earlier = np.cumsum(forward[row - 1])
        for instant in range(last + 1):
            latest = min(instant + gaps[row - 1] - _SHORTEST, last)
            forward[row, instant] *= earlier[latest] / earlier[last]
    for row in range(rows - 2, -1, -1):
        later = np.cumsum((backward[row + 1] * odds[row + 1])[::-1])
        for instant in range(last + 1):
            earliest = max(instant - gaps[row] + _SHORTEST, 0)
            backward[row, instant] = later[last - earliest] / later[last]
    forward *= backward
    for row in range(rows):
        forward[row] /= forward[row].sum()
    return forward


@njit(cache=True, nogil=True)
def _choose(probabilities: Doubles, instants: Doubles) -> tuple[Doubles, Doubles]:
    """For each row: the mean of the instants in the window that holds most probability, and what lies near it."""
    rows, size = probabilities.shape
    times, confidences = np.empty(rows), np.zeros(rows)
    for row in range(rows):
        most = 0.0
        for first in range(size - 2 * _NEAR + 1):
            mass = moment = 0.0
            for instant in range(first, first + 2 * _NEAR):
                mass += probabilities[row, instant]
                moment += probabilities[row, instant] * instants[row, instant]
            if mass > most:
                most, times[row] = mass, moment / mass
    # Each row was settled alone, so two doubtful neighbours may still have crossed.
    for row in range(1, rows):
        times[row] = max(times[row], times[row - 1] + 0.5)
    for row in range(rows - 1, -1, -1):
        latest = instants[row, np.flatnonzero(probabilities[row])[-1]] if row == rows - 1 else times[row + 1] - 0.5
        times[row] = min(times[row], latest)
        for instant in range(size):
            inside = _NEAR + 0.5 - abs(instants[row, instant] - times[row]) * STEPS
            confidences[row] += probabilities[row, instant] * min(max(inside, 0.0), 1.0)
    return times, confidences
