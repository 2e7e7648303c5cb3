"""Choosing a pair's parallel models on an uploaded corpus with labelled boundaries."""

import io
import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from sqlalchemy.orm import Session

from aligner.adaptation.partners import Labelled, select_by_boundaries
from aligner.audio import decode
from aligner.boundaries.parallel import Partners
from aligner.comparison.shifts import beyond, reference_marks
from aligner.corpus import AUDIO_SUFFIXES, check_spans, labelled_from_textgrid
from aligner.errors import InputError
from aligner.features import mel_power
from aligner.files import decode_text
from aligner.languages import target_language
from aligner.limits import MAX_BYTES
from app.jobs.run import Outcome, Plan, Run, is_held_out
from app.jobs.tables import Job, JobPart, JobUpload
from app.jobs.tunings import Scope, active_tunings
from app.services import Services

FEWEST_RECORDINGS = 5
# Every frame's scores are kept in memory for the whole search.
MOST_SECONDS = 1800
MOST_UNPACKED_BYTES = 4 * MAX_BYTES
TOLERANCE_MS = 20


@contextmanager
def _opened(data: bytes) -> Iterator[ZipFile]:
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            yield archive
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise InputError("bad_corpus", "The corpus is not a whole ZIP archive. Pack it again.") from error


def _pairs(archive: ZipFile) -> list[tuple[ZipInfo, ZipInfo]]:
    """Each recording with the TextGrid of the same name. Nothing is ever unpacked to disk."""
    members = archive.infolist()
    if any(each.flag_bits & 1 or each.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for each in members):
        raise InputError("bad_corpus", "Pack the corpus as a plain ZIP archive, without a password.")
    if sum(each.file_size for each in members) > MOST_UNPACKED_BYTES:
        raise InputError("too_large", f"The corpus unpacks to over {MOST_UNPACKED_BYTES >> 20} MiB. Send a part of it.")
    paths = {PurePosixPath(each.filename): each for each in members if not each.is_dir()}
    # macOS adds a hidden file beside each real one.
    named = {(p.parent, p.stem, p.suffix.lower()): each for p, each in paths.items() if not p.name.startswith(".")}
    pairs = [
        (audio, named[folder, stem, ".textgrid"])
        for (folder, stem, suffix), audio in sorted(named.items())
        if suffix in AUDIO_SUFFIXES and (folder, stem, ".textgrid") in named
    ]
    if len(pairs) < FEWEST_RECORDINGS:
        raise InputError(
            "too_little_audio",
            f"Selection needs {FEWEST_RECORDINGS} or more recordings, each with a TextGrid of the same name beside it. "
            f"This archive has {len(pairs)}.",
        )
    return pairs


def check_corpus(data: bytes) -> None:
    with _opened(data) as archive:
        _pairs(archive)


def _read_corpus(run: Run, upload: JobUpload, language: str) -> dict[str, Labelled]:
    corpus: dict[str, Labelled] = {}
    seconds = 0.0
    with _opened(upload.data) as archive:
        for audio, grid in _pairs(archive):
            run.pause()
            text = decode_text(archive.read(grid), grid.filename)
            prompt, spans = labelled_from_textgrid(text, language, name=grid.filename, alphabet=upload.alphabet)
            try:
                recording = decode(archive.read(audio))
                check_spans(spans, recording.duration)
            except InputError as error:
                raise InputError(error.code, f"{audio.filename}: {error.detail}") from error
            if (seconds := seconds + recording.duration) > MOST_SECONDS:
                raise InputError("too_long", f"The corpus lasts over {MOST_SECONDS // 60} minutes. Send a part of it.")
            corpus[audio.filename] = recording, prompt, spans
    return corpus


def plan(session: Session, services: Services, job: Job) -> Plan:
    return Plan([JobPart(assessment_ids=[])], len(target_language(str(job.language)).phones))


def do_part(run: Run, job: Job, assessment_ids: Sequence[str]) -> bytes:
    aligner, language, l1 = run.services.engine.boundaries, str(job.language), str(job.l1)
    with run.services.sessions() as session:
        upload = session.get(JobUpload, job.id)
        in_use = active_tunings(session, Scope.of(job), aligner.version(language)).partners
    if upload is None:
        raise InputError("bad_corpus", "This job's corpus has expired. Upload it again.")
    corpus = _read_corpus(run, upload, language)
    held_out = is_held_out(list(corpus))

    def advance() -> None:
        run.pause()
        with run.writing() as (_, row):
            row.done = min(row.done + 1, row.total)

    def shifted_percent(partners: Partners | None) -> float:
        shifts = []
        for recording, prompt, spans in (corpus[name] for name in corpus if held_out(name)):
            placed = aligner.place(recording, mel_power(recording.samples), prompt, l1=l1, partners=partners).phones
            shifts += [(placed[i].end if is_end else placed[i].start) - t for i, is_end, t in reference_marks(spans)]
        return round(100 * beyond(np.array(shifts) * 1000, TOLERANCE_MS) / max(len(shifts), 1), 2)

    table = select_by_boundaries(aligner, l1, (corpus[name] for name in corpus if not held_out(name)), advance)
    figures = {
        "measure": f"percent of held-out boundaries off by more than {TOLERANCE_MS} ms; lower is better",
        "before": shifted_percent(in_use),
        "after": shifted_percent(table.partners),
        "recordings": sum(not held_out(name) for name in corpus),
        "held_out_recordings": sum(map(held_out, corpus)),
        "partners": table.partners,
    }
    return json.dumps(figures).encode()


def conclude(session: Session, services: Services, job: Job, parts: Sequence[JobPart]) -> Outcome:
    figures = json.loads(parts[0].output or b"")
    return Outcome(figures, json.dumps(figures["partners"]).encode() if figures["after"] < figures["before"] else None)
