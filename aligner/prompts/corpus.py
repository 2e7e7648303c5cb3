"""Learners' readings as a corpus that `saywell train` and the Montreal Forced Aligner read."""

import io
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import soundfile

from aligner.confusions import said
from aligner.languages import languages
from aligner.recording import SAMPLE_RATE, Recording
from aligner.results import Assessment
from aligner.textgrid import to_textgrid

# A speaker, and the seconds of one reading.
Duration = tuple[str, float]


@dataclass(frozen=True, slots=True)
class Reading:
    """`id` and `speaker` become file names. `kind` is that of the prompt's list, and `result` is in IPA."""

    id: str
    speaker: str
    kind: str
    text: str
    recording: Recording
    result: Assessment


def wav_bytes(recording: Recording) -> bytes:
    file = io.BytesIO()
    soundfile.write(file, recording.samples.clip(-1, 1), SAMPLE_RATE, "PCM_16", format="WAV")
    return file.getvalue()


def corpus_files(readings: Iterable[Reading]) -> Iterator[tuple[str, bytes]]:
    """The corpus's files, as names and contents, holding one reading in memory at a time."""
    manifest, entries = [], set[str]()
    durations: dict[tuple[str, str], list[Duration]] = defaultdict(list)
    for reading in readings:
        stem, result = f"{reading.speaker}/{reading.id}", reading.result
        words = _words_read(result)
        yield f"audio/{stem}.wav", wav_bytes(reading.recording)
        yield f"audio/{stem}.lab", f"{' '.join(word for word, _ in words)}\n".encode()
        # Apart from the audio, where the Montreal Forced Aligner would take each tier for a speaker.
        yield f"textgrids/{stem}.TextGrid", to_textgrid(result).encode()
        entries.update(f"{word}\t{' '.join(phones)}\n" for word, phones in words)
        manifest.append(json.dumps(_manifest_row(reading, stem), ensure_ascii=False) + "\n")
        durations[result.l1 or "unknown", reading.kind].append((reading.speaker, result.duration))
    yield "manifest.jsonl", "".join(manifest).encode()
    yield "dictionary.txt", "".join(sorted(entries)).encode()
    yield "durations.csv", _duration_table(durations).encode()


def _words_read(result: Assessment) -> list[tuple[str, list[str]]]:
    """Each word as one token of a transcript, with its expected phones. A word without text is named by them."""
    phones = defaultdict(list)
    for phone in result.phones:
        if not result.words[phone.word].skipped:
            phones[phone.word].append(phone.expected)
    return [(_token(result.words[word].text) or _token("".join(own)), own) for word, own in phones.items()]


def _token(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _manifest_row(reading: Reading, stem: str) -> dict[str, object]:
    """`phones` are those that were said, where the language has them, so that training learns no mistake as right."""
    result = reading.result
    inventory = languages()[result.language].phones
    expected, spoken, spans = defaultdict(list), defaultdict(list), []
    for phone in result.phones:
        expected[phone.word].append(phone.expected)
        if phone.verdict != "deleted":
            spoken[phone.word].append(said(phone) if said(phone) in inventory else phone.expected)
            spans.append((_sure(phone.start, phone.start_confidence), _sure(phone.end, phone.end_confidence)))
    return {
        "id": reading.id,
        "speaker": reading.speaker,
        "language": result.language,
        "l1": result.l1,
        "kind": reading.kind,
        "audio": f"audio/{stem}.wav",
        "seconds": result.duration,
        "text": reading.text,
        "phones": " | ".join(map(" ".join, spoken.values())),
        "spans": spans if any(span != (None, None) for span in spans) else None,
        "expected_phones": " | ".join(map(" ".join, expected.values())),
    }


def _sure(time: float | None, confidence: float | None) -> float | None:
    """Training takes a span for a person's label, so it gets only the boundaries that a teacher placed."""
    return time if confidence == 1 else None


def _duration_table(durations: dict[tuple[str, str], list[Duration]]) -> str:
    lines = ["l1,kind,speakers,recordings,mean_seconds,total_seconds\n"]
    for (l1, kind), own in sorted(durations.items()):
        speakers, total = {speaker for speaker, _ in own}, sum(seconds for _, seconds in own)
        lines.append(f"{l1},{kind},{len(speakers)},{len(own)},{total / len(own):.2f},{total:.2f}\n")
    return "".join(lines)
