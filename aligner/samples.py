"""The recordings that come with Saywell. `samples/README.md` credits them."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries the folder inside the package; a checkout has it beside the package.
SAMPLES = _PACKAGE / "_samples" if (_PACKAGE / "_samples").is_dir() else _PACKAGE.parent / "samples"


@dataclass(frozen=True, slots=True)
class Sample:
    """`audio` is a 16 kHz WAV. `phones` is IPA, with spaces between phones and `|` between words."""

    id: str
    language: str
    speaker: str
    audio: Path
    text: str
    phones: str


@cache
def samples() -> dict[str, Sample]:
    rows = map(json.loads, (SAMPLES / "manifest.jsonl").read_text(encoding="utf-8").splitlines())
    return {row["id"]: Sample(**row | {"audio": SAMPLES / row["audio"]}) for row in rows}
