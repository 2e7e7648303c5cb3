"""Settings, read from `SAYWELL_*` environment variables."""

import os
from pathlib import Path
from typing import Annotated

from platformdirs import user_data_path
from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SAYWELL_", env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("saywell", appauthor=False))
    database_url: str | None = Field(default=None, repr=False)
    admin_key: SecretStr | None = None
    cors_origins: Annotated[list[str], NoDecode] = []
    audio_retention_days: float | None = Field(default=None, ge=0, le=36_500)
    rate_limit_per_minute: int = Field(default=30_000, ge=1)
    learner_rate_limit_per_minute: int = Field(default=240, ge=1)
    # One more than there are cores, which then stay busy while a thread waits for the disk.
    engine_threads: int = Field(default_factory=lambda: usable_cores() + 1, ge=1)
    queue_size: int = Field(default=256, ge=1)
    run_jobs: bool = True
    access_log: bool = True

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, origins: object) -> object:
        if isinstance(origins, str):
            return [origin.rstrip("/") for origin in origins.replace(",", " ").split()]
        return origins

    @field_validator("database_url")
    @classmethod
    def _supported_database(cls, text: str | None) -> str | None:
        if text is not None:
            _parse_database_url(text)
        return text

    @property
    def url(self) -> URL:
        if self.database_url is None:
            return URL.create("sqlite", database=str(self.data_dir / "saywell.db"))
        return _parse_database_url(self.database_url)


def _parse_database_url(text: str) -> URL:
    expected = "write postgresql://user:password@host/database or sqlite:////path/to/file.db"
    try:
        url = make_url(text)
    except ArgumentError:
        raise ValueError(expected) from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise ValueError(expected)
