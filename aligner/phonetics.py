"""How each phone is articulated, and how far apart two phones are."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from aligner.model_files import SHIPPED_MODELS, read_toml

SILENCE = "sil"

HEIGHTS = ("close", "near-close", "close-mid", "mid", "open-mid", "near-open", "open")
BACKNESSES = ("front", "central", "back")
PLACES = (
    "bilabial", "labiodental", "dental", "alveolar", "postalveolar", "retroflex",
    "alveolo-palatal", "palatal", "velar", "uvular", "glottal",
)  # fmt: skip
MANNERS = ("vowel", "approximant", "lateral", "trill", "nasal", "fricative", "affricate", "stop")

# What it costs for two phones to differ in one mark. One unit is a plain phonemic contrast, such as /p/ against /b/.
_MARK_COSTS = {
    "voiced": 1.0, "rounded": 1.0, "nasalised": 1.0, "rhotic": 1.0, "fronting": 0.8, "backing": 0.8,
    "aspirated": 0.4, "lax": 0.3, "long": 0.3,
}  # fmt: skip
_NEAR_MANNERS = ({"stop", "affricate"}, {"affricate", "fricative"}, {"approximant", "lateral", "trill"})


@dataclass(frozen=True, slots=True)
class Articulation:
    """`place` indexes `PLACES` for a consonant and `BACKNESSES` for a vowel; `height` indexes `HEIGHTS`."""

    manner: str
    place: int
    height: int
    marks: frozenset[str]

    @property
    def is_vowel(self) -> bool:
        return self.manner == "vowel"


@cache
def articulations() -> dict[str, Articulation]:
    """Every known phone, by its IPA symbol."""
    described = read_toml(SHIPPED_MODELS / "phones.toml")["phones"]
    return {phone: _parse(set(description.split())) for phone, description in described.items()}


def _parse(words: set[str]) -> Articulation:
    def index(scale: tuple[str, ...]) -> int:
        return next((i for i, name in enumerate(scale) if name in words), 0)

    manner = MANNERS[index(MANNERS)]
    place = index(BACKNESSES if manner == "vowel" else PLACES)
    return Articulation(manner, place, index(HEIGHTS), frozenset(words & _MARK_COSTS.keys()))


@cache
def distance(first: str, second: str) -> float:
    """Zero for the same phone, about one for each feature that differs."""
    a, b = articulations()[first], articulations()[second]
    marks = sum(_MARK_COSTS[mark] for mark in a.marks ^ b.marks)
    if a.is_vowel and b.is_vowel:
        return marks + 0.4 * abs(a.height - b.height) + 0.6 * abs(a.place - b.place)
    if a.is_vowel or b.is_vowel:
        vowel, consonant = (a, b) if a.is_vowel else (b, a)
        if consonant.manner != "approximant":
            return 5.0 + marks / 2
        # A glide is a close vowel said quickly: palatal ones are front, velar ones back.
        backness = {"palatal": 0, "velar": 2}.get(PLACES[consonant.place], 1)
        return marks + 0.4 * vowel.height + 0.6 * abs(vowel.place - backness)
    manners = {a.manner, b.manner}
    manner = 0.0 if len(manners) == 1 else 0.8 if any(manners <= near for near in _NEAR_MANNERS) else 1.4
    steps = abs(a.place - b.place)
    return marks + manner + (min(0.4 + 0.25 * steps, 1.6) if steps else 0.0)


def nearest(phone: str, candidates: Iterable[str]) -> str:
    """The candidate that is articulated most like `phone`."""
    return min(candidates, key=lambda candidate: (candidate != phone, distance(phone, candidate)))
