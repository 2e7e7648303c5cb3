"""What the engine returns. Field names are those of the HTTP replies; times are seconds."""

from dataclasses import dataclass
from typing import Literal

from aligner.prompt import Alphabet

Status = Literal["scored", "no_speech", "mismatch"]
Verdict = Literal["correct", "accented", "substituted", "deleted"]
Strictness = Literal["lenient", "standard", "strict"]
InsertionKind = Literal["phone", "repetition", "false_start", "other_speech"]
FLAGGED: tuple[Verdict, ...] = ("substituted", "deleted")


@dataclass(frozen=True, slots=True)
class Branch:
    """The side of the parallel model that Viterbi took."""

    language: str
    phone: str


@dataclass(frozen=True, slots=True)
class Heard:
    phone: str
    probability: float


@dataclass(frozen=True, slots=True)
class Notice:
    """Something about the recording or the request that is no error of the learner."""

    code: str
    detail: str


@dataclass(frozen=True, slots=True)
class AlignedPhone:
    """A phone that was not said has no times and no branch."""

    expected: str
    word: int
    start: float | None
    end: float | None
    branch: Branch | None
    # The probability that a phonetician would put the boundary within 20 ms of ours.
    start_confidence: float | None
    end_confidence: float | None


@dataclass(frozen=True, slots=True)
class AssessedPhone(AlignedPhone):
    verdict: Verdict
    score: int
    substitution_confidence: float
    heard: tuple[Heard, ...]
    tip: str | None


@dataclass(frozen=True, slots=True)
class AlignedWord:
    text: str
    start: float | None
    end: float | None
    # Where the word stands in the request's `text`, in Unicode code points; the end is exclusive.
    char_start: int | None
    char_end: int | None


@dataclass(frozen=True, slots=True)
class AssessedWord(AlignedWord):
    score: int
    skipped: bool


@dataclass(frozen=True, slots=True)
class Insertion:
    """Speech that the prompt does not hold. `before` indexes the expected phone that follows it."""

    kind: InsertionKind
    phones: tuple[str, ...]
    before: int
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Scores:
    overall: int
    accuracy: int
    fluency: int
    completeness: int


@dataclass(frozen=True, slots=True)
class Alignment:
    language: str
    l1: str | None
    alphabet: Alphabet
    duration: float
    words: tuple[AlignedWord, ...]
    phones: tuple[AlignedPhone, ...]
    warnings: tuple[Notice, ...]


@dataclass(frozen=True, slots=True)
class Assessment:
    """Unless `status` is `scored`, there are no scores, words or phones."""

    status: Status
    language: str
    l1: str | None
    alphabet: Alphabet
    duration: float
    scores: Scores | None
    words: tuple[AssessedWord, ...]
    phones: tuple[AssessedPhone, ...]
    insertions: tuple[Insertion, ...]
    warnings: tuple[Notice, ...]


@dataclass(frozen=True, slots=True)
class TimedPhone:
    """A stretch of a forced alignment or of free recognition, in IPA. Silence has no language."""

    phone: str
    language: str | None
    start: float
    end: float
