"""Fits `decisions.toml` on speakers that neither the encoder nor the judging head has heard."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize, nnls
from scipy.special import log_expit

from aligner.arrays import Doubles, Flags
from aligner.training.network.examples import LEARNERS
from aligner.training.network.lessons import WRONG_MARK, Lesson, Listening, evidence_for
from aligner.verdicts.likeness import likeness

# These are calibrated on real learners, whose errors the heads underrate beside planted ones, with a phone counting as
# wrong under this mark. For English, "less than right with a heavy accent" gave the best verdicts. German borrows the
# learners and so keeps to plain errors. French catches its planted errors as it is, and is calibrated on those.
_WRONG_UNDER = {"en": 0.5, "de": WRONG_MARK}
# Standard flags a phone once it is likelier wrong than right.
_STRICTNESS = {"lenient": (0.75, 0.55), "standard": (0.5, 0.7), "strict": (0.25, 0.85)}


def _logistic(signs: Doubles, truths: Flags, weights: Doubles | None = None) -> Doubles:
    directions = np.where(truths, 1.0, -1.0)

    def loss(line: Doubles) -> float:
        return -float(np.average(log_expit(directions * (signs @ line)), weights=weights))

    return np.asarray(minimize(loss, np.zeros(signs.shape[1])).x)


def platt(logits: Doubles, wrong: Flags) -> Doubles:
    """The slope and the offset that make the logits true probabilities."""
    return _logistic(np.column_stack([logits, np.ones(len(logits))]), wrong)


def _fluency(lessons: Sequence[Lesson]) -> Doubles:
    marked = [(lesson.hesitations, 1 - marks.fluency) for lesson in lessons if (marks := lesson.example.marks)]
    hesitations, losses = map(np.array, zip(*marked, strict=True))
    return np.asarray(nnls(hesitations, losses)[0])


def _mismatch(listenings: Sequence[Listening]) -> Doubles:
    """Each recording is tried as another sentence, and as its own: whole, broken off, and followed by other talk."""
    random, rows = np.random.default_rng(0), []
    for listening in listenings:
        own = listening.example.utterance.prompt
        alike = [one for one in listenings if one.example.source == listening.example.source]
        other = alike[random.integers(len(alike))].example.utterance.prompt
        longer, shorter = own.words + other.words, own.words[: (2 * len(own.words) + 2) // 3]
        cases = [(own.words, False, 4.0), (longer, False, 0.3), (shorter, False, 0.3), (other.words, True, 1.0)]
        for words, truth, weight in cases[: 3 if other.phones == own.phones else 4]:
            rows.append((likeness(evidence_for(listening, replace(own, words=words), None)), truth, weight))
    return _logistic(*map(np.array, zip(*rows, strict=True)))


def write_decisions(
    path: Path, lessons: Sequence[Lesson], logits: Sequence[Doubles], listenings: Sequence[Listening]
) -> None:
    """`logits` are those of heads that did not learn from the lessons' speakers."""
    lines = ["# Fitted by aligner/training/network/calibration.py. docs/verdicts.md says what each number does."]
    lines.append(f"fluency = {_fluency(lessons).round(3).tolist()}")
    lines += [f"mismatch = {_mismatch(listenings).round(3).tolist()}", "", "[calibration]"]
    for language in sorted({lesson.language for lesson in lessons}):
        source, mark = LEARNERS if language in _WRONG_UNDER else language, _WRONG_UNDER.get(language, WRONG_MARK)
        own = [index for index, lesson in enumerate(lessons) if lesson.example.source == source]
        line = platt(np.concatenate([logits[i] for i in own]), np.concatenate([lessons[i].marks < mark for i in own]))
        lines.append(f"{language} = {line.round(3).tolist()}")
    lines += ["", "[strictness]"]
    lines += [f"{name} = {{ wrong = {wrong}, accented = {mark} }}" for name, (wrong, mark) in _STRICTNESS.items()]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
