"""The training sets as examples: short utterances, each with a first guess at the sound of every frame."""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aligner.audio import decode
from aligner.errors import InputError
from aligner.features import mel_power
from aligner.hmm import ModelSet
from aligner.phonetics import SILENCE, articulations
from aligner.prompt import Prompt, Word
from aligner.text import make_prompt, transcribe
from aligner.training.corpus import Utterance, compact
from aligner.training.gmm import Recipe, plain_lattice, search, train
from aligner.training.segmentation import cut, fitting
from aligner.verdicts.sounds import sound_set

Row = Mapping[str, Any]
LEARNERS = "learners"
# The sets that share one first-guess HMM.
SOURCES = {
    "de": ("native-de-train", "boundaries-de-train"),
    "fr": ("native-fr-train",),
    "en": ("native-en-train",),
    LEARNERS: ("learners-en-train",),
    "zh": ("native-zh-train",),
    "vi": ("native-vi-train",),
    "other": ("native-other-train",),
}
LONGEST = 10.0
# A learner's phone marked lower than this is no example of the expected sound.
SOUND_MARK = 0.75
# The only French and German sentences by many voices on their own microphones, as the service will hear them.
_HELD_OUT_CORPORA = ("cv-scraps", "fleurs-sample")
_HELD_OUT_SPEAKERS = ("emodb-09", "librivox13634")
# Of the sources that have many speakers, one in this many is held out.
_HELD_OUT_EVERY = {"en": 7, LEARNERS: 5}
_FIRST_GUESS_FRAMES = 1_000_000


@dataclass(frozen=True, slots=True)
class Marks:
    """The experts' means, scaled from 0 to 1."""

    phones: tuple[float, ...]
    overall: float
    accuracy: float
    fluency: float


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    utterance: Utterance
    source: str
    sounds: NDArray[np.int8]
    held_out: bool
    marks: Marks | None


def read_rows(speech: Path, source: str) -> list[Row]:
    lines = (line for name in SOURCES[source] for line in (speech / f"{name}.jsonl").read_text("utf-8").splitlines())
    # Mandarin is only ever a first language, and has more hours than its share of the training would use.
    return [json.loads(line) for line in lines][:: 3 if source == "zh" else 1]


def utterances_of(speech: Path, rows: Sequence[Row], transcripts: Mapping[str, str]) -> Iterator[Utterance]:
    """Rows that have no transcript, or one that cannot be pronounced, are left out."""
    for row in rows:
        text = row.get("text") or row.get("printed_text") or transcripts.get(row["audio"])
        try:
            if "phones" in row:
                prompt = make_prompt(row["language"], phones=row["phones"], alphabet=row.get("alphabet", "ipa"))
            elif text:
                prompt = _with_sounded_e(transcribe(row["language"], text))
            else:
                continue
            power = mel_power(decode((speech / row["audio"]).read_bytes()).samples)
        except InputError:
            continue
        if len(power) > 3 * len(prompt.phones) > 0:
            yield Utterance(row["audio"], row.get("corpus", ""), row["speaker"] or row["id"], prompt, compact(power))


def _with_sounded_e(prompt: Prompt) -> Prompt:
    """Most of the French is verse, in which a word's mute e is said."""

    def sounded(word: Word) -> Word:
        if not (word.text or "").lower().endswith(("e", "es", "ent")) or articulations()[word.phones[-1]].is_vowel:
            return word
        return replace(word, variants=(*word.variants, (*word.phones, "ə")))

    return replace(prompt, words=tuple(map(sounded, prompt.words))) if prompt.language == "fr" else prompt


def first_guess_models(source: str, utterances: Sequence[Utterance]) -> ModelSet:
    phones = sorted({p for u in utterances for w in u.prompt.words for form in (w.phones, *w.variants) for p in form})
    short = [utterance for utterance in utterances if utterance.duration <= 2 * LONGEST]
    frames = sum(len(utterance.log_power) for utterance in short)
    return ModelSet([train(source, phones, short[:: frames // _FIRST_GUESS_FRAMES + 1], Recipe(gaussians=4), {})])


def examples_of(source: str, rows: Sequence[Row], utterances: Sequence[Utterance]) -> list[Example]:
    models = first_guess_models(source, utterances)
    marks = {row["audio"]: _marks(row) for row in rows if "phone_scores" in row}
    if any(utterance.duration > 6 * LONGEST for utterance in utterances):
        # Models that know only the short recordings, which are mostly lone words, cut connected speech badly.
        short = [utterance for utterance in utterances if utterance.duration <= LONGEST]
        long = [utterance for utterance in utterances if utterance.duration > LONGEST]
        models = first_guess_models(source, [*short[::2], *_pieces(models, long[::2])])
    if not marks:
        # Corpus by corpus: beside lone words, whole sentences would look like misfits.
        pieces, corpora = _pieces(models, utterances), sorted({utterance.corpus for utterance in utterances})
        utterances = [u for name in corpora for u in fitting(models, [p for p in pieces if p.corpus == name])]
    return [Example(u, source, _first_guess(models, u), _held_out(source, u), marks.get(u.id)) for u in utterances]


def _pieces(models: ModelSet, utterances: Sequence[Utterance]) -> list[Utterance]:
    pieces = (piece for u in utterances for piece in (cut(models, u) if u.duration > LONGEST else [u]))
    return [piece for piece in pieces if piece.duration <= LONGEST]


def _marks(row: Row) -> Marks:
    phones = tuple(mark / 2 for mark in row["phone_scores"])
    return Marks(phones, row["total"] / 10, row["accuracy"] / 10, row["fluency"] / 10)


def _held_out(source: str, utterance: Utterance) -> bool:
    if source in _HELD_OUT_EVERY:
        return zlib.crc32(utterance.speaker.encode()) % _HELD_OUT_EVERY[source] == 0
    return utterance.corpus in _HELD_OUT_CORPORA or utterance.speaker in _HELD_OUT_SPEAKERS


def _first_guess(models: ModelSet, utterance: Utterance) -> NDArray[np.int8]:
    transcript = plain_lattice(models, utterance.prompt)
    path, sounds_of = search(models, transcript, utterance.power), sound_set(utterance.prompt.language).sounds_of
    sounds = np.empty(len(utterance.log_power), np.int8)
    for label, start, end in zip(transcript.lattice.label[path.edges], path.starts, path.ends, strict=True):
        run = np.array(sounds_of[transcript.slots[label].phone if label >= 0 else SILENCE])
        sounds[start:end] = run[np.arange(end - start) * len(run) // (end - start)]
    return sounds
