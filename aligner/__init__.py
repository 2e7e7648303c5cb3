"""Saywell's engine: phone boundaries and substitution confidence, with no server.

Names are imported when first used, so that a command that needs none of them starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from aligner.errors import InputError

if TYPE_CHECKING:
    from aligner.audio import decode
    from aligner.engine import Engine
    from aligner.text import make_prompt

__all__ = ["Engine", "InputError", "decode", "make_prompt"]

_HOMES = {"Engine": "engine", "decode": "audio", "make_prompt": "text"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
