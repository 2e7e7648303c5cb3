"""Everything that step 1 finds in a recording, before any of it is weighed."""

from dataclasses import dataclass

from aligner.arrays import Floats
from aligner.prompt import Prompt
from aligner.search import FrameScores
from aligner.verdicts.conditions import Conditions
from aligner.verdicts.cues import Cues, cues
from aligner.verdicts.edits import Edits, find_edits, frame_scores
from aligner.verdicts.expectation import Expectation, expectation, with_likeliest_variants
from aligner.verdicts.network import Hearing


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    expected: Expectation
    table: Floats
    edits: Edits
    cues: Cues


def gather(prompt: Prompt, hearing: Hearing, conditions: Conditions, priors: Floats) -> Evidence:
    table = frame_scores(hearing.log_posteriors)
    expected = expectation(with_likeliest_variants(prompt, FrameScores.of_table(table)), priors, conditions.narrow_band)
    edits = find_edits(expected, table)
    return Evidence(expected, table, edits, cues(expected, hearing, edits, conditions))
