"""An MLLR transform: a few affine maps of the means, each with a scaling of the variances."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from aligner.adaptation.archive import pack, unpack
from aligner.arrays import Floats
from aligner.hmm import PhoneModels


@dataclass(frozen=True, slots=True, eq=False)
class Transform:
    """Class `c` turns a mean `m` into `maps[c] @ (*m, 1)`, and multiplies the variances by `scales[c]`.

    `classes` is keyed by language and phone, so a transform stays readable when the models are retrained.
    A phone that it does not name takes class 0, which stands for all speech.
    """

    classes: Mapping[tuple[str, str], int]
    maps: Floats
    scales: Floats
    # How free each class's map was: "full", "block", "bias", or "none" where there was too little speech.
    shapes: tuple[str, ...]

    def apply(self, models: PhoneModels) -> PhoneModels:
        """New models; the given ones are left as they are."""
        of_density = [self.classes.get((models.language, phone), 0) for phone, _ in models.owners]
        of_gaussian = np.repeat(of_density, np.diff(models.first_gaussian))
        means = np.empty_like(models.means)
        for number, affine in enumerate(self.maps):
            members = of_gaussian == number
            means[members] = models.means[members] @ affine[:, :-1].T + affine[:, -1]
        return replace(models, means=means, variances=models.variances * self.scales[of_gaussian])

    def to_bytes(self) -> bytes:
        named = {"phones": list(self.classes), "classes": list(self.classes.values())}
        return pack("transform", named | {"maps": self.maps, "scales": self.scales, "shapes": self.shapes})

    @staticmethod
    def from_bytes(data: bytes) -> "Transform":
        stored = unpack("transform", data)
        classes = dict(zip(map(tuple, stored["phones"].tolist()), stored["classes"].tolist(), strict=True))
        return Transform(classes, stored["maps"], stored["scales"], tuple(stored["shapes"].tolist()))
