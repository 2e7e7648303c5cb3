"""The face of step 1: from a spectrogram and a prompt to a verdict on each phone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aligner.arrays import Doubles, Flags, Floats
from aligner.errors import InputError
from aligner.prompt import Prompt
from aligner.results import Notice, Scores, Status, Verdict
from aligner.verdicts import decisions
from aligner.verdicts.candidates import Priors, substitution_priors
from aligner.verdicts.conditions import Conditions, conditions
from aligner.verdicts.cues import wrong_cells
from aligner.verdicts.decisions import MARKED_LANGUAGE, Decisions, Thresholds
from aligner.verdicts.edits import Reading
from aligner.verdicts.evidence import Evidence, gather
from aligner.verdicts.fluency import hesitations
from aligner.verdicts.insertions import Extra, extras
from aligner.verdicts.network import Hearing, Network, open_session
from aligner.verdicts.sounds import STRIDE

_MOST_HEARD, _LEAST_HEARD = 3, 0.01
# The heads never met clipping, and heavy noise is where they err most: there a phone needs more evidence against it.
_DOUBT = 1.0
# A foreign sound must be this sure before it makes an otherwise good phone accented.
_SURE_ACCENT = 0.98
# Where a word is in no dictionary and the speaker disagrees with our guess, the guess is the likelier to be wrong.
_TRUST_IN_GUESSES = 0.33
_SLIVER_FRAMES = 3
_FLUENCY_SHARE = 0.15


@dataclass(frozen=True, slots=True)
class JudgedPhone:
    """`said` is what step 2 should align within `frames`, and None when nothing was said. Phones are in IPA."""

    verdict: Verdict
    score: int
    substitution_confidence: float
    heard: list[tuple[str, float]]
    said: str | None
    frames: tuple[int, int]


@dataclass(frozen=True, slots=True, eq=False)
class Judgement:
    """`prompt` has each word in the pronunciation that was judged."""

    prompt: Prompt
    hearing: Hearing
    phones: list[JudgedPhone]
    extras: list[Extra]
    scores: Scores


class Judge:
    def __init__(self, folder: Path) -> None:
        self._network = Network(folder / decisions.ENCODER_FILE)
        self._heads = open_session(folder / decisions.HEADS_FILE)
        self._decisions = Decisions.load(folder / decisions.FILE_NAME)

    def judge(
        self, power: Floats, clipped_share: float, prompt: Prompt, l1: str | None, strictness: str, group: Priors | None
    ) -> tuple[Judgement | Status, list[Notice]]:
        """A judgement, or the status that says why there is none, and what is wrong with the recording."""
        thresholds = self._decisions.thresholds(strictness)
        if len(power) < STRIDE * len(prompt.phones):
            raise InputError(
                "audio_too_short",
                "The recording is too short to hold the expected phones. Send all of it, or expect fewer phones.",
            )
        hearing = self._network.hear(power, prompt.language)
        state = conditions(power, hearing, clipped_share)
        if not state.has_speech:
            return "no_speech", []
        evidence = gather(prompt, hearing, state, substitution_priors(prompt.language, l1, group))
        if evidence.edits.prompt_evidence < self._decisions.mismatch or not evidence.edits.best.lengths.any():
            return "mismatch", state.notices()
        wrong, marks, overall = self._weigh(evidence, state)
        if state.cut_start and (lost := _lost_to_the_cut(evidence.edits.best)).any():
            wrong[lost], marks[lost], overall = 0.0, marks[~lost].mean() if not lost.all() else 1.0, 1.0
        phones = _judged_phones(evidence, wrong, marks, thresholds)
        found = list(extras(evidence.expected, evidence.edits.best, evidence.table))
        scores = self._scores(evidence, phones, marks, overall)
        return Judgement(evidence.expected.prompt, hearing, phones, found, scores), state.notices()

    def _weigh(self, evidence: Evidence, state: Conditions) -> tuple[Doubles, Doubles, float]:
        """Each phone's probability of being wrong and its mark, and the most that the sentence may get."""
        cues, marked = evidence.cues, evidence.expected.prompt.language == MARKED_LANGUAGE
        inputs = {"measures": cues.measures[None], "hidden": cues.hidden[None] * marked, "sounds": cues.sounds[None]}
        logits, marks, overall = (output[0].astype(np.float64) for output in self._heads.run(None, inputs))
        slope, offset = self._decisions.calibration
        wrong = 1 / (1 + np.exp(_DOUBT * (state.clipped or state.noisy) - slope * logits - offset))
        # Whatever may be said here is right: a glottal stop, for one.
        wrong[~(evidence.edits.posteriors * wrong_cells(evidence.expected)).any(axis=1)] = 0.0
        expected = evidence.expected
        said = np.bincount(expected.word, evidence.edits.best.lengths) > 0
        guessed = (said & [word.guessed for word in expected.prompt.words])[expected.word]
        wrong[guessed] *= _TRUST_IN_GUESSES
        marks[guessed] = 1 - _TRUST_IN_GUESSES * (1 - marks[guessed])
        return wrong, np.minimum(marks, 1 - 0.9 * wrong), float(overall) if marked else 1.0

    def _scores(self, evidence: Evidence, phones: list[JudgedPhone], marks: Doubles, most: float) -> Scores:
        groups = evidence.expected.groups
        attempted = (np.bincount(groups, [phone.verdict != "deleted" for phone in phones]) > 0)[groups]
        accuracy, completeness = marks[attempted].mean() if attempted.any() else 0.0, attempted.mean()
        fluency = max(1 - hesitations(evidence.edits.best) @ self._decisions.fluency, 0.0)
        overall = min(most, completeness * (accuracy + _FLUENCY_SHARE * (fluency - accuracy)))
        return Scores(*(round(100 * float(share)) for share in (overall, accuracy, fluency, completeness)))


def _lost_to_the_cut(best: Reading) -> Flags:
    """The phones before the first that was said, and that one too unless it is plainly whole."""
    first = int(np.flatnonzero(best.lengths)[0])
    return np.arange(len(best.said)) < first + (first > 0 or best.lengths[first] <= _SLIVER_FRAMES)


def _judged_phones(evidence: Evidence, wrong: Doubles, marks: Doubles, thresholds: Thresholds) -> list[JudgedPhone]:
    expected, best, each = evidence.expected, evidence.edits.best, np.arange(len(wrong))
    names, is_wrong = expected.candidates.phones, wrong_cells(expected)
    # The heads say how likely an error is, and the search which one it would be.
    errors, accents = (evidence.edits.posteriors * cells for cells in (is_wrong, ~is_wrong & ~expected.accepted))
    shares = errors * (wrong / np.maximum(errors.sum(axis=1), 1e-300))[:, None]
    confidence, flagged = shares[:, :-1].sum(axis=1), wrong >= thresholds.wrong
    deleted = flagged & (best.lengths == 0) & (shares[:, -1] > confidence / 4)
    accented = ~flagged & ((marks < thresholds.accented) | (accents.sum(axis=1) > _SURE_ACCENT))
    shares += accents * (accented * (1 - wrong))[:, None]
    shares[each, expected.own] = 1 - shares.sum(axis=1)
    shares[:, -1] = 0.0
    likeliest = np.argsort(-shares, axis=1)[:, :_MOST_HEARD]
    rivals = errors[:, :-1].argmax(axis=1)
    odds = np.take_along_axis(shares, likeliest, axis=1).round(3).tolist()

    phones = []
    for index, (phone, own, columns) in enumerate(
        zip(expected.prompt.phones, expected.own.tolist(), likeliest.tolist(), strict=True)
    ):
        frames = int(best.starts[index]), int(best.ends[index])
        listed = zip(columns, odds[index], strict=True)
        heard = [(phone if column == own else names[column], p) for column, p in listed if p >= _LEAST_HEARD]
        verdict: Verdict = "accented" if accented[index] else "correct"
        # The search cannot hear a glottal stop, so step 2 is left to find it.
        said = phone if frames[0] < frames[1] or own == len(names) else None
        if deleted[index]:
            verdict, heard = "deleted", []
        elif flagged[index]:
            verdict, said = "substituted", said and names[rivals[index]]
        score = round(100 * float(marks[index]))
        phones.append(JudgedPhone(verdict, score, round(float(confidence[index]), 4), heard, said, frames))
    return phones
