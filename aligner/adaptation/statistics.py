"""All that MLLR needs to know of some recordings. The statistics of two sets add up to those of both."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from aligner.adaptation.archive import pack, unpack
from aligner.arrays import Floats, Ints
from aligner.errors import InputError
from aligner.features import seconds
from aligner.gaussian_statistics import GaussianSums, accumulate
from aligner.hmm import ModelSet
from aligner.phonetics import SILENCE


@dataclass(frozen=True, slots=True, eq=False)
class Statistics:
    """Sums for the Gaussians of each language's models, and the version of the models that they belong to."""

    sums: Mapping[str, GaussianSums] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    # Pauses and phones that were left out do not count.
    speech_seconds: float = 0.0

    @staticmethod
    def of(models: ModelSet, features: Floats, densities: Ints) -> "Statistics":
        """From the density of each frame, which is negative for a frame to be left out."""
        joined = GaussianSums.empty(models.mixtures)
        accumulate(joined, models.mixtures, features, densities, 1.0)
        cuts = np.cumsum([len(member.weights) for member in models.members])[:-1]
        parts = zip(models.members, *(np.split(values, cuts) for values in joined), strict=True)
        spoken = (densities >= 0) & ~np.isin(densities, models.members[0].states[SILENCE])
        return Statistics(
            {member.language: GaussianSums(*values) for member, *values in parts},
            {member.language: member.version for member in models.members},
            seconds(int(spoken.sum())),
        )

    def __add__(self, other: "Statistics") -> "Statistics":
        self.check(other.versions)
        sums = {**self.sums, **other.sums}
        for language in self.sums.keys() & other.sums.keys():
            sums[language] = GaussianSums(*map(np.add, self.sums[language], other.sums[language]))
        return Statistics(sums, {**self.versions, **other.versions}, self.speech_seconds + other.speech_seconds)

    def check(self, versions: Mapping[str, str]) -> None:
        if any(versions.get(language, version) != version for language, version in self.versions.items()):
            raise InputError("models_changed", "The models have changed since this adaptation began. Start it again.")

    def to_bytes(self) -> bytes:
        arrays = {f"{language}/{name}": v for language, sums in self.sums.items() for name, v in sums._asdict().items()}
        return pack("statistics", arrays | {"versions": list(self.versions.items()), "seconds": self.speech_seconds})

    @staticmethod
    def from_bytes(data: bytes) -> "Statistics":
        stored = unpack("statistics", data)
        versions = dict(stored["versions"].tolist())
        sums = {code: GaussianSums(*(stored[f"{code}/{name}"] for name in GaussianSums._fields)) for code in versions}
        return Statistics(sums, versions, float(stored["seconds"]))
