"""The file that says which first-language models stand beside each phone of a target language."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from aligner.errors import InputError
from aligner.model_files import read_toml

FORMAT_VERSION = 1
FILE_NAME = "partners.toml"

Method = Literal["boundaries", "likelihood", "distance"]


@dataclass(frozen=True, slots=True)
class PartnerTable:
    """`before` and `after` are the method's figure without and with the partners, and `evidence` says what it is."""

    language: str
    l1: str
    method: Method
    evidence: str
    partners: dict[str, Sequence[str]]
    before: float | None = None
    after: float | None = None

    def save(self, path: Path) -> None:
        head = {"format_version": FORMAT_VERSION} | {
            name: getattr(self, name) for name in ("language", "l1", "method", "evidence", "before", "after")
        }
        lines = [f"{name} = {_toml(value)}" for name, value in head.items() if value is not None]
        lines += ["", "[partners]", *(f"{_toml(phone)} = {_toml(beside)}" for phone, beside in self.partners.items())]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")

    @staticmethod
    def load(path: Path) -> "PartnerTable":
        stored = read_toml(path)
        if stored.pop("format_version") > FORMAT_VERSION:
            raise InputError("newer_format", f"{path} was made by a later Saywell. Upgrade to read it.")
        return PartnerTable(**stored)


def _toml(value: object) -> str:
    # TOML writes strings, numbers and lists of them as JSON does.
    return json.dumps(value, ensure_ascii=False)
