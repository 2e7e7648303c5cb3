"""Fitting step 2's models to their speakers: MLLR, and the choice of first-language partners."""

from aligner.adaptation.mllr import MINIMUM_SECONDS, estimate, log_likelihood
from aligner.adaptation.statistics import Statistics
from aligner.adaptation.transform import Transform

__all__ = ["MINIMUM_SECONDS", "Statistics", "Transform", "estimate", "log_likelihood"]
