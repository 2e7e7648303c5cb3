"""What a learner or a group substitutes, after Tan and Besacier, "A French Non-Native Corpus for ASR"."""

from aligner.confusions.assessed import UNNAMED, corrected_time_tally, in_ipa, said, verdict_tally
from aligner.confusions.baseline import native_baseline
from aligner.confusions.mastery import PhoneMastery, phone_mastery, weak_phones
from aligner.confusions.report import ConfusionReport, confusion_report
from aligner.confusions.tally import NOTHING, Sound, Tally, add_up, time_tally
from aligner.confusions.variants import Variant, lexicon_lines, propose_variants, substitution_priors

__all__ = [
    "NOTHING",
    "UNNAMED",
    "ConfusionReport",
    "PhoneMastery",
    "Sound",
    "Tally",
    "Variant",
    "add_up",
    "confusion_report",
    "corrected_time_tally",
    "in_ipa",
    "lexicon_lines",
    "native_baseline",
    "phone_mastery",
    "propose_variants",
    "said",
    "substitution_priors",
    "time_tally",
    "verdict_tally",
    "weak_phones",
]
