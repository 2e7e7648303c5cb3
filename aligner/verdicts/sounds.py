"""The sounds that the network tells apart, and the unit of sounds that stands for each phone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from aligner.arrays import Floats
from aligner.model_files import SHIPPED_MODELS, read_toml
from aligner.phonetics import SILENCE, articulations
from aligner.search import Units

# Mel frames to one of the network's frames.
STRIDE = 2
# How many components of its hidden layers the network gives for each frame.
HIDDEN_SIZE = 192

# Columns that follow the sounds in a table of frame scores: the best of all speech, of vowels and of consonants.
ANY_SPEECH, ANY_VOWEL, ANY_CONSONANT = "speech", "vowel", "consonant"
_WILDCARD_FRAMES = {ANY_SPEECH: 5, ANY_VOWEL: 3, ANY_CONSONANT: 3}
# A shorter gap is the closure of a stop.
_PAUSE_FRAMES = 3


@dataclass(frozen=True, slots=True, eq=False)
class SoundSet:
    """Phones that are said with the same sounds share a unit. `unit_of` also knows silence and the wildcards."""

    sounds: tuple[str, ...]
    sounds_of: Mapping[str, tuple[int, ...]]
    unit_of: Mapping[str, int]
    units: Units


@cache
def _table() -> dict[str, Any]:
    return read_toml(SHIPPED_MODELS / "verdicts" / "sounds.toml")


def network_languages() -> list[str]:
    return ["unknown", *_table()["told_languages"]]


def network_language(code: str) -> int:
    known = network_languages()
    return known.index(code) if code in known else 0


def network_input(power: Floats) -> Floats:
    """Whisper's scale, with a floor 70 dB under the speech."""
    return np.asarray(np.log10(power + np.float32(1e-7)) / 4 + 1)


@cache
def sound_set(language: str) -> SoundSet:
    table = _table()
    sounds = tuple(table["sounds"].split())
    spelled = table["phones"] | table["languages"].get(language, {})
    sounds_of = {phone: tuple(map(sounds.index, spelled.get(phone, phone).split())) for phone in articulations()}
    sounds_of[SILENCE] = (sounds.index(SILENCE),) * _PAUSE_FRAMES
    for column, (wildcard, frames) in enumerate(_WILDCARD_FRAMES.items(), len(sounds)):
        sounds_of[wildcard] = (column,) * frames
    distinct = list(dict.fromkeys(sounds_of.values()))
    unit_of = {phone: distinct.index(run) for phone, run in sounds_of.items()}
    return SoundSet(sounds, sounds_of, unit_of, Units.of(distinct, [np.inf] * len(distinct)))
