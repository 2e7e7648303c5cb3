"""The languages that Saywell knows: one folder each under `models/`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from aligner.errors import InputError
from aligner.model_files import SHIPPED_MODELS, read_toml


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    """`target` says whether it can be learned here; the others serve as first languages only."""

    code: str
    name: str
    target: bool
    phones: tuple[str, ...]
    compounds: Mapping[str, tuple[str, ...]]


@cache
def languages() -> dict[str, Language]:
    found = {}
    for path in sorted(SHIPPED_MODELS.glob("*/inventory.toml")):
        table, code = read_toml(path), path.parent.name
        compounds = {phone: tuple(parts) for phone, parts in table.get("compounds", {}).items()}
        found[code] = Language(code, table["name"], table["target"], tuple(table["phones"].split()), compounds)
    return found


def primary_subtag(tag: str) -> str:
    """`fr` from `fr-FR`, `FR_ca` or ` fr `."""
    return re.split(r"[-_]", tag.strip().lower())[0]


def target_language(tag: str) -> Language:
    language = languages().get(primary_subtag(tag))
    if language is None or not language.target:
        offered = ", ".join(code for code, known in languages().items() if known.target)
        raise InputError("unknown_language", f"There is no model for the language {tag[:40]!r}. Use one of: {offered}.")
    return language
