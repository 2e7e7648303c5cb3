"""The few numbers that turn the heads' outputs into verdicts, from `models/verdicts/decisions.toml`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from aligner.errors import InputError
from aligner.model_files import read_toml

FILE_NAME = "decisions.toml"
ENCODER_FILE, HEADS_FILE = "encoder.onnx", "heads.onnx"
# The one language in which experts marked learners. The heads judge the others without the hidden layers.
MARKED_LANGUAGE = "en"


@dataclass(frozen=True, slots=True)
class Thresholds:
    """A phone is flagged from this probability of being wrong, and else accented under this mark."""

    wrong: float
    accented: float


@dataclass(frozen=True, slots=True)
class Decisions:
    strictness: Mapping[str, Thresholds]
    # For each language, the slope and the offset that calibrate the heads' logit.
    calibration: Mapping[str, Sequence[float]]
    # What each of `fluency.hesitations` takes off a perfect score.
    fluency: tuple[float, ...]
    # The weight of each sign of `likeness`, in the log odds that something else was said.
    mismatch: tuple[float, ...]

    @staticmethod
    def load(path: Path) -> "Decisions":
        table = read_toml(path)
        strictness = {name: Thresholds(**levels) for name, levels in table["strictness"].items()}
        return Decisions(strictness, table["calibration"], tuple(table["fluency"]), tuple(table["mismatch"]))

    def thresholds(self, strictness: str) -> Thresholds:
        if strictness not in self.strictness:
            known = ", ".join(self.strictness)
            raise InputError("unknown_strictness", f"There is no strictness {strictness[:40]!r}. Use one of: {known}.")
        return self.strictness[strictness]
