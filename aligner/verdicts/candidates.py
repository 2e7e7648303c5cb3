"""What a learner might say in place of each phone, and how likely that is before any audio is heard."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from aligner.arrays import Flags, Floats, Ints
from aligner.languages import languages
from aligner.model_files import SHIPPED_MODELS, read_toml
from aligner.phonetics import SILENCE, distance
from aligner.verdicts.sounds import sound_set

# For each expected phone, the probability of each substitute; `-` stands for leaving the phone out.
Priors = Mapping[str, Mapping[str, float]]
NOTHING = "-"

_ERROR_RATE = 0.05
_DELETION_RATE = 0.006
# Each feature that differs makes a substitute this many times less likely, as a logarithm.
_PER_FEATURE = 0.9
# Against a sound of the target language: one that the learner's first language has, and any other.
_FIRST_LANGUAGE_SHARE, _FOREIGN_SHARE = 0.3, 0.08
# However often a group makes an error, a right sound starts ahead of it: a prior never outvotes clear audio.
_HIGHEST_PRIOR = 0.25
# A foreign sound nearer than one phonemic contrast is the expected phone with an accent.
_ACCENT_DISTANCE = 1.0
_AFFRICATES = ("ts", "tʃ", "dʒ")


@dataclass(frozen=True, slots=True, eq=False)
class Candidates:
    """Rows are the language's phones. Columns are `phones`, one for each unit of sounds, and then "not said"."""

    language: str
    phones: tuple[str, ...]
    units: Ints
    row_of: Mapping[str, int]
    column_of: Mapping[str, int]
    distances: Floats
    is_foreign: Flags
    is_accent: Flags


@cache
def candidates(language: str) -> Candidates:
    own, sounds = languages()[language].phones, sound_set(language)
    # The language's own spelling of a sound comes first, and so wins.
    named: dict[int, str] = {}
    for phone in (*own, *sounds.sounds, *_AFFRICATES):
        if any(sounds.sounds[sound] != SILENCE for sound in sounds.sounds_of[phone]):
            named.setdefault(sounds.unit_of[phone], phone)
    units, phones = list(named), tuple(named.values())
    column_of = {phone: units.index(unit) for phone, unit in sounds.unit_of.items() if unit in named}
    distances = np.array([[*(distance(row, column) for column in phones), 3.0] for row in own], np.float32)
    is_foreign = np.array([*(phone not in own for phone in phones), False])
    return Candidates(
        language,
        phones,
        np.array(units, np.int32),
        {phone: row for row, phone in enumerate(own)},
        column_of | {NOTHING: len(phones)},
        distances,
        is_foreign,
        is_foreign & (distances < _ACCENT_DISTANCE),
    )


@cache
def pair_priors(language: str, l1: str | None) -> Priors:
    path = SHIPPED_MODELS / f"{language}-{l1}" / "priors.toml"
    return read_toml(path) if l1 in languages() and path.exists() else {}


@cache
def _general_priors(language: str, l1: str | None) -> Floats:
    table = candidates(language)
    share = np.where(table.is_foreign, _FOREIGN_SHARE, 1.0)
    for phone in languages()[l1].phones if l1 else ():
        if phone in table.column_of:
            share[table.column_of[phone]] = max(share[table.column_of[phone]], _FIRST_LANGUAGE_SHARE)
    priors = share * np.exp(-_PER_FEATURE * table.distances) * (table.distances > 0)
    priors *= _ERROR_RATE / priors.sum(axis=1, keepdims=True)
    priors[:, -1] = _DELETION_RATE
    # A learner of unknown origin may make any group's errors.
    for first in [l1] if l1 else languages():
        _raise(priors, table, pair_priors(language, first), 1.0 if l1 else 0.1)
    return np.asarray(priors, np.float32)


def _raise(priors: Floats, table: Candidates, known: Priors, scale: float) -> None:
    for phone, substitutes in known.items():
        for substitute, probability in substitutes.items():
            if phone in table.row_of and substitute in table.column_of:
                cell = table.row_of[phone], table.column_of[substitute]
                priors[cell] = max(priors[cell], min(scale * probability, _HIGHEST_PRIOR))


def substitution_priors(language: str, l1: str | None, group: Priors | None = None) -> Floats:
    """A probability for each cell of `candidates(language)`, raised where a group's own priors say so."""
    priors = _general_priors(language, l1 if l1 in languages() else None)
    if group:
        priors = priors.copy()
        _raise(priors, candidates(language), group, 1.0)
    return priors
