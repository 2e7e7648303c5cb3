"""The public face of the kernels: checks, and a beam that widens until a path gets through."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from aligner.arrays import Doubles, Ints
from aligner.errors import InputError
from aligner.search.graph import Graph
from aligner.search.kernels import forward_backward, viterbi
from aligner.search.scores import FrameScores

_Found = TypeVar("_Found")

# Tokens that one search may keep, which bounds its memory at about 100 MB however long the recording is.
_TOKEN_BUDGET = 6_000_000
_FEWEST_LIVE = 100


@dataclass(frozen=True, slots=True, eq=False)
class Path:
    """The best path. Its `i`-th stretch takes lattice edge `edges[i]` from frame `starts[i]` up to `ends[i]`."""

    log_score: float
    densities: Ints
    edges: Ints
    starts: Ints
    ends: Ints


def best_path(graph: Graph, scores: FrameScores, beam: float) -> Path:
    """Viterbi. Edges that take no time are not listed."""
    states, log_score = _widening(viterbi, graph, scores, beam)
    edges = graph.edge[states]
    starts = np.flatnonzero(np.r_[True, (edges[1:] != edges[:-1]) | (states[1:] < states[:-1])]).astype(np.int32)
    ends = np.append(starts[1:], np.int32(len(states)))
    return Path(log_score, graph.density[states], edges[starts], starts, ends)


def edge_posteriors(graph: Graph, scores: FrameScores, beam: float) -> tuple[Doubles, float]:
    """How often each lattice edge is taken, averaged over all paths, and the log of their summed score."""
    counts, log_total = _widening(forward_backward, graph, scores, beam, must_succeed=False)
    if log_total > -np.inf:
        return counts, log_total
    # Every path is too unlikely for a float to hold; the best one then stands for them all.
    path = best_path(graph, scores, beam)
    return np.bincount(path.edges, minlength=graph.edges).astype(np.float64), path.log_score


def _widening(
    kernel: Callable[[Graph, FrameScores, float, int, bool], tuple[_Found, float]],
    graph: Graph,
    scores: FrameScores,
    beam: float,
    must_succeed: bool = True,
) -> tuple[_Found, float]:
    frames = len(scores.table)
    if frames < max(graph.frames_to_end[0], 1):
        raise InputError(
            "audio_too_short",
            "The recording is too short to hold the expected phones. Send all of it, or expect fewer phones.",
        )
    if graph.density.max() >= len(scores.columns):
        raise ValueError("The graph names a density that the frame scores lack.")
    most_live = max(_TOKEN_BUDGET // frames, _FEWEST_LIVE)
    for width, deadline in ((beam, False), (4 * beam, False), (4 * beam, True)):
        found, log_score = kernel(graph, scores, float(width), most_live, deadline)
        if log_score > -np.inf:
            return found, log_score
    if must_succeed:
        raise ValueError("No path through the graph has a finite score.")
    return found, log_score
