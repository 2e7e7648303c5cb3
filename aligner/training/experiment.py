"""Fohr and Mella's comparison of seven model sets, and their sweeps, on any labelled corpus of learners."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from rapidfuzz.distance import Indel

from aligner.adaptation import Statistics, estimate
from aligner.adaptation.partners import Trial, select_on_trials
from aligner.boundaries import BoundaryAligner, Partners
from aligner.boundaries.guidance import Span
from aligner.boundaries.listener import Listener
from aligner.boundaries.parallel import free_route
from aligner.comparison import Comparison, Segment
from aligner.comparison.report import new_figure, save_figure
from aligner.corpus import Entry
from aligner.errors import InputError
from aligner.features import mel_power
from aligner.hmm import PhoneModels
from aligner.languages import languages
from aligner.prompt import Word
from aligner.text import transcribe
from aligner.training.corpus import Utterance, compact
from aligner.training.gmm import Recipe
from aligner.training.pipeline import Speech, Stage, quietly, spans_of, trained

GAUSSIANS = (1, 2, 4, 8, 16)
STOP_STATES = (2, 3, 4)
# Two readings of one sentence share at least this much of their phones.
_SAME_SENTENCE = 0.7

# Makes a listener and its partners for a test speaker, from the recordings of the other speakers.
_System = Callable[[Sequence[Entry]], tuple[Listener, Partners]]


@dataclass(frozen=True, slots=True)
class Row:
    """`note` says how the corpus falls short of the paper's method. Without a comparison, it says what is missing."""

    name: str
    paper: float | None
    comparison: Comparison | None
    note: str = ""


@dataclass(slots=True)
class Results:
    model_sets: list[Row] = field(default_factory=list)
    # By what is swept, then by how the models were trained, then by the value.
    sweeps: dict[str, dict[str, dict[int, Comparison]]] = field(default_factory=dict)


def split_by_sentence(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Halves that share no sentence. Readings are matched by their text or, failing that, by their phones."""
    sentences: list[list[Entry]] = []
    for entry in entries:
        group = next((group for group in sentences if _same_sentence(entry, group[0])), None)
        if group is None:
            sentences.append(group := [])
        group.append(entry)
    if len(sentences) < 2:
        raise InputError(
            "too_little_speech", "All recordings are of one sentence. Give at least two, or a test corpus."
        )
    halves: tuple[list[Entry], list[Entry]] = ([], [])
    for group in sorted(sentences, key=len, reverse=True):
        min(halves, key=len).extend(group)
    return halves


def _same_sentence(first: Entry, second: Entry) -> bool:
    if first.text and second.text:
        return first.text.casefold().split() == second.text.casefold().split()
    return Indel.normalized_similarity(first.prompt.phones, second.prompt.phones) >= _SAME_SENTENCE


def _name(word: Word) -> object:
    return word.text.casefold() if word.text else word.phones


class Experiment:
    """Each test speaker is aligned by models that were trained and adapted without them.

    Words that the training half holds are aligned but not scored, so the two halves share no vocabulary.
    """

    def __init__(
        self,
        aligner: BoundaryAligner,
        training: Sequence[Entry],
        test: Sequence[Entry],
        l1: str,
        stage: Stage = quietly,
    ) -> None:
        if not all(entry.spans for entry in (*training, *test)):
            raise InputError("no_boundaries", "Every learner's recording needs boundaries. Give TextGrids, or `spans`.")
        self._aligner, self._training, self._test, self._stage = aligner, training, test, stage
        self._language, self._l1 = languages()[test[0].prompt.language], l1
        self._vocabulary = {_name(word) for entry in training for word in entry.prompt.words}
        self._utterance = cache(self._load)
        self._statistics = cache(self._gather)

    def run(self, native: Sequence[Entry] = (), l1_native: Sequence[Entry] = (), sweeps: bool = True) -> Results:
        """`native` and `l1_native` are native speakers of the two languages, recorded as the learners were."""
        code, results = self._language.code, Results()

        def adapted(manual: bool, fixed: Sequence[Entry] | None = None) -> _System:
            return lambda others: (Listener([self._adapted(code, others if fixed is None else fixed, manual)]), {})

        def parallel(others: Sequence[Entry]) -> tuple[Listener, Partners]:
            absent = {entry.speaker for entry in self._training} - {entry.speaker for entry in others}
            l1_others = [entry for entry in l1_native if entry.speaker not in absent]
            listener = Listener([self._adapted(code, native, False), self._adapted(self._l1, l1_others, False)])
            trials = [Trial(listener.listen(self._utterance(e).power), e.prompt, e.spans or ()) for e in others]
            return listener, select_on_trials(listener, trials).partners

        def saywell(others: Sequence[Entry]) -> tuple[Listener, Partners]:
            return self._aligner.listener(code, self._l1, None), self._aligner.partners(code, self._l1)

        unadapted = [name for name, given in ((code, native), (self._l1, l1_native)) if not given]
        plan: list[tuple[str, float | None, _System | None, str]] = [
            ("Native L2 models", 20.4, adapted(False, ()), ""),
            ("MLLR on native speech, auto", 19.6, adapted(False, native) if native else None, _caveat(native, False)),
            ("MLLR on native speech, manual", 19.4, adapted(True, native) if native else None, _caveat(native, True)),
            ("MLLR on learner speech, auto", 19.3, adapted(False), _caveat(self._training, False)),
            ("MLLR on learner speech, manual", 18.8, adapted(True), ""),
            (
                "Parallel L2 and L1 models",
                17.8,
                parallel,
                f"no speech to adapt {', '.join(unadapted)}" if unadapted else "",
            ),
            ("Trained on learner speech", 16.6, self._trained(Recipe(), by_hand=True), ""),
            ("Saywell: parallel models and network", None, saywell, "the installed models, with no further fitting"),
        ]
        advance = self._stage("Model sets", len(plan))
        for name, paper, system, note in plan:
            results.model_sets.append(Row(name, paper, self._measure(system) if system else None, note))
            advance()
        if sweeps:
            self._sweep(results, "Gaussians a state", {count: Recipe(gaussians=count) for count in GAUSSIANS})
            self._sweep(results, "States a stop", {count: Recipe(stop_states=count) for count in STOP_STATES})
        return results

    def _sweep(self, results: Results, name: str, recipes: dict[int, Recipe]) -> None:
        advance = self._stage(name, 2 * len(recipes))
        for start, by_hand in (("flat start", False), ("manual boundaries", True)):
            for value, recipe in recipes.items():
                comparison = self._measure(self._trained(recipe, by_hand))
                results.sweeps.setdefault(name, {}).setdefault(start, {})[value] = comparison
                advance()

    def _measure(self, system: _System) -> Comparison:
        comparison, built = Comparison(), dict[str | None, tuple[Listener, Partners]]()
        known = {entry.speaker for entry in self._training}
        for entry in self._test:
            # Speakers whom the training half lacks can all share one set of models.
            left_out = entry.speaker if entry.speaker in known else None
            if left_out not in built:
                others = [other for other in self._training if other.speaker != left_out]
                if not others:
                    raise InputError("too_little_speech", "One speaker cannot be left out. Name at least two speakers.")
                built[left_out] = system(others)
            listener, partners = built[left_out]
            hearing = listener.listen(self._utterance(entry).power)
            route, phones = hearing.route(entry.prompt, partners), entry.prompt.phones
            placed = [
                Segment(p, *span) for p, span in zip(phones, spans_of(route, hearing.edges(route)[0]), strict=True)
            ]
            comparison.add(entry.id, entry.speaker, self._reference(entry), placed)
        if not comparison.shifts:
            raise InputError("too_little_speech", "Every test word is in the training half too. Use other sentences.")
        return comparison

    def _reference(self, entry: Entry) -> list[Segment]:
        new = [_name(word) not in self._vocabulary for word in entry.prompt.words for _ in word.phones]
        marked = zip(entry.prompt.phones, entry.spans or (), new, strict=True)
        return [Segment(phone, *(span if is_new else (None, None))) for phone, span, is_new in marked]

    def _trained(self, recipe: Recipe, by_hand: bool) -> _System:
        def system(others: Sequence[Entry]) -> tuple[Listener, Partners]:
            spans: dict[str, Sequence[Span]] = {self._utterance(e).id: e.spans or () for e in others if by_hand}
            return Listener([trained(self._language, Speech(list(map(self._utterance, others)), spans), recipe)]), {}

        return system

    def _adapted(self, language: str, entries: Sequence[Entry], manual: bool) -> PhoneModels:
        statistics = sum((self._statistics(entry, manual) for entry in entries), Statistics())
        return estimate(statistics, self._aligner.models).apply(self._aligner.models(language))

    def _gather(self, entry: Entry, manual: bool) -> Statistics:
        listener = Listener([self._aligner.models(entry.prompt.language)])
        hearing = listener.listen(self._utterance(entry).power)
        if manual:
            words = tuple(Word(word.phones) for word in entry.prompt.words)
            route = hearing.route(replace(entry.prompt, words=words), {})
        elif entry.text or not entry.transcribed:
            route = hearing.route(
                transcribe(entry.prompt.language, entry.text) if entry.transcribed else entry.prompt, {}
            )
        else:
            route = free_route(listener.models, hearing.scores, listener.costs)
        return Statistics.of(listener.models, hearing.scores.features, route.densities)

    @staticmethod
    def _load(entry: Entry) -> Utterance:
        power = compact(mel_power(entry.recording().samples))
        return Utterance(str(entry.audio), entry.corpus, entry.speaker, entry.prompt, power)


def _caveat(entries: Sequence[Entry], manual: bool) -> str:
    if not entries:
        return "no native speech was given"
    if manual and not all(entry.transcribed for entry in entries):
        return "no phonetician's phones: the dictionary's first pronunciation stands in"
    if not manual and any(entry.transcribed and not entry.text for entry in entries):
        return "no text to pronounce: free phone recognition stands in"
    return ""


def plot(results: Results, path: Path) -> None:
    """Each model set beside the paper's figure, and the sweeps."""
    figure = new_figure()
    axes = figure.subplots(1, 1 + len(results.sweeps), squeeze=False, width_ratios=[2] + [1] * len(results.sweeps))[0]
    rows = [(row, row.comparison.share(20)) for row in results.model_sets if row.comparison][::-1]
    axes[0].barh([row.name for row, _ in rows], [share.percent for _, share in rows], label="This corpus")
    for position, (_, share) in enumerate(rows):
        axes[0].plot([share.low, share.high], [position, position], "k-")
    axes[0].plot([row.paper for row, _ in rows], range(len(rows)), "D", color="C1", label="Fohr and Mella")
    axes[0].set(xlabel="Boundaries off by more than 20 ms (%)")
    axes[0].legend()
    for panel, (name, curves) in zip(axes[1:], results.sweeps.items(), strict=True):
        for start, points in curves.items():
            panel.plot(list(map(str, points)), [c.share(20).percent for c in points.values()], "o-", label=start)
        panel.set(xlabel=name, ylabel="Off by more than 20 ms (%)")
        panel.legend()
    save_figure(figure, path)
