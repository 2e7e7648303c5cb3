"""Choosing, for each phone of a target language, the first-language model to stand beside it.

Labelled boundaries are the best evidence (Fohr and Mella, 2015), then speech without them, then the models alone.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numba import njit

from aligner.arrays import Doubles, Floats
from aligner.boundaries.guidance import Span
from aligner.boundaries.listener import Hearing, Listener
from aligner.boundaries.parallel import Partners
from aligner.boundaries.partner_table import PartnerTable
from aligner.boundaries.placement import BoundaryAligner
from aligner.comparison.shifts import beyond, reference_marks
from aligner.errors import InputError
from aligner.features import mel_power, seconds
from aligner.hmm import PhoneModels
from aligner.phonetics import SILENCE, distance
from aligner.prompt import Prompt
from aligner.recording import Recording
from aligner.search import FrameScores
from aligner.search.scores import score_live

Labelled = tuple[Recording, Prompt, Sequence[Span]]

_TOLERANCE_MS = 20
# Of forty candidates, one always mends a single boundary by luck.
_FEWEST_MENDED = 2
_FEWEST_TOKENS = 5
# Corpora differ in microphones as well as in language, so acoustics alone may pair phones that are nothing alike.
_FARTHEST = 2.0


class Trial:
    """One labelled recording. Its frames are scored once, and it is then aligned with any partners."""

    def __init__(self, hearing: Hearing, prompt: Prompt, spans: Sequence[Span]) -> None:
        self.phones = set(prompt.phones)
        self._hearing, self._prompt, self._scores = hearing, prompt, FrameScores.of_table(_all_scores(hearing.scores))
        marks = np.array(list(reference_marks(spans))).reshape(-1, 3)
        self._marked, self._sides, self._times = marks[:, 0].astype(int), marks[:, 1].astype(int), marks[:, 2]
        self._shifted: dict[bytes, int] = {}

    @property
    def boundaries(self) -> int:
        return len(self._times)

    def shifted(self, partners: Partners) -> int:
        route = self._hearing.route(self._prompt, partners, self._scores)
        # Most candidates are never taken, and so give a route that has been refined already.
        key = route.units.tobytes() + route.edges.tobytes()
        if key not in self._shifted:
            placed = self._hearing.edges(route)[0][route.spoken[self._marked] + self._sides] * seconds(1)
            self._shifted[key] = beyond((placed - self._times) * 1000, _TOLERANCE_MS)
        return self._shifted[key]


def select_by_boundaries(
    aligner: BoundaryAligner, l1: str, corpus: Iterable[Labelled], advance: Callable[[], None] = lambda: None
) -> PartnerTable:
    """The paper's selection, on learners' recordings. `advance` is called once for each phone of the target."""
    trials, listener = [], None
    for recording, prompt, spans in corpus:
        listener = listener or _pair(aligner, prompt.language, l1)
        trials.append(Trial(listener.listen(mel_power(recording.samples)), prompt, spans))
    if listener is None or not any(trial.boundaries for trial in trials):
        raise InputError("no_boundaries", "The corpus has no labelled boundaries. Give TextGrids, or `spans`.")
    return select_on_trials(listener, trials, advance)


def select_on_trials(
    listener: Listener, trials: Sequence[Trial], advance: Callable[[], None] = lambda: None
) -> PartnerTable:
    """Try each first-language model beside each phone alone, and keep the one that mends most boundaries, if any."""
    target, other = listener.models.members
    partners: dict[str, Sequence[str]] = {}
    for phone in _phones(target):
        holding = [trial for trial in trials if phone in trial.phones]
        # Of candidates that do equally well, the first is kept: the one most like the phone.
        candidates = sorted(_phones(other), key=lambda candidate: distance(phone, candidate))
        shifted = {name: sum(trial.shifted({phone: [name]}) for trial in holding) for name in candidates}
        best = min(shifted, key=shifted.__getitem__)
        if shifted[best] <= sum(trial.shifted({}) for trial in holding) - _FEWEST_MENDED:
            partners[phone] = [best]
        advance()
    total = sum(trial.boundaries for trial in trials)
    before, after = (round(100 * sum(t.shifted(table) for t in trials) / total, 2) for table in ({}, partners))
    evidence = f"percent of {total} labelled boundaries off by more than {_TOLERANCE_MS} ms"
    return PartnerTable(target.language, other.language, "boundaries", evidence, partners, before, after)


def select_by_likelihood(
    aligner: BoundaryAligner, language: str, l1: str, speech: Iterable[tuple[Floats, Prompt]]
) -> PartnerTable:
    """From the spectrograms and transcripts of speech that the models were not trained on.

    On learners' speech, the partner is the model that adds most likelihood to the phone's tokens. On speech in the
    first language, it is the phone whose tokens the target's model explains most nearly as well as their own does.
    """
    listener = _pair(aligner, language, l1)
    unit_of, heard = listener.models.unit_of, Counter[str]()
    fits = defaultdict[tuple[str, str], list[Doubles]](list)
    for power, prompt in speech:
        if prompt.language not in (language, l1):
            raise InputError("unknown_language", f"The corpus must be in {language} or {l1}, not in {prompt.language}.")
        heard[prompt.language] += len(power)
        hearing, alone = listener.listen(power), aligner.listener(prompt.language, None, None)
        route, table = hearing.through(alone).route(prompt, {}), _all_scores(hearing.scores)
        for stretch in route.spoken:
            frames = table[route.edges[stretch] : route.edges[stretch + 1]]
            fits[alone.models.names[route.units[stretch]]].append(_fit_of_each_unit(listener, frames))
    tokens = {name: np.array(rows) for name, rows in fits.items() if len(rows) >= _FEWEST_TOKENS}

    def merit(phone: str, candidate: str) -> float:
        own, beside = unit_of[language, phone], unit_of[l1, candidate]
        if language in heard:
            rows = tokens.get((language, phone))
            gain = 0.0 if rows is None else float(np.maximum(rows[:, beside] - rows[:, own], 0).mean())
            return gain or -np.inf
        rows = tokens.get((l1, candidate))
        return -np.inf if rows is None else float((rows[:, own] - rows[:, beside]).mean())

    kind, frames_heard = ("learners'", heard[language]) if language in heard else ("first-language", heard[l1])
    evidence = f"likelihood on {seconds(frames_heard) / 60:.1f} minutes of {kind} speech"
    return PartnerTable(language, l1, "likelihood", evidence, _best_alike(listener, merit))


def select_by_distance(aligner: BoundaryAligner, language: str, l1: str) -> PartnerTable:
    """The nearest model, by the symmetric Kullback-Leibler divergence between states that lie as far through each."""
    listener = _pair(aligner, language, l1)
    target, other = map(_outlines, listener.models.members)

    def merit(phone: str, candidate: str) -> float:
        (means, variances), (other_means, other_variances) = target[phone], other[candidate]
        gaps = (means - other_means) ** 2
        return -float(((variances + gaps) / other_variances + (other_variances + gaps) / variances).sum())

    return PartnerTable(language, l1, "distance", "divergence between the models", _best_alike(listener, merit))


def _pair(aligner: BoundaryAligner, language: str, l1: str) -> Listener:
    if l1 == language:
        raise InputError("same_language", f"The first language must differ from the target language, {language}.")
    return aligner.listener(language, l1, None)


def _phones(models: PhoneModels) -> list[str]:
    return [phone for phone in models.states if phone != SILENCE]


def _best_alike(listener: Listener, merit: Callable[[str, str], float]) -> dict[str, Sequence[str]]:
    target, other = listener.models.members
    partners: dict[str, Sequence[str]] = {}
    for phone in _phones(target):
        merits = {name: merit(phone, name) for name in _phones(other) if distance(phone, name) <= _FARTHEST}
        if merits and max(merits.values()) > -np.inf:
            partners[phone] = [max(merits, key=merits.__getitem__)]
    return partners


def _fit_of_each_unit(listener: Listener, frames: Floats) -> Doubles:
    """The mean score of a frame, when each unit's states share the frames equally."""
    units, through = listener.models.units, (np.arange(len(frames)) + 0.5) / len(frames)
    states = units.first[:-1] + (through[:, None] * np.diff(units.first)).astype(int)
    return np.asarray(np.take_along_axis(frames, units.density[states], axis=1).mean(axis=0), float)


def _outlines(models: PhoneModels) -> dict[str, tuple[Floats, Floats]]:
    """Each phone's mean and variance at six points along it."""
    starts, weights = models.first_gaussian[:-1], models.weights[:, None]
    means = np.add.reduceat(weights * models.means, starts)
    variances = np.add.reduceat(weights * (models.variances + models.means**2), starts) - means**2
    along = {p: [states[len(states) * (2 * i + 1) // 12] for i in range(6)] for p, states in models.states.items()}
    return {phone: (means[densities], variances[densities]) for phone, densities in along.items()}


@njit(cache=True, nogil=True)
def _all_scores(scores: FrameScores) -> Floats:
    densities = len(scores.columns)
    table, wanted = np.empty((len(scores.table), densities), np.float32), np.arange(densities).astype(np.int32)
    known_at = np.full(densities, -1, np.int32)
    for frame in range(len(table)):
        score_live(scores, frame, wanted, densities, known_at, table[frame])
    return table
