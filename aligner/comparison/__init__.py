"""Comparing two labellings of the same audio, even where their phones differ."""

from aligner.comparison.shifts import THRESHOLDS, Comparison, Labelling, Segment, Share

__all__ = ["THRESHOLDS", "Comparison", "Labelling", "Segment", "Share"]
