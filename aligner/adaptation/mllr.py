"""Maximum-likelihood linear regression (Leggetter and Woodland, 1995), with variance scaling (Gales, 1998).

Phones are clustered into a binary tree. Each node with enough speech gets a transform of its own, drawn toward its
parent's by a prior (Siohan, Myrvoll and Lee, 2002), which also keeps every system of equations regular.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from aligner.adaptation.statistics import Statistics
from aligner.adaptation.transform import Transform
from aligner.arrays import Doubles, Flags, Ints
from aligner.errors import InputError
from aligner.features import CEPSTRA, MFCC_SIZE, frame_count
from aligner.hmm import PhoneModels
from aligner.phonetics import SILENCE

# Less speech than this seldom gives a gain that held-out recordings can confirm.
MINIMUM_SECONDS = 10.0

# Each shape of map, with the frames and the well-fed Gaussians that it needs.
_SHAPES = (("full", frame_count(30), 80), ("block", frame_count(4), 30), ("bias", frame_count(1), 0))
_WELL_FED = 2.0
# Below the root, a class must have this much speech: a few phones of one sentence say little about the next.
_FEWEST_FRAMES_A_BRANCH = frame_count(15)
# The prior weighs as much as this many frames that agree with the parent's transform.
_PRIOR_FRAMES = 1000.0
_SCALE_RANGE = (0.5, 2.0)

ModelsOf = Callable[[str], PhoneModels]


class _Gaussians(NamedTuple):
    """Those of all languages in one table. `phone` indexes a list of names; `means` end in a column of ones."""

    phone: Ints
    means: Doubles
    precisions: Doubles
    counts: Doubles
    sums: Doubles
    squares: Doubles

    def only(self, rows: Flags) -> "_Gaussians":
        return _Gaussians._make(column[rows] for column in self)


class _Class(NamedTuple):
    affine: Doubles
    scale: Doubles
    shape: str


def estimate(statistics: Statistics, models_of: ModelsOf) -> Transform:
    """The transform for these statistics. `models_of` gives the unadapted models of a language.

    One tree spans all languages, so a first-language model moves with the target-language phones that it resembles.
    """
    identity = _Class(np.eye(MFCC_SIZE, MFCC_SIZE + 1), np.ones(MFCC_SIZE), "none")
    found, class_of = [identity], dict[tuple[str, str], int]()
    if statistics.sums:
        names, gaussians = _table(statistics, _checked_models(statistics, models_of))
        silent = np.array([phone == SILENCE for _, phone in names])[gaussians.phone]

        def grow(node: _Gaussians, fitted: _Class, divisible: bool) -> None:
            class_of.update({names[phone]: len(found) for phone in np.unique(node.phone)})
            found.append(fitted)
            for half in _halves(node) if divisible else ():
                if half.counts.sum() >= _FEWEST_FRAMES_A_BRANCH:
                    grow(half, _fit(half, fitted), divisible)

        found.clear()
        speech, pauses = gaussians.only(~silent), gaussians.only(silent)
        grow(speech, _fit(speech, identity), divisible=True)
        # A room is no voice: silence has a class apart.
        grow(pauses, _fit(pauses, identity), divisible=False)
    used = sorted({0, *class_of.values()})
    affines, scales, shapes = zip(*(found[number] for number in used), strict=True)
    classes = {name: used.index(number) for name, number in class_of.items()}
    return Transform(classes, np.array(affines, np.float32), np.array(scales, np.float32), shapes)


def log_likelihood(statistics: Statistics, models_of: ModelsOf, transform: Transform | None = None) -> float:
    """The mean log density of a frame of speech under the Gaussians that it was aligned to. Pauses do not count."""
    members = _checked_models(statistics, models_of)
    if not statistics.speech_seconds:
        raise InputError("too_little_speech", "There is no usable speech in these recordings.")
    names, gaussians = _table(statistics, [transform.apply(models) if transform else models for models in members])
    speech = gaussians.only(np.array([phone != SILENCE for _, phone in names])[gaussians.phone])
    normaliser = speech.counts @ np.log(2 * np.pi / speech.precisions).sum(axis=1)
    return float(-(normaliser + _misfit(speech, speech.means[:, :-1]).sum()) / (2 * speech.counts.sum()))


def _checked_models(statistics: Statistics, models_of: ModelsOf) -> list[PhoneModels]:
    members = [models_of(language) for language in sorted(statistics.sums)]
    statistics.check({models.language: models.version for models in members})
    return members


def _table(statistics: Statistics, members: Sequence[PhoneModels]) -> tuple[list[tuple[str, str]], _Gaussians]:
    number, parts = dict[tuple[str, str], int](), []
    for models in members:
        phones = [number.setdefault((models.language, phone), len(number)) for phone, _ in models.owners]
        extended = np.column_stack([models.means, np.ones(len(models.means))])
        of_gaussian = np.repeat(phones, np.diff(models.first_gaussian))
        parts.append((of_gaussian, extended, 1 / models.variances.astype(float), *statistics.sums[models.language]))
    return list(number), _Gaussians._make(map(np.concatenate, zip(*parts, strict=True)))


def _halves(node: _Gaussians) -> list[_Gaussians]:
    """The node's phones on either side of their centre, along the direction in which their cepstra differ most."""
    phones, phone_of = np.unique(node.phone, return_inverse=True)
    if len(phones) < 2:
        return []
    cepstra = node.means[:, :CEPSTRA] * np.sqrt(node.precisions[:, :CEPSTRA].mean(axis=0))
    centres = np.array([cepstra[phone_of == index].mean(axis=0) for index in range(len(phones))])
    centres -= centres.mean(axis=0)
    side = (centres @ np.linalg.svd(centres, full_matrices=False).Vh[0] > 0)[phone_of]
    return [node.only(side), node.only(~side)] if 0 < side.sum() < len(side) else []


def _fit(node: _Gaussians, parent: _Class) -> _Class:
    """Solve for the change from the parent's map, one row at a time, over the entries that the data can support."""
    frames, well_fed = node.counts.sum(), np.count_nonzero(node.counts >= _WELL_FED)
    shape = next((name for name, needed, fed in _SHAPES if frames >= needed and well_fed >= fed), None)
    if shape is None:
        return parent
    residuals = (node.sums - node.counts[:, None] * (node.means @ parent.affine.T)) * node.precisions
    weights = (node.counts + _PRIOR_FRAMES / len(node.counts))[:, None] * node.precisions
    affine = parent.affine.copy()
    for row in range(MFCC_SIZE):
        block = row - row % CEPSTRA
        free = [*{"full": range(MFCC_SIZE), "block": range(block, block + CEPSTRA), "bias": ()}[shape], MFCC_SIZE]
        means = node.means[:, free]
        # Means that lie in a plane leave some directions open; the ridge keeps those as the parent has them.
        ridge = 0.05 * _PRIOR_FRAMES * node.precisions[:, row].mean() * np.diag((means**2).mean(axis=0) + 1e-6)
        affine[row, free] += np.linalg.solve((means.T * weights[:, row]) @ means + ridge, means.T @ residuals[:, row])
    scale = (_misfit(node, node.means @ affine.T) + _PRIOR_FRAMES * parent.scale) / (frames + _PRIOR_FRAMES)
    return _Class(affine, np.clip(scale, *_SCALE_RANGE), shape)


def _misfit(node: _Gaussians, means: Doubles) -> Doubles:
    """For each feature, the frames' squared distances from `means`, in units of the variance and summed."""
    scatter = node.squares - 2 * node.sums * means + node.counts[:, None] * means**2
    return np.asarray((scatter * node.precisions).sum(axis=0))
