"""The face of step 1: from a spectrogram and a prompt to a verdict on each phone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aligner.arrays import Doubles, Flags, Floats
from aligner.errors import InputError
from aligner.features import bursts, hushed
from aligner.prompt import Prompt
from aligner.results import Notice, Scores, Status
from aligner.verdicts import decisions
from aligner.verdicts.candidates import Priors, substitution_priors
from aligner.verdicts.conditions import Conditions, conditions
from aligner.verdicts.cues import wrong_cells
from aligner.verdicts.decisions import MARKED_LANGUAGE, Decisions
from aligner.verdicts.edits import Reading
from aligner.verdicts.evidence import Evidence, gather
from aligner.verdicts.fluency import hesitations
from aligner.verdicts.insertions import Extra, extras
from aligner.verdicts.likeness import likeness
from aligner.verdicts.network import Hearing, Network, open_session
from aligner.verdicts.phone_verdicts import JudgedPhone, judged_phones
from aligner.verdicts.sounds import STRIDE

# The heads never met clipping, and heavy noise is where they err most: there a phone needs more evidence against it.
_DOUBT = 1.0
# Where a word is in no dictionary and the speaker disagrees with our guess, the guess is the likelier to be wrong.
_TRUST_IN_GUESSES = 0.33
_SLIVER_FRAMES = 3
_FLUENCY_SHARE = 0.15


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
        self._heads = open_session(folder / decisions.HEADS_FILE, keep_memory=False)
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
        drowned = bursts(power)
        power = hushed(power, drowned)
        hearing = self._network.hear(power, prompt.language)
        state = conditions(power, hearing, clipped_share, bool(drowned.any()))
        if not state.has_speech:
            return "no_speech", []
        evidence = gather(prompt, hearing, state, substitution_priors(prompt.language, l1, group))
        if likeness(evidence) @ self._decisions.mismatch > 0 or not evidence.edits.best.lengths.any():
            return "mismatch", state.notices()
        wrong, unsaid, marks, overall = self._weigh(evidence, state)
        lost = _lost_to_bursts(evidence.edits.best, drowned[hearing.offset :])
        if state.cut_start:
            lost |= _lost_to_the_cut(evidence.edits.best)
        if lost.any():
            wrong[lost], marks[lost], overall = 0.0, marks[~lost].mean() if not lost.all() else 1.0, 1.0
        phones = judged_phones(evidence, wrong, unsaid, marks, thresholds)
        found = list(extras(evidence.expected, evidence.edits.best, evidence.table))
        scores = self._scores(evidence, phones, marks, overall)
        return Judgement(evidence.expected.prompt, hearing, phones, found, scores), state.notices()

    def _weigh(self, evidence: Evidence, state: Conditions) -> tuple[Doubles, Doubles, Doubles, float]:
        """Each phone's probability of being wrong, and of then being unsaid; its mark; and the sentence's."""
        cues, marked = evidence.cues, evidence.expected.prompt.language == MARKED_LANGUAGE
        inputs = {"measures": cues.measures[None], "hidden": cues.hidden[None] * marked, "sounds": cues.sounds[None]}
        logits, unsaid, marks, overall = (output[0].astype(np.float64) for output in self._heads.run(None, inputs))
        slope, offset = self._decisions.calibration.get(evidence.expected.prompt.language, (1.0, 0.0))
        wrong = 1 / (1 + np.exp(_DOUBT * (state.clipped or state.noisy) - slope * logits - offset))
        # Whatever may be said here is right: a glottal stop, for one.
        wrong[~(evidence.edits.posteriors * wrong_cells(evidence.expected)).any(axis=1)] = 0.0
        expected = evidence.expected
        said = np.bincount(expected.word, evidence.edits.best.lengths) > 0
        guessed = (said & [word.guessed for word in expected.prompt.words])[expected.word]
        wrong[guessed] *= _TRUST_IN_GUESSES
        marks[guessed] = 1 - _TRUST_IN_GUESSES * (1 - marks[guessed])
        return wrong, unsaid, np.minimum(marks, 1 - 0.9 * wrong), float(overall) if marked else 1.0

    def _scores(self, evidence: Evidence, phones: list[JudgedPhone], marks: Doubles, most: float) -> Scores:
        groups = evidence.expected.groups
        attempted = (np.bincount(groups, [phone.verdict != "deleted" for phone in phones]) > 0)[groups]
        accuracy, completeness = marks[attempted].mean() if attempted.any() else 0.0, attempted.mean()
        fluency = max(1 - float(hesitations(evidence.edits.best) @ self._decisions.fluency), 0.0)
        overall = min(most, completeness * (accuracy + _FLUENCY_SHARE * (fluency - accuracy)))
        return Scores(*(round(100 * float(share)) for share in (overall, accuracy, fluency, completeness)))


def _lost_to_bursts(best: Reading, drowned: Flags) -> Flags:
    """The phones in or beside a burst of noise. `drowned` is by mel frame."""
    before = np.concatenate([[0], np.cumsum(drowned)])
    starts, ends = STRIDE * (best.starts - _SLIVER_FRAMES), STRIDE * (best.ends + _SLIVER_FRAMES)
    return np.asarray(before.take(ends, mode="clip") > before.take(starts, mode="clip"))


def _lost_to_the_cut(best: Reading) -> Flags:
    """The phones before the first that was said, and that one too unless it is plainly whole."""
    first = int(np.flatnonzero(best.lengths)[0])
    return np.arange(len(best.said)) < first + (first > 0 or best.lengths[first] <= _SLIVER_FRAMES)
