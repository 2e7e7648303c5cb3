"""Locks between processes. Each ends with the process that holds it, however that process ends."""

import zlib
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from sqlalchemy import URL, Connection, Engine, func, select
from sqlalchemy.exc import DBAPIError

# PostgreSQL notices within a minute that a holder's machine has gone.
_KEEPALIVES = "SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"


def sqlite_lock(url: URL, name: str) -> BaseFileLock:
    return FileLock(Path(f"{url.database}.locks") / name, thread_local=False)


def advisory_key(name: str) -> int:
    return zlib.crc32(f"saywell {name}".encode()) >> 1


class ProcessLock:
    """A file lock beside an SQLite database, or an advisory lock on a PostgreSQL connection of its own."""

    def __init__(self, database: Engine, name: str) -> None:
        self.name, self._database = name, database
        self._file = sqlite_lock(database.url, name) if database.dialect.name == "sqlite" else None
        self._connection: Connection | None = None

    def hold(self) -> bool:
        """Take it if it is free, or check that it is still held: a restart of PostgreSQL drops it."""
        if self._file is not None:
            try:
                return self._file.is_locked or bool(self._file.acquire(blocking=False))
            except Timeout:
                return False
        try:
            if self._connection is None:
                self._connection = self._database.connect().execution_options(isolation_level="AUTOCOMMIT")
                self._connection.exec_driver_sql(_KEEPALIVES)
            if self._connection.scalar(select(func.pg_try_advisory_lock(advisory_key(self.name)))):
                return True
        except DBAPIError:
            self.release()
            raise
        self.release()
        return False

    def release(self) -> None:
        if self._file is not None:
            self._file.release()
        if self._connection is not None:
            self._connection.invalidate()
            self._connection.close()
            self._connection = None
