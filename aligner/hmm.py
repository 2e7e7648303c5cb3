"""One language's GMM-HMM phone models."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from aligner.arrays import Floats, Ints
from aligner.errors import InputError
from aligner.phonetics import SILENCE
from aligner.search import Mixtures, Units

FORMAT_VERSION = 1
FILE_NAME = "hmm.npz"
# For each state that a hurried phone jumps over: dear enough that it happens only when time really is short.
HURRY_COST = 12.0

_ARRAYS = ("stay", "first_gaussian", "weights", "means", "variances")


@dataclass(frozen=True, eq=False)
class PhoneModels:
    """`states` gives each phone's densities in order; density `d` owns Gaussians `first_gaussian[d]` onwards."""

    language: str
    states: Mapping[str, tuple[int, ...]]
    stay: Floats
    first_gaussian: Ints
    weights: Floats
    means: Floats
    variances: Floats

    @cached_property
    def owners(self) -> list[tuple[str, float]]:
        """For each density: the first phone that has it, and how far through that phone it lies, from 0 to 1."""
        owners = [(SILENCE, 0.5)] * len(self.stay)
        for phone, states in reversed(list(self.states.items())):
            for position, density in enumerate(states):
                owners[density] = (phone, (position + 0.5) / len(states))
        return owners

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(b"".join(getattr(self, name).tobytes() for name in _ARRAYS)).hexdigest()[:12]

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez_compressed(
                file,
                format_version=FORMAT_VERSION,
                language=self.language,
                phones=list(self.states),
                state_counts=[len(states) for states in self.states.values()],
                densities=np.concatenate(list(self.states.values())),
                **{name: getattr(self, name) for name in _ARRAYS},
            )

    @staticmethod
    def load(path: Path) -> "PhoneModels":
        with np.load(path) as stored:
            if stored["format_version"] > FORMAT_VERSION:
                raise InputError("newer_format", f"{path} was made by a later Saywell. Upgrade to read it.")
            runs = np.split(stored["densities"], np.cumsum(stored["state_counts"])[:-1])
            states = {str(phone): tuple(run.tolist()) for phone, run in zip(stored["phones"], runs, strict=True)}
            return PhoneModels(str(stored["language"]), states, *(stored[name] for name in _ARRAYS))


@dataclass(frozen=True, eq=False)
class ModelSet:
    """Several languages' models side by side, numbered for the search. The first is the target language's."""

    members: Sequence[PhoneModels]
    # How much the mixtures' scores count, for a search that adds a network's to them.
    weight: float = 1.0
    hurry_cost: float = HURRY_COST

    @cached_property
    def names(self) -> list[tuple[str, str]]:
        """The language and phone of each unit."""
        return [(models.language, phone) for models in self.members for phone in models.states]

    @cached_property
    def unit_of(self) -> dict[tuple[str, str], int]:
        return {name: unit for unit, name in enumerate(self.names)}

    @cached_property
    def silence(self) -> int:
        return self.unit_of[self.members[0].language, SILENCE]

    @cached_property
    def units(self) -> Units:
        offsets = np.cumsum([0, *(len(models.stay) for models in self.members)])
        densities = [
            [offset + density for density in states]
            for models, offset in zip(self.members, offsets, strict=False)
            for states in models.states.values()
        ]
        hurry_costs = [np.inf if phone == SILENCE else self.hurry_cost for _, phone in self.names]
        return Units.of(densities, hurry_costs, self._joined("stay"))

    @cached_property
    def mixtures(self) -> Mixtures:
        sizes = np.concatenate([np.diff(models.first_gaussian) for models in self.members])
        first = np.cumsum([0, *sizes], dtype=np.int32)
        whole = Mixtures.of(first, self._joined("weights"), self._joined("means"), self._joined("variances"))
        weight = np.float32(self.weight)
        return whole._replace(half_precisions=whole.half_precisions * weight, constants=whole.constants * weight)

    def _joined(self, name: str) -> Floats:
        return np.concatenate([getattr(models, name) for models in self.members])
