"""Connections, and the few places where SQLite and PostgreSQL differ."""

import secrets
import sqlite3
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar

from sqlalchemy import URL, DateTime, Dialect, Engine, MetaData, Text, TypeDecorator, create_engine, event, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import DeclarativeBase, Session

CONNECTIONS = 24
SQLITE_LOCK_TIMEOUT_SECONDS = 30
# For tables whose rows get erased: SQLite would otherwise give an erased row's number to the next row.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    """Unguessable, and in order of time so that inserts stay at the end of their indexes."""
    return f"{time.time_ns() // 1_000_000:012x}{secrets.token_hex(10)}"


class UtcDateTime(TypeDecorator[datetime]):
    """Aware times in Python, UTC without a zone in the database: SQLite has no zones."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC).replace(tzinfo=None) if value and value.tzinfo else value

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value else None


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[type, Any]] = {datetime: UtcDateTime, str: Text}


def only_where(condition: str) -> dict[str, Any]:
    """The options that make an index partial."""
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}


def connect(url: URL) -> Engine:
    """A pool on the database. Errors leave parameters out, so that no learner's text reaches a log."""
    options: dict[str, Any] = {"pool_size": 8, "max_overflow": CONNECTIONS - 8, "hide_parameters": True}
    if url.get_backend_name() != "sqlite":
        return create_engine(url, pool_pre_ping=True, connect_args={"connect_timeout": 3}, **options)
    path = Path(str(url.database))
    if not path.exists():
        # It holds children's voices: no other user of the machine may read it.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    # The driver begins a transaction at its first write. Taking the write lock right then makes writers
    # wait for each other, where upgrading a read lock would fail at once.
    arguments = {"timeout": SQLITE_LOCK_TIMEOUT_SECONDS, "isolation_level": "IMMEDIATE"}
    engine = create_engine(url, connect_args=arguments, **options)
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # FULL: an acknowledged result survives a power cut. secure_delete: erased voices are overwritten.
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;")


def scrub(engine: Engine) -> None:
    """SQLite has overwritten deleted pages, but older copies of them stay in its log until this."""
    if engine.dialect.name == "sqlite":
        with engine.connect() as connection:
            # It keeps writers out while it waits for readers, so it must not wait long.
            connection.exec_driver_sql("PRAGMA busy_timeout = 1000")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            connection.invalidate()


def is_sqlite(session: Session) -> bool:
    return session.get_bind().dialect.name == "sqlite"


def upsert(session: Session, table: type[Base]) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that offers `on_conflict_do_nothing` and `on_conflict_do_update` on either database."""
    return sqlite.insert(table) if is_sqlite(session) else postgresql.insert(table)
