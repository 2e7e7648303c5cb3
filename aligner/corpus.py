"""Users' corpora: a manifest, or a folder of recordings with a transcript or a TextGrid beside each."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aligner.audio import decode
from aligner.boundaries.guidance import Span
from aligner.errors import InputError
from aligner.files import json_lines, read_bytes, read_text, table_rows
from aligner.languages import Language, languages, primary_subtag
from aligner.prompt import Prompt, Word
from aligner.recording import Recording
from aligner.text import transcribe
from aligner.text.alphabets import alphabet_named, read_phones
from aligner.textgrid import parse_textgrid, phone_tier

AUDIO_SUFFIXES = {".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".webm", ".aif", ".aiff", ".sph"}
_COLUMNS = {
    "audio": ("path", "file", "filename", "wav", "recording"),
    "text": ("sentence", "transcript", "transcription"),
    "speaker": ("speaker id", "client id"),
    "language": ("locale",),
    **dict.fromkeys(("id", "phones", "alphabet", "corpus", "l1", "spans"), ()),
}
# A corpus may hold whole chapters, which are far longer than anything that a learner uploads.
_LONGEST_RECORDING = 2 * 3600
_LARGEST_FILE = 2 * 2**30
# Times are often rounded when they are written.
_SLACK = 0.002


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """`spans` follows `prompt.phones`, where a person has placed the boundaries."""

    id: str
    audio: Path
    speaker: str
    prompt: Prompt
    spans: tuple[Span, ...] | None = None
    l1: str | None = None
    corpus: str = ""
    text: str = ""
    # Whether the prompt's phones were given, rather than taken from a dictionary.
    transcribed: bool = False

    def recording(self) -> Recording:
        with _naming(str(self.audio)):
            recording = decode(read_bytes(self.audio), max_seconds=_LONGEST_RECORDING, max_bytes=_LARGEST_FILE)
            check_spans(self.spans or (), recording.duration)
        return recording


@dataclass(slots=True)
class Corpus:
    """`skipped` says, for each recording that has no usable transcript, where it is and why."""

    entries: list[Entry] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def read_corpus(path: Path, language: str | None = None, *, alphabet: str = "ipa", tier: str | None = None) -> Corpus:
    """`language` and `alphabet` hold for rows that name none. Given a language, rows in any other are passed over."""
    if (path / "manifest.jsonl").is_file():
        path /= "manifest.jsonl"
    corpus = _read_folder(path, language, alphabet, tier) if path.is_dir() else _read_manifest(path, language, alphabet)
    if not corpus.entries:
        cause = corpus.skipped[0] if corpus.skipped else "Give a manifest, or a folder of audio and transcripts."
        raise InputError("empty_corpus", f"{path} holds no recording with a usable transcript. {cause}")
    return corpus


def labelled_from_textgrid(
    text: str, language: str, *, name: str = "The TextGrid", alphabet: str = "ipa", tier: str | None = None
) -> tuple[Prompt, tuple[Span, ...]]:
    """The phones of a TextGrid's phone tier, in the words of its word tier if it has one, and their times."""
    tiers, known = parse_textgrid(text, name), _language(language)
    written = alphabet_named(alphabet, known)
    marked = iter(next((intervals for key, intervals in tiers.items() if key.lower() in ("words", "word")), []))
    word, words, spans = next(marked, None), list[tuple[str | None, list[str]]](), list[Span]()
    has_word_marks = word is not None
    for start, end, label in phone_tier(tiers, name, tier):
        with _naming(f"{name}, at {start:g} s"):
            phones = [phone for piece in read_phones(label, known, written) for phone in piece.phones]
        opened = None
        while word and word.start <= (start + end) / 2:
            opened, word = word.label, next(marked, None)
        if opened or not words:
            words.append((opened, []))
        words[-1][1].extend(phones)
        spans += [(None if i else start, end if i == len(phones) - 1 else None) for i in range(len(phones))]
    if not spans:
        raise InputError("no_phones", f"{name} has no phones in its phone tier.")
    with _naming(name):
        check_spans(spans)
    prompt = Prompt(known.code, tuple(Word(tuple(p), label) for label, p in words if p), "ipa", has_word_marks)
    return prompt, tuple(spans)


def check_spans(spans: list[Span] | tuple[Span, ...], duration: float = math.inf) -> None:
    reached = 0.0
    for time in (time for span in spans for time in span if time is not None):
        if not time >= reached - _SLACK:
            raise InputError("bad_spans", f"The phones' times go backwards at {time:g} s. Put them in order.")
        if time > duration + 0.1:
            detail = f"A phone lies at {time:g} s, but the recording lasts {duration:g} s. Give its times in seconds."
            raise InputError("bad_spans", detail)
        reached = time


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.code, error.detail if place in error.detail else f"{place}: {error.detail}") from error


def _language(tag: str | None) -> Language:
    if known := languages().get(primary_subtag(tag or "")):
        return known
    problem = f"There is no inventory for the language {tag!r}" if tag else "The language is not given"
    raise InputError("unknown_language", f"{problem}. Name one of: {', '.join(languages())}.")


def _read_manifest(path: Path, language: str | None, alphabet: str) -> Corpus:
    text, corpus = read_text(path), Corpus()
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith("{"):
        rows = json_lines(text, str(path))
    else:
        rows = [(row.line, row.cells) for row in table_rows(text, _COLUMNS, ["audio"], str(path))]
    for line, row in rows:
        place, tag = f"{path}, line {line}", str(row.get("language") or language or "")
        if language and primary_subtag(tag) != primary_subtag(language):
            corpus.skipped.append(f"{place}: its language is {tag}.")
            continue
        with _naming(place):
            known, audio = _language(tag), path.parent / str(row.get("audio") or "").strip().replace("\\", "/")
            if not audio.is_file():
                raise InputError("missing_audio", f"There is no file {audio}. Give `audio` relative to the manifest.")
            if row.get("phones"):
                words = read_phones(
                    str(row["phones"]), known, alphabet_named(str(row.get("alphabet") or alphabet), known)
                )
                prompt = Prompt(known.code, words, has_word_marks=len(words) > 1) if words else None
            else:
                prompt = _pronounced(row.get("text") or row.get("printed_text"), tag, place, corpus)
            if prompt:
                name = str(row.get("id") or audio.stem)
                l1 = primary_subtag(str(row["l1"])) if row.get("l1") else None
                speaker, source, said = (str(row.get(key) or "") for key in ("speaker", "corpus", "text"))
                spans, transcribed = _spans(row, prompt), bool(row.get("phones"))
                corpus.entries.append(Entry(name, audio, speaker or name, prompt, spans, l1, source, said, transcribed))
    return corpus


def _spans(row: Mapping[str, Any], prompt: Prompt) -> tuple[Span, ...] | None:
    if not row.get("spans"):
        return None
    try:
        pairs = json.loads(row["spans"]) if isinstance(row["spans"], str) else row["spans"]
        times = [[None if time is None else float(time) for time in pair or (None, None)] for pair in pairs]
        spans = tuple((start, end) for start, end in times)
    except (ValueError, TypeError) as error:
        raise InputError("bad_spans", "`spans` must be a list of [start, end] pairs, in seconds.") from error
    if not row.get("phones") or len(spans) != len(prompt.phones):
        raise InputError("bad_spans", f"There are {len(spans)} `spans`. Give `phones`, and one span for each phone.")
    check_spans(spans)
    return spans


def _pronounced(text: object, tag: str, place: str, corpus: Corpus) -> Prompt | None:
    """Large corpora always hold a few lines that cannot be read aloud, so these are noted rather than refused."""
    try:
        if text and (prompt := transcribe(tag, str(text))).words:
            return prompt
        corpus.skipped.append(f"{place}: there is no transcript.")
    except InputError as error:
        corpus.skipped.append(f"{place}: {error.detail}")
    return None


def _read_folder(folder: Path, language: str | None, alphabet: str, tier: str | None) -> Corpus:
    code, corpus = _language(language).code, Corpus()
    files = {(path.with_suffix(""), path.suffix.lower()): path for path in files_under(folder)}
    for (stem, suffix), audio in files.items():
        if suffix not in AUDIO_SUFFIXES:
            continue
        name, spans = stem.relative_to(folder).as_posix(), None
        if grid := files.get((stem, ".textgrid")):
            text = read_text(grid)
            labelled, spans = labelled_from_textgrid(text, code, name=str(grid), alphabet=alphabet, tier=tier)
            prompt: Prompt | None = labelled
        else:
            transcript = files.get((stem, ".lab")) or files.get((stem, ".txt"))
            prompt = _pronounced(transcript and read_text(transcript), code, str(audio), corpus)
        if prompt:
            said, speaker = " ".join(word.text for word in prompt.words if word.text), speaker_of(audio, folder)
            corpus.entries.append(Entry(name, audio, speaker, prompt, spans, text=said, transcribed=bool(grid)))
    return corpus


def files_under(folder: Path) -> list[Path]:
    """Without hidden files, such as those that macOS leaves beside each file of an archive."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts)]


def speaker_of(path: Path, folder: Path) -> str:
    """Each subfolder is one speaker's, as for the Montreal Forced Aligner."""
    return path.parent.relative_to(folder).as_posix()
