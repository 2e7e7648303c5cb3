"""A language's phones, laid out for a teacher."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from aligner.languages import languages
from aligner.model_files import read_toml
from aligner.phonetics import articulations

_FAMILIES = {
    "vowel": "vowels",
    "stop": "stops",
    "affricate": "stops",
    "fricative": "fricatives",
    "nasal": "nasals",
}


@cache
def keywords() -> dict[str, dict[str, str]]:
    return read_toml(Path(__file__).with_name("keywords.toml"))


def keyword(language: str, phone: str) -> str:
    return keywords().get(language, {}).get(phone, "")


@cache
def families(language: str) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for phone in languages()[language].phones:
        grouped[_FAMILIES.get(articulations()[phone].manner, "liquids")].append(phone)
    return {name: grouped[name] for name in (*dict.fromkeys(_FAMILIES.values()), "liquids") if name in grouped}
