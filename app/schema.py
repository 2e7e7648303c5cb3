"""Bringing a database to this release's tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine, MetaData, func, select

from aligner.errors import InputError
from app.database import Base
from app.locks import advisory_key, sqlite_lock

_PACKAGE = Path(__file__).parent
# A wheel carries the folder inside the package; a checkout has it beside the package.
MIGRATIONS = _PACKAGE / "_migrations" if (_PACKAGE / "_migrations").is_dir() else _PACKAGE.parent / "migrations"


def all_tables() -> MetaData:
    """The tables of every feature: each keeps them in a module named `tables`."""
    for path in sorted(_PACKAGE.rglob("tables.py")):
        import_module(".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts))
    return Base.metadata


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


@contextmanager
def exclusive_transaction(engine: Engine) -> Iterator[Connection]:
    """One transaction, DDL included, while every other starting process waits its turn."""
    if engine.dialect.name != "sqlite":
        with engine.begin() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(advisory_key("set-up"))))
            yield connection
        return
    # A file lock, because the switch to WAL fails rather than waits when another process makes it too.
    with sqlite_lock(engine.url, "set-up"), engine.connect() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        # SQLite alters a table by copying and dropping it, and that drop must not cascade.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        try:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()
        finally:
            connection.invalidate()


def migrate(engine: Engine) -> None:
    with exclusive_transaction(engine) as connection:
        config = alembic_config(connection)
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if not known.issuperset(MigrationContext.configure(connection).get_current_heads()):
            raise InputError("newer_database", "This database was made by a later release. Upgrade Saywell.")
        command.upgrade(config, "head")
