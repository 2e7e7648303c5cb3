"""Building a learner corpus, after Tan and Besacier: what to read, and the readings as files."""

from aligner.prompts.candidates import Candidates, as_candidates, read_candidates
from aligner.prompts.selection import ChosenPrompt, Selection, select_prompts

__all__ = ["Candidates", "ChosenPrompt", "Selection", "as_candidates", "read_candidates", "select_prompts"]
