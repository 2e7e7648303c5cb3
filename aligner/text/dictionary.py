"""The shipped pronouncing dictionaries, and their file format.

A dictionary is xz-compressed UTF-8. Its first line is the format's name and the phones that it uses. Every other
line is a word and its pronunciations, separated by tabs, with one letter for each phone. Lines are sorted, so
a word is found by bisection in the bytes: 800,000 German words take 22 MB, a tenth of what a `dict` would.
"""

import lzma
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from aligner.model_files import SHIPPED_MODELS
from aligner.prompt import Pronunciation

_FORMAT = "saywell-dictionary-1"
_FIRST_CODE = ord("0")


class Dictionary:
    def __init__(self, path: Path) -> None:
        self._lines = lzma.decompress(path.read_bytes())
        self._start = self._lines.index(b"\n") + 1
        name, *phones = self._lines[: self._start].decode().split()
        if name != _FORMAT:
            raise ValueError(f"{path} is not in the format {_FORMAT}.")
        self._phones = [""] * _FIRST_CODE + phones

    def __getitem__(self, word: str) -> tuple[Pronunciation, ...]:
        """The word's pronunciations, the commonest first; none if it is not there. Case matters."""
        lines, key = self._lines, word.encode(errors="replace") + b"\t"
        low, high = self._start, len(lines)
        while low < high:
            start = lines.rfind(b"\n", 0, (low + high) // 2) + 1
            end = lines.index(b"\n", start)
            line = lines[start:end]
            if line.startswith(key):
                return tuple(tuple(map(self._phones.__getitem__, codes)) for codes in line[len(key) :].split(b"\t"))
            if line < key:
                low = end + 1
            else:
                high = start
        return ()


def dictionary_path(language: str) -> Path:
    return SHIPPED_MODELS / language / "dictionary.xz"


@cache
def dictionary(language: str) -> Dictionary:
    return Dictionary(dictionary_path(language))


def write_dictionary(path: Path, entries: Mapping[str, Sequence[Pronunciation]]) -> None:
    phones = sorted({phone for forms in entries.values() for form in forms for phone in form})
    codes = {phone: chr(_FIRST_CODE + index) for index, phone in enumerate(phones)}
    lines = sorted(
        "\t".join([word, *("".join(codes[phone] for phone in form) for form in dict.fromkeys(forms))]).encode()
        for word, forms in entries.items()
        if forms
    )
    path.write_bytes(lzma.compress(b"\n".join([" ".join([_FORMAT, *phones]).encode(), *lines, b""]), preset=4))
