"""Locks between processes. Each ends with the process that holds it, however that process ends."""

from pathlib import Path

from filelock import BaseFileLock, FileLock
from sqlalchemy import URL


def sqlite_lock(url: URL, name: str) -> BaseFileLock:
    return FileLock(Path(f"{url.database}.locks") / name, thread_local=False)
