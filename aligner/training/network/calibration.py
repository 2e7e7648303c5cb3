"""Fits `decisions.toml` on speakers that neither the encoder nor the judging head has heard."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.optimize import minimize, nnls
from scipy.special import log_expit

from aligner.arrays import Doubles, Flags
from aligner.training.network.lessons import Lesson, Listening, evidence_for

# Of honest attempts, weak learners' included, this share may be taken for another sentence.
_HONEST_MISMATCHES = 0.001
# Standard flags a phone once it is likelier wrong than right.
_STRICTNESS = {"lenient": (0.75, 0.55), "standard": (0.5, 0.7), "strict": (0.25, 0.85)}


def platt(logits: Doubles, wrong: Flags) -> tuple[float, float]:
    """The slope and the offset that make the logits true probabilities."""
    signs = np.where(wrong, 1.0, -1.0)

    def loss(line: Doubles) -> float:
        return -float(log_expit(signs * (line[0] * logits + line[1])).mean())

    slope, offset = minimize(loss, np.array([1.0, 0.0])).x
    return float(slope), float(offset)


def fluency_weights(lessons: Sequence[Lesson]) -> Doubles:
    marked = [(lesson.hesitations, 1 - marks.fluency) for lesson in lessons if (marks := lesson.example.marks)]
    hesitations, losses = map(np.array, zip(*marked, strict=True))
    return np.asarray(nnls(hesitations, losses)[0])


def prompt_evidence(listenings: Sequence[Listening], random: Generator) -> tuple[Doubles, Doubles]:
    """For each recording: with its own prompt, and with that of another one in its language."""
    honest, other = [], []
    for listening in listenings:
        own = listening.example.utterance.prompt
        honest.append(evidence_for(listening, own, None).edits.prompt_evidence)
        for index in random.integers(len(listenings), size=50):
            prompt = listenings[index].example.utterance.prompt
            if prompt.language == own.language and prompt.phones != own.phones:
                other.append(evidence_for(listening, prompt, None).edits.prompt_evidence)
                break
    return np.array(honest), np.array(other)


def write_decisions(path: Path, lessons: Sequence[Lesson], logits: Sequence[Doubles], honest_evidence: Doubles) -> None:
    """`logits` are those of heads that did not learn from the lessons' speakers."""
    lines = ["# Fitted by aligner/training/network/calibration.py. docs/verdicts.md says what each number does."]
    lines.append(f"fluency = {fluency_weights(lessons).round(3).tolist()}")
    lines += [f"mismatch = {np.quantile(honest_evidence, _HONEST_MISMATCHES):.2f}", "", "[calibration]"]
    for language in sorted({lesson.language for lesson in lessons}):
        own = [index for index, lesson in enumerate(lessons) if lesson.language == language]
        line = platt(np.concatenate([logits[i] for i in own]), np.concatenate([lessons[i].wrong for i in own]))
        lines.append(f"{language} = {np.round(line, 3).tolist()}")
    lines += ["", "[strictness]"]
    lines += [f"{name} = {{ wrong = {wrong}, accented = {mark} }}" for name, (wrong, mark) in _STRICTNESS.items()]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
