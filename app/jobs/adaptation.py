"""MLLR on the stored recordings of a learner, a class or an L1 group."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from aligner.adaptation import MINIMUM_SECONDS, Statistics, estimate, log_likelihood
from aligner.audio import decode
from aligner.errors import InputError
from aligner.prompt import Prompt, Word
from aligner.results import Assessment
from aligner.text import read_phone
from app.assessments.store import load_audio, load_result
from app.assessments.tables import StoredAssessment
from app.jobs.run import Outcome, Plan, Run, in_parts, is_held_out
from app.jobs.tables import Job, JobPart
from app.jobs.tunings import Scope, active_tunings
from app.services import Services

# Beyond this a transform no longer changes.
MOST_RECORDINGS = 5_000
FEWEST_RECORDINGS = 3
# Pauses, wrong phones and the held-out recordings all come off before `MINIMUM_SECONDS` is counted.
FEWEST_SECONDS = 1.5 * MINIMUM_SECONDS


def material(session: Session, services: Services, scope: Scope) -> Sequence[Row[str, int | None, str, float]]:
    """The recordings to adapt on, or a refusal."""
    table = StoredAssessment
    usable = scope.kept_recordings(), table.status == "scored", ~services.hooks.not_for_adaptation()
    query = select(table.id, table.learner_id, table.text, table.duration).where(*usable)
    rows = session.execute(query.order_by(table.created_at.desc()).limit(MOST_RECORDINGS)).all()
    seconds = sum(row.duration for row in rows)
    if seconds < FEWEST_SECONDS or len(rows) < FEWEST_RECORDINGS:
        raise InputError(
            "too_little_audio",
            f"Adaptation needs at least {FEWEST_SECONDS:g} seconds of scored audio in {FEWEST_RECORDINGS} or more "
            f"recordings, and a minute works better. This scope has {seconds:.1f} seconds in {len(rows)}.",
        )
    return rows


def plan(session: Session, services: Services, job: Job) -> Plan:
    rows = material(session, services, Scope.of(job))
    # Copies of one recording stay on one side, or the held-out figure would flatter the transform.
    names = {row.id: f"{row.text} {row.duration}" for row in rows}
    if len(set(names.values())) < FEWEST_RECORDINGS:
        names = {row.id: str(index) for index, row in enumerate(rows)}
    held_out = is_held_out(list(names.values()))
    parts = []
    for side in (False, True):
        ids = sorted((key for key, name in names.items() if held_out(name) == side), key=names.__getitem__)
        parts += in_parts(ids, held_out=side)
    return Plan(parts, len(rows), frozenset(row.learner_id for row in rows if row.learner_id))


def do_part(run: Run, job: Job, assessment_ids: Sequence[str]) -> bytes:
    services, total = run.services, Statistics()
    for assessment_id in assessment_ids:
        run.pause()
        with services.sessions() as session:
            stored, audio = session.get(StoredAssessment, assessment_id), load_audio(session, assessment_id)
            if stored is None or audio is None:
                continue
            result = services.hooks.corrected(session, assessment_id, load_result(session, stored))
            version = services.engine.boundaries.version(stored.language)
            group = Scope(stored.school_id, stored.language, l1=stored.l1)
            partners = active_tunings(session, group, version).partners
        prompt, lesson = what_to_learn(result)
        if prompt.words:
            total += services.engine.boundaries.statistics(
                decode(audio), prompt, l1=result.l1, partners=partners, **lesson
            )
    return total.to_bytes()


def what_to_learn(result: Assessment) -> tuple[Prompt, dict[str, Any]]:
    """The phones that were said, with their times. Only those judged right teach the model anything."""
    said = [phone for phone in result.phones if phone.verdict != "deleted" and phone.start is not None]
    words = tuple(
        Word(tuple(read_phone(phone.expected, result.alphabet, result.language) for phone in phones))
        for _, phones in groupby(said, key=lambda phone: phone.word)
    )
    lesson = {
        "spans": [(phone.start, phone.end) for phone in said],
        "left_out": {index for index, phone in enumerate(said) if phone.verdict != "correct"},
    }
    return Prompt(result.language, words, has_word_marks=len(words) > 1), lesson


def conclude(session: Session, services: Services, job: Job, parts: Sequence[JobPart]) -> Outcome:
    fitted, held_out = (
        sum((Statistics.from_bytes(p.output) for p in parts if p.output and p.held_out == side), Statistics())
        for side in (False, True)
    )
    if fitted.speech_seconds < MINIMUM_SECONDS or not held_out.speech_seconds:
        raise InputError(
            "too_little_audio",
            f"Adaptation needs {MINIMUM_SECONDS:g} seconds of rightly said phones, and more to check them on. "
            f"Without pauses, errors and the held-out recordings, this scope has {fitted.speech_seconds:.1f}.",
        )
    aligner = services.engine.boundaries
    transform = estimate(fitted, aligner.models)
    incumbent = active_tunings(session, Scope.of(job), aligner.version(str(job.language))).transform
    before, after = (round(log_likelihood(held_out, aligner.models, each), 4) for each in (None, transform))
    to_match = round(log_likelihood(held_out, aligner.models, incumbent), 4) if incumbent else None
    figures = {
        "measure": "mean log-likelihood of a held-out frame of speech; higher is better",
        "before": before,
        "after": after,
        "with_earlier_transform": to_match,
        "recordings": sum(len(part.assessment_ids) for part in parts if not part.held_out),
        "held_out_recordings": sum(len(part.assessment_ids) for part in parts if part.held_out),
        "speech_seconds": round(fitted.speech_seconds, 1),
    }
    improved = after > before and (to_match is None or after >= to_match)
    return Outcome(figures, transform.to_bytes() if improved else None)
