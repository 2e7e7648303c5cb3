"""A consistent copy of a live SQLite database."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL

from aligner.errors import InputError
from app.database import now


def back_up(url: URL, destination: Path) -> Path:
    if url.get_backend_name() != "sqlite":
        raise InputError("not_sqlite", "This command copies SQLite databases. For PostgreSQL, use pg_dump.")
    source = Path(str(url.database))
    if not source.is_file():
        raise InputError("no_database", f"There is no database at {source}. Check SAYWELL_DATA_DIR.")
    if destination.is_dir():
        destination /= f"saywell-{now():%Y%m%dT%H%M%SZ}.db"
    if destination.exists():
        raise InputError("file_exists", f"{destination} exists already. Name a new file, or a folder.")
    try:
        # The copy gets its name only when it is whole.
        with tempfile.TemporaryDirectory(dir=destination.parent) as folder:
            copy = Path(folder, "copy.db")
            copy.touch(mode=0o600)
            with closing(sqlite3.connect(source)) as live, closing(sqlite3.connect(copy)) as target:
                live.backup(target)
            copy.rename(destination)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", error)
        raise InputError("backup_failed", f"Cannot copy {source} to {destination}: {cause}.") from error
    return destination
