"""What the heads learn from: the engine's own cues for each utterance, beside the truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from aligner.arrays import Doubles, Flags, Floats, Ints
from aligner.languages import languages
from aligner.prompt import Prompt
from aligner.search import FrameScores
from aligner.training.network.augmentation import other_setting, other_voice, resampled
from aligner.training.network.examples import Example
from aligner.training.network.planting import plant
from aligner.verdicts.candidates import NOTHING, candidates, pair_priors, substitution_priors
from aligner.verdicts.conditions import Conditions, conditions
from aligner.verdicts.cues import Cues
from aligner.verdicts.edits import frame_scores
from aligner.verdicts.evidence import Evidence, gather
from aligner.verdicts.expectation import with_likeliest_variants
from aligner.verdicts.fluency import hesitations
from aligner.verdicts.network import Hearing, Network

# A phone that the experts marked under this, on average, counts as wrong.
WRONG_MARK = 0.25
_LEARNERS_L1 = "zh"


@dataclass(frozen=True, slots=True, eq=False)
class Listening:
    """One pass of the network over an example, as recorded or `altered`."""

    example: Example
    altered: bool
    hearing: Hearing
    conditions: Conditions


@dataclass(frozen=True, slots=True, eq=False)
class Lesson:
    """`marks` are the experts' for a learner, and 0 or 1 for a native. `said` is a planted error's column, or -1."""

    example: Example
    altered: bool
    cues: Cues
    marks: Floats
    said: Ints
    hesitations: Doubles

    @property
    def language(self) -> str:
        return self.example.utterance.prompt.language

    @property
    def unsaid(self) -> Flags:
        return np.asarray(self.said == candidates(self.language).column_of[NOTHING])


def listen(network: Network, example: Example, random: Generator | None) -> Listening:
    """With `random`, to another voice in another setting: the network is too sure of what it was trained on."""
    power = example.utterance.power
    if random:
        log_power, _ = resampled(np.log(power), int(len(power) * random.uniform(0.9, 1.05)))
        formants = (0.92, 1.08) if example.marks else (0.82, 1.2)
        power = other_setting(np.exp(other_voice(log_power, random, formants)), random, example.utterance.log_power)
    hearing = network.hear(power, example.utterance.prompt.language)
    return Listening(example, random is not None, hearing, conditions(power, hearing))


def evidence_for(listening: Listening, prompt: Prompt, l1: str | None) -> Evidence:
    return gather(prompt, listening.hearing, listening.conditions, substitution_priors(prompt.language, l1))


def lessons(listenings: Sequence[Listening], plantings: int, random: Generator) -> Iterator[Lesson]:
    """One for each learner's utterance, and `plantings` for each native's."""
    for listening in listenings:
        prompt, marks = listening.example.utterance.prompt, listening.example.marks
        if marks:
            evidence = evidence_for(listening, prompt, _LEARNERS_L1 if random.random() < 0.9 else None)
            yield _lesson(listening, evidence, np.array(marks.phones), np.full(len(marks.phones), -1))
            continue
        prompt = with_likeliest_variants(prompt, FrameScores.of_table(frame_scores(listening.hearing.log_posteriors)))
        first_languages = [code for code in languages() if pair_priors(prompt.language, code)]
        for _ in range(plantings):
            l1 = first_languages[random.integers(len(first_languages))] if random.random() < 0.75 else None
            planted = plant(prompt, substitution_priors(prompt.language, l1), random)
            evidence = evidence_for(listening, planted.prompt, l1 if random.random() < 0.35 else None)
            expected = evidence.expected
            columns = zip(planted.said, expected.own, strict=True)
            said = np.array([expected.candidates.column_of.get(phone, own) for phone, own in columns])
            right = expected.accepted[np.arange(len(said)), said]
            yield _lesson(listening, evidence, right.astype(np.float64), np.where(right, -1, said))


def _lesson(listening: Listening, evidence: Evidence, marks: Doubles, said: Ints) -> Lesson:
    return Lesson(
        listening.example,
        listening.altered,
        evidence.cues,
        marks.astype(np.float32),
        said.astype(np.int32),
        hesitations(evidence.edits.best),
    )
