"""The engine: step 1 decides what was said, and step 2 where."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from aligner import reporting, text
from aligner.adaptation import Transform
from aligner.arrays import Floats
from aligner.audio import decode
from aligner.boundaries import BoundaryAligner, Partners, PlacedPhone
from aligner.features import mel_power
from aligner.languages import languages, primary_subtag
from aligner.model_files import SHIPPED_MODELS
from aligner.prompt import Prompt, Word
from aligner.recording import Recording
from aligner.results import Alignment, Assessment, Notice, Strictness, TimedPhone
from aligner.samples import samples
from aligner.verdicts.candidates import Priors, substitution_priors
from aligner.verdicts.judge import Judge, Judgement

_NAMED_GUESSES = 10
_VERDICTS_FOLDER = "verdicts"
_MODEL_SUFFIXES = (".npz", ".onnx", ".toml", ".xz", ".json")


class Engine:
    """Models load when first needed, and once. One engine may serve many threads.

    HMMs, partner tables or a `verdicts` folder in `models_dir` take the place of the shipped ones.
    """

    def __init__(self, models_dir: Path = SHIPPED_MODELS) -> None:
        self._models_dir = Path(models_dir)
        self.boundaries = BoundaryAligner(self._models_dir)

    @cached_property
    def _judge(self) -> Judge:
        own = self._models_dir / _VERDICTS_FOLDER
        return Judge(own if own.is_dir() else SHIPPED_MODELS / _VERDICTS_FOLDER)

    @cached_property
    def version(self) -> str:
        """A digest of the model files: it changes whenever one of them does."""
        digest = hashlib.sha256()
        for folder in dict.fromkeys((SHIPPED_MODELS, self._models_dir)):
            for path in sorted(path for path in folder.rglob("*") if path.suffix in _MODEL_SUFFIXES):
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:12]

    def warm(self) -> None:
        """Load every model and run every kernel, so that the first call is as quick as any."""
        text.warm()
        self.boundaries.warm()
        for language, sample in {sample.language: sample for sample in samples().values()}.items():
            self.assess(decode(sample.audio.read_bytes()), text.make_prompt(language, text=sample.text))
            for l1 in languages():
                substitution_priors(language, l1)
        _ = self.version

    def assess(
        self,
        recording: Recording,
        prompt: Prompt,
        *,
        l1: str | None = None,
        strictness: Strictness = "standard",
        transform: Transform | None = None,
        partners: Partners | None = None,
        priors: Priors | None = None,
    ) -> Assessment:
        """Judge each expected phone, and place those that were said.

        `transform` adapts step 2's models, `partners` replaces the pair's partner table, and `priors` adds a group's
        own substitutions to those of its first language.
        """
        power, l1 = mel_power(recording.samples), _first_language(l1)
        judgement, notices = self._judge.judge(power, recording.clipped_share, prompt, l1, strictness, priors)
        about = prompt.language, l1, prompt.alphabet, round(recording.duration, 4)
        warnings = (*notices, *_notices(prompt, l1))
        if isinstance(judgement, str):
            return Assessment(judgement, *about, None, (), (), (), warnings)
        words, phones = reporting.assessed(judgement, self._place(recording, power, judgement, l1, transform, partners))
        insertions = tuple(reporting.insertions(judgement, phones))
        return Assessment("scored", *about, judgement.scores, words, phones, insertions, warnings)

    def align(
        self,
        recording: Recording,
        prompt: Prompt,
        *,
        l1: str | None = None,
        transform: Transform | None = None,
        partners: Partners | None = None,
    ) -> Alignment:
        """Place the phones of a prompt that is taken to be a true transcript."""
        power, l1 = mel_power(recording.samples), _first_language(l1)
        placement = self.boundaries.place(recording, power, prompt, l1=l1, transform=transform, partners=partners)
        words, phones = reporting.aligned(prompt, placement)
        duration = round(recording.duration, 4)
        return Alignment(prompt.language, l1, prompt.alphabet, duration, words, phones, tuple(_notices(prompt, l1)))

    def recognise(
        self, recording: Recording, prompt: Prompt, *, l1: str | None = None
    ) -> tuple[list[TimedPhone], list[TimedPhone]]:
        """The reference and the hypothesis of time-based phoneme scoring."""
        return self.boundaries.recognise(recording, mel_power(recording.samples), prompt, l1=_first_language(l1))

    def _place(
        self,
        recording: Recording,
        power: Floats,
        judgement: Judgement,
        l1: str | None,
        transform: Transform | None,
        partners: Partners | None,
    ) -> list[PlacedPhone | None]:
        """Step 2 aligns what was said, near where step 1 heard it."""
        prompt, seconds, judged = judgement.prompt, judgement.hearing.seconds, iter(judgement.phones)
        said = (tuple(phone for _ in word.phones if (phone := next(judged).said)) for word in prompt.words)
        placement = self.boundaries.place(
            recording,
            power,
            Prompt(prompt.language, tuple(Word(phones) for phones in said if phones), "ipa", prompt.has_word_marks),
            l1=l1,
            transform=transform,
            partners=partners,
            windows=[(seconds(phone.frames[0]), seconds(phone.frames[1])) for phone in judgement.phones if phone.said],
            ignored=[(seconds(extra.start), seconds(extra.end)) for extra in judgement.extras],
        )
        placed = iter(placement.phones)
        return [next(placed) if phone.said else None for phone in judgement.phones]


def _first_language(tag: str | None) -> str | None:
    return primary_subtag(tag or "") or None


def _notices(prompt: Prompt, l1: str | None) -> Iterator[Notice]:
    if guessed := list(dict.fromkeys(word.text or "" for word in prompt.words if word.guessed)):
        names = ", ".join(guessed[:_NAMED_GUESSES]) + "…" * (len(guessed) > _NAMED_GUESSES)
        yield Notice("guessed_words", f"These words are in no dictionary, so their phones are a guess: {names}")
    if l1 and l1 not in languages():
        known = ", ".join(languages())
        yield Notice(
            "no_l1_model", f"There is no model of the first language {l1[:40]!r}, so none was used. There are: {known}."
        )
