"""What a learner or a group substitutes, after Tan and Besacier, "A French Non-Native Corpus for ASR"."""

from aligner.confusions.baseline import native_baseline
from aligner.confusions.report import ConfusionReport, confusion_report
from aligner.confusions.tally import NOTHING, Sound, Tally, add_up, time_tally
from aligner.confusions.variants import Variant, lexicon_lines, propose_variants, substitution_priors

__all__ = [
    "NOTHING",
    "ConfusionReport",
    "Sound",
    "Tally",
    "Variant",
    "add_up",
    "confusion_report",
    "lexicon_lines",
    "native_baseline",
    "propose_variants",
    "substitution_priors",
    "time_tally",
]
