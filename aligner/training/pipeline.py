"""From a corpus to one language's phone models: what `saywell train` does."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from aligner.arrays import Doubles
from aligner.boundaries import BoundaryAligner
from aligner.boundaries.guidance import Span
from aligner.boundaries.listener import Listener
from aligner.boundaries.parallel import Route
from aligner.corpus import Entry
from aligner.errors import InputError
from aligner.features import mel_power, seconds
from aligner.hmm import ModelSet, PhoneModels
from aligner.languages import Language
from aligner.phonetics import SILENCE, nearest
from aligner.prompt import Word
from aligner.training.corpus import Utterance, compact
from aligner.training.gmm import Recipe, train
from aligner.training.segmentation import LONGEST, cut, fitting

# Starts a named stage of so many steps, and returns what to call after each.
Stage = Callable[[str, int], Callable[[], None]]

# A flat start needs short utterances. With fewer seconds of them, shipped models cut and check the corpus instead.
_ENOUGH_FOR_A_FLAT_START = 300.0
_FIRST_UTTERANCES = 3000
_FIRST_RECIPE = Recipe(gaussians=8)


def quietly(name: str, steps: int) -> Callable[[], None]:
    return lambda: None


@dataclass(slots=True)
class Speech:
    """`spans` holds the phones' times for the utterances, by id, whose boundaries are known."""

    utterances: list[Utterance] = field(default_factory=list)
    spans: dict[str, Sequence[Span]] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)


def load_speech(entries: Sequence[Entry], stage: Stage = quietly) -> Speech:
    speech, advance = Speech(), stage("Reading audio", len(entries))
    for number, entry in enumerate(entries):
        advance()
        try:
            power = mel_power(entry.recording().samples)
        except InputError as error:
            if error.code == "bad_spans":
                raise
            speech.skipped.append(error.detail)
            continue
        if len(power) < 3 * len(entry.prompt.phones):
            speech.skipped.append(f"{entry.audio}: the recording is too short for its transcript.")
            continue
        speech.utterances.append(
            Utterance(f"{number}:{entry.id}", entry.corpus, entry.speaker, entry.prompt, compact(power))
        )
        if entry.spans:
            speech.spans[speech.utterances[-1].id] = entry.spans
    if not speech.utterances:
        raise InputError("empty_corpus", f"No recording of the corpus can be used. {speech.skipped[0]}")
    return speech


def cleaned(language: Language, speech: Speech, stage: Stage = quietly) -> tuple[Speech, PhoneModels]:
    """Long recordings cut into utterances, without those whose transcript does not fit; and the models that judged."""
    short = [utterance for utterance in speech.utterances if utterance.duration <= LONGEST]
    if sum(utterance.duration for utterance in short) < _ENOUGH_FOR_A_FLAT_START:
        models = _borrowed(language)
    else:
        sample = short[:: len(short) // _FIRST_UTTERANCES + 1]
        models = trained(language, Speech(sample, speech.spans), _FIRST_RECIPE, stage, "Flat start")
    judge, pieces = ModelSet([models]), list[Utterance]()
    unlabelled = [utterance for utterance in speech.utterances if utterance.id not in speech.spans]
    advance = stage("Cutting and checking", len(unlabelled) + 1)
    for utterance in unlabelled:
        pieces += cut(judge, utterance) if utterance.duration > LONGEST else [utterance]
        advance()
    kept = fitting(judge, pieces) if pieces else []
    advance()
    used = {utterance.id.rpartition("@")[0] for utterance in kept} | {utterance.id for utterance in kept}
    misfits = [f"{u.id.partition(':')[2]}: the transcript does not fit." for u in unlabelled if u.id not in used]
    kept += [utterance for utterance in speech.utterances if utterance.id in speech.spans]
    if not kept:
        raise InputError("empty_corpus", "No transcript of the corpus fits its recording. Check the language.")
    return Speech(kept, speech.spans, speech.skipped + misfits), models


def with_boundaries(speech: Speech, listener: Listener, stage: Stage = quietly) -> Speech:
    """The same speech, with the listener's boundaries wherever no person has placed any."""
    placed, advance = (
        Speech([], dict(speech.spans), speech.skipped),
        stage("Placing boundaries", len(speech.utterances)),
    )
    for utterance in speech.utterances:
        if utterance.id in speech.spans:
            placed.utterances.append(utterance)
        else:
            hearing = listener.listen(utterance.power)
            route = hearing.route(utterance.prompt, {})
            placed.utterances.append(as_said(utterance, route))
            placed.spans[utterance.id] = spans_of(route, hearing.edges(route)[0])
        advance()
    return placed


def as_said(utterance: Utterance, route: Route) -> Utterance:
    return replace(utterance, prompt=replace(utterance.prompt, words=tuple(map(Word, route.pronunciations))))


def spans_of(route: Route, edges: Doubles) -> list[Span]:
    return [(start, end) for start, end in (seconds(1) * edges[route.spoken[:, None] + np.arange(2)]).tolist()]


def trained(
    language: Language, speech: Speech, recipe: Recipe, stage: Stage = quietly, name: str = "Training"
) -> PhoneModels:
    advance = stage(name, len(recipe.sizes) * len(speech.utterances))
    return train(language.code, language.phones, speech.utterances, recipe, language.compounds, advance, speech.spans)


def hours_by_corpus(utterances: Iterable[Utterance]) -> Mapping[str, tuple[float, int]]:
    """Each corpus's hours and speakers, the largest first."""
    grouped: dict[str, list[Utterance]] = {}
    for utterance in utterances:
        grouped.setdefault(utterance.corpus, []).append(utterance)
    sizes = {
        corpus: (sum(u.duration for u in group) / 3600, len({u.speaker for u in group}))
        for corpus, group in grouped.items()
    }
    return dict(sorted(sizes.items(), key=lambda item: -item[1][0]))


def _borrowed(language: Language) -> PhoneModels:
    """The language's shipped models or, for a new language, the nearest English ones."""
    shipped = BoundaryAligner()
    try:
        models = shipped.models(language.code)
    except InputError:
        models = shipped.models("en")
    spoken = [phone for phone in models.states if phone != SILENCE]
    states = {phone: models.states[nearest(phone, spoken)] for phone in language.phones}
    return replace(models, language=language.code, states={**models.states, **states})
