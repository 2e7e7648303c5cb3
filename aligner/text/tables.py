"""The data files that say how each language is written."""

from functools import cache
from typing import Any

from aligner.model_files import SHIPPED_MODELS, read_toml


@cache
def spelling_table(language: str = "") -> dict[str, Any]:
    """How phones are written: a language's `spelling.toml`, or the one that all languages share."""
    return read_toml(SHIPPED_MODELS / language / "spelling.toml")


@cache
def reading_table(language: str) -> dict[str, Any]:
    """How text is read aloud: a target language's `reading.toml`."""
    return read_toml(SHIPPED_MODELS / language / "reading.toml")
