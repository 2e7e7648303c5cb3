"""The corpus export as the command line makes it, straight from the database."""

from dataclasses import replace
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import sessionmaker

from aligner.errors import InputError
from aligner.languages import primary_subtag, target_language
from aligner.prompts.corpus import corpus_files
from app.access import audit
from app.access.gate import CONFIGURED_ADMIN
from app.access.visibility import visible_classes
from app.assessments.tables import StoredAssessment
from app.classroom.prompts.corpus_export import chosen_readings, readings
from app.classroom.reports.scope import Scope
from app.database import connect
from app.roster.tables import School, SchoolClass
from app.schema import migrate
from app.settings import Settings


def write_stored_corpus(
    settings: Settings,
    folder: Path,
    language: str,
    *,
    school: str | None = None,
    school_class: str | None = None,
    l1: str | None = None,
    kind: str | None = None,
) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError("folder_not_empty", f"{folder} is not empty. Name a new folder.")
    database = connect(settings.url)
    migrate(database)
    sessions = sessionmaker(database, expire_on_commit=False)
    with sessions.begin() as session:
        principal, group = replace(CONFIGURED_ADMIN, actor="command line"), None
        if school is not None:
            if (school_id := session.scalar(select(School.id).where(School.ref == school))) is None:
                raise InputError("not_found", f"There is no school with the id {school!r}.")
            principal = replace(principal, school_id=school_id)
        if school_class is not None:
            group = session.scalar(
                select(SchoolClass).where(SchoolClass.ref == school_class, visible_classes(principal))
            )
            if group is None:
                raise InputError("not_found", f"There is no class with the id {school_class!r}.")
        which = Scope(principal, group, target_language(language).code).attempts
        kinds = chosen_readings(session, which & (StoredAssessment.l1 == primary_subtag(l1)) if l1 else which, kind)
        audit.record(session, principal, "corpus.export")
    # It holds children's voices, like the database.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, content in corpus_files(readings(sessions, kinds)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    database.dispose()
