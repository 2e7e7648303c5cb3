"""Search over a graph of phones. Alignment, verdicts, free recognition and training all use it."""

from aligner.search.decoding import Path, best_path, edge_posteriors
from aligner.search.graph import NO_UNIT, Graph, Lattice, LatticeBuilder, Units, expand
from aligner.search.scores import FrameScores, Mixtures

__all__ = [
    "NO_UNIT",
    "FrameScores",
    "Graph",
    "Lattice",
    "LatticeBuilder",
    "Mixtures",
    "Path",
    "Units",
    "best_path",
    "edge_posteriors",
    "expand",
]
