"""The face of step 2: it loads models as they are needed, and places phones."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np

from aligner.adaptation.statistics import Statistics
from aligner.adaptation.transform import Transform
from aligner.arrays import Floats
from aligner.boundaries import partner_table
from aligner.boundaries.guidance import EXACT, Span, Trust, silent_within, within_spans
from aligner.boundaries.listener import Hearing, Listener
from aligner.boundaries.network import FRAMES_FILE, BoundaryNetwork
from aligner.boundaries.parallel import Partners, Route, free_route
from aligner.boundaries.refinement import calibrated
from aligner.errors import InputError
from aligner.features import mel_power, seconds
from aligner.hmm import FILE_NAME, ModelSet, PhoneModels
from aligner.languages import languages
from aligner.model_files import SHIPPED_MODELS
from aligner.phonetics import SILENCE
from aligner.prompt import Prompt, Pronunciation, Word
from aligner.recording import SAMPLE_RATE, Recording
from aligner.results import Branch, TimedPhone

NETWORK_FOLDER = "boundaries"
# Step 1 knows better which stretch a phone lies in, and step 2 where exactly it begins.
_STEP_1 = Trust(margin=0.06, reward=1.5)
_LISTENERS_KEPT = 64


@dataclass(frozen=True, slots=True)
class PlacedPhone:
    """A confidence is the probability that a phonetician would put that boundary within 20 ms of ours."""

    start: float
    end: float
    branch: Branch
    start_confidence: float
    end_confidence: float


@dataclass(frozen=True, slots=True)
class Placement:
    """The pronunciation taken for each word, and one entry in `phones` for each of their phones."""

    pronunciations: tuple[Pronunciation, ...]
    phones: tuple[PlacedPhone, ...]


class BoundaryAligner:
    """Thread-safe. A file that `models_dir` lacks is taken from the shipped models."""

    def __init__(self, models_dir: Path = SHIPPED_MODELS) -> None:
        self._folders = (Path(models_dir), SHIPPED_MODELS)
        self.models = cache(self._load_models)
        self.partners = cache(self._load_partners)
        self.listener = lru_cache(_LISTENERS_KEPT)(self._make_listener)

    def warm(self) -> None:
        """Load every model and run every kernel, so that the first request is as quick as any."""
        recording = Recording(np.random.default_rng(0).normal(0, 0.1, SAMPLE_RATE // 4).astype(np.float32))
        power = mel_power(recording.samples)
        for language in (language for language in languages().values() if language.target):
            prompt = Prompt(language.code, (Word(language.phones[:1]),))
            for l1 in languages():
                self.place(recording, power, prompt, l1=l1, windows=[(0.1, 0.2)])

    def version(self, language: str) -> str:
        """Changes whenever the language's HMMs do."""
        return self.models(language).version

    def place(
        self,
        recording: Recording,
        power: Floats,
        prompt: Prompt,
        *,
        l1: str | None = None,
        transform: Transform | None = None,
        partners: Partners | None = None,
        windows: Sequence[Span] | None = None,
        ignored: Sequence[tuple[float, float]] = (),
    ) -> Placement:
        """Align a prompt that is taken to be true.

        `partners` replaces the pair's own table. `windows` says roughly where each of `prompt.phones` lies, and
        `ignored` where there is speech that the prompt lacks.
        """
        hearing, beside = self._listen(power, prompt, l1, transform), self._beside(prompt, l1, partners)
        models, steered = hearing.listener.models, hearing.scores
        if windows is not None:
            steered = within_spans(steered, models, beside, prompt.phones, windows, _STEP_1)
        route = hearing.route(prompt, beside, silent_within(steered, models, ignored))
        edges, confidences = hearing.edges(route)
        times = np.minimum(seconds(1) * edges, recording.duration).round(4).tolist()
        sure = calibrated(confidences).round(3).tolist()
        units = route.units.tolist()
        phones = (
            PlacedPhone(times[i], times[i + 1], Branch(*models.names[units[i]]), sure[i], sure[i + 1])
            for i in route.spoken.tolist()
        )
        return Placement(route.pronunciations, tuple(phones))

    def recognise(
        self, recording: Recording, power: Floats, prompt: Prompt, *, l1: str | None = None
    ) -> tuple[list[TimedPhone], list[TimedPhone]]:
        """A forced alignment with the target language's models alone, and free recognition with both languages'."""
        hearing = self._listen(power, prompt, l1, None)
        models = hearing.listener.models
        free = free_route(models, hearing.scores, hearing.listener.costs)
        return _timed(models, hearing.route(prompt, {})), _timed(models, free)

    def statistics(
        self,
        recording: Recording,
        prompt: Prompt,
        *,
        l1: str | None = None,
        partners: Partners | None = None,
        left_out: Collection[int] = (),
        spans: Sequence[Span] | None = None,
    ) -> Statistics:
        """What one recording contributes to MLLR.

        The frames of the phones that `left_out` indexes teach nothing. `spans` holds each phone's times, where a person
        or an assessment has given them. Both follow `prompt.phones`, so with either the words' variants are not tried.
        """
        if left_out or spans is not None:
            prompt = Prompt(
                prompt.language, tuple(Word(word.phones) for word in prompt.words), "ipa", prompt.has_word_marks
            )
        hearing = self._listen(mel_power(recording.samples), prompt, l1, None)
        models, beside = hearing.listener.models, self._beside(prompt, l1, partners)
        steered = None if spans is None else within_spans(hearing.scores, models, beside, prompt.phones, spans, EXACT)
        route = hearing.route(prompt, beside, steered)
        densities = route.densities.copy()
        for stretch in route.spoken[list(left_out)]:
            densities[route.edges[stretch] : route.edges[stretch + 1]] = -1
        return Statistics.of(ModelSet(models.members), hearing.scores.features, densities)

    @cached_property
    def network(self) -> BoundaryNetwork | None:
        path = self._find(NETWORK_FOLDER, FRAMES_FILE)
        return BoundaryNetwork(path.parent) if path else None

    def _listen(self, power: Floats, prompt: Prompt, l1: str | None, transform: Transform | None) -> Hearing:
        if len(power) < sum(min(map(len, (word.phones, *word.variants))) for word in prompt.words) or not len(power):
            raise InputError(
                "audio_too_short",
                "The recording is too short to hold the expected phones. Send all of it, or expect fewer phones.",
            )
        return self.listener(prompt.language, self._usable(prompt.language, l1), transform).listen(power)

    def _usable(self, language: str, l1: str | None) -> str | None:
        return l1 if l1 != language and l1 in languages() else None

    def _beside(self, prompt: Prompt, l1: str | None, partners: Partners | None) -> Partners:
        if not self._usable(prompt.language, l1):
            return {}
        return self.partners(prompt.language, l1) if partners is None else partners

    def _make_listener(self, language: str, l1: str | None, transform: Transform | None) -> Listener:
        members = [self.models(code) for code in (language, l1) if code]
        return Listener([transform.apply(models) if transform else models for models in members], self.network)

    def _load_models(self, language: str) -> PhoneModels:
        if path := self._find(language, FILE_NAME):
            return PhoneModels.load(path)
        raise InputError(
            "unknown_language", f"There are no phone models for {language!r}. Make some with saywell train."
        )

    def _load_partners(self, language: str, l1: str) -> Partners:
        path = self._find(f"{language}-{l1}", partner_table.FILE_NAME)
        return partner_table.PartnerTable.load(path).partners if path else {}

    def _find(self, folder: str, name: str) -> Path | None:
        return next((path for root in self._folders if (path := root / folder / name).is_file()), None)


def _timed(models: ModelSet, route: Route) -> list[TimedPhone]:
    names, times = (models.names[unit] for unit in route.units.tolist()), [seconds(e) for e in route.edges.tolist()]
    return [
        TimedPhone(phone, None if phone == SILENCE else language, start, end)
        for (language, phone), start, end in zip(names, times, times[1:], strict=False)
    ]
