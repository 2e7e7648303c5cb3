"""Native speakers' tallies, shipped beside each model: what the recogniser confuses even when nobody errs."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING

from aligner.confusions.tally import Sound, Tally
from aligner.model_files import SHIPPED_MODELS

if TYPE_CHECKING:
    from aligner.corpus import Entry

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


def evenly_by_speaker(entries: Sequence["Entry"], most: int) -> list["Entry"]:
    """Up to `most` recordings from all through each speaker's, so that the baseline is not one person's."""
    by_speaker = defaultdict(list)
    for entry in entries:
        by_speaker[entry.speaker].append(entry)
    return [entry for own in by_speaker.values() for entry in own[:: ceil(len(own) / most)]]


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
