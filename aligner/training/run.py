"""One making of the shipped models. Each stage keeps its result in a work folder, so a stopped run goes on."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from aligner.audio import decode
from aligner.training.network.examples import Example, examples_of, read_rows, utterances_of
from aligner.training.network.transcription import transcripts

_Result = TypeVar("_Result")
# The languages that have so few transcribed speakers that their untranscribed ones are worth a model's transcript.
_TRANSCRIBED = ("de", "fr")
_TRANSCRIBED_CORPUS = "cv-scraps"


@dataclass(frozen=True, slots=True)
class Run:
    speech: Path
    work: Path

    def kept(self, name: str, make: Callable[[], _Result]) -> _Result:
        path = self.work / f"{name}.pickle"
        if not path.exists():
            self.work.mkdir(parents=True, exist_ok=True)
            path.with_suffix(".new").write_bytes(pickle.dumps(make()))
            path.with_suffix(".new").replace(path)
        result: _Result = pickle.loads(path.read_bytes())
        return result

    def transcripts(self, source: str) -> dict[str, str]:
        rows = read_rows(self.speech, source) if source in _TRANSCRIBED else []
        rows = [row for row in rows if row.get("corpus") == _TRANSCRIBED_CORPUS and not row.get("text")]
        if not rows:
            return {}
        recordings = ((decode((self.speech / row["audio"]).read_bytes()), row["language"]) for row in rows)
        names = [row["audio"] for row in rows]
        return self.kept(f"transcripts-{source}", lambda: dict(zip(names, transcripts(recordings), strict=True)))

    def examples(self, source: str) -> list[Example]:
        def make() -> list[Example]:
            rows = read_rows(self.speech, source)
            return examples_of(source, rows, list(utterances_of(self.speech, rows, self.transcripts(source))))

        return self.kept(f"examples-{source}", make)
