"""Native speakers' tallies, shipped beside each model: what the recogniser confuses even when nobody errs."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from aligner.confusions.tally import Sound, Tally
from aligner.model_files import SHIPPED_MODELS

_FORMAT = 1
_NO_L1 = "none"


@cache
def native_baseline(language: str, l1: str | None = None) -> Tally:
    """Natives of `language`, recognised against the same rival models as a learner whose first language is `l1`."""
    path = SHIPPED_MODELS / language / "baseline.json"
    if not path.exists():
        return {}
    tallies = json.loads(path.read_text(encoding="utf-8"))["tallies"]
    cells = tallies.get(l1, tallies[_NO_L1])
    return {(expected, Sound(phone, source)): count for expected, phone, source, count in cells}


def write_baseline(path: Path, tallies: Mapping[str | None, Tally], *, model: str, recordings: int) -> None:
    document = {
        "format": _FORMAT,
        "model": model,
        "recordings": recordings,
        "tallies": {
            l1 or _NO_L1: sorted(([cell[0], *cell[1], round(count, 2)] for cell, count in tally.items()), key=str)
            for l1, tally in tallies.items()
        },
    }
    path.write_text(json.dumps(document, ensure_ascii=False, separators=(",", ":")) + "\n", encoding="utf-8")
