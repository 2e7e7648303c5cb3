"""The shipped pronouncing dictionaries, and their file format.

A dictionary is xz-compressed UTF-8. Its first line is the format's name and the phones that it uses. Every other
line is a key (a word without its case and accents) and, after a tab each, the words that have that key. A word is
its spelling and its pronunciations, separated by spaces, with one letter for each phone. The spelling is left
out where it is the key, and is `^` where it is the key with a capital. Lines are sorted and searched as bytes:
800,000 German words take a tenth of the memory that a `dict` would.
"""

import lzma
import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from aligner.model_files import SHIPPED_MODELS
from aligner.prompt import Pronunciation
from aligner.text.tables import reading_table

_FORMAT = "saywell-dictionary-1"
_FIRST_CODE = ord("0")
_CAPITALISED = "^"
# Bytes between two keys of the index in memory.
_STRIDE = 2048
_ACCENT = re.compile("[\u0300-\u036f]")


class Dictionary:
    def __init__(self, language: str) -> None:
        path = dictionary_path(language)
        self._language = language
        self._lines = lines = _decompress(path)
        header_end = lines.index(b"\n")
        name, *phones = lines[:header_end].decode().split()
        if name != _FORMAT:
            raise ValueError(f"{path} is not in the format {_FORMAT}.")
        self._phones = dict(zip(map(chr, range(_FIRST_CODE, 128)), phones, strict=False))
        self._starts = [lines.rfind(b"\n", 0, at + 1) for at in range(header_end, len(lines) - 1, _STRIDE)]
        self._keys = [bytes(lines[start + 1 : lines.index(b"\t", start)]) for start in self._starts]
        self._starts.append(len(lines))

    def entries(self, word: str) -> dict[str, tuple[Pronunciation, ...]]:
        """Each word that differs from this one in case and accents at most, with its commonest pronunciation first."""
        key = fold(word, self._language)
        encoded = key.encode(errors="replace")
        block = max(bisect_right(self._keys, encoded), 1)
        start = self._lines.find(b"\n%b\t" % encoded, self._starts[block - 1], self._starts[block])
        if start < 0:
            return {}
        found = {}
        for entry in self._lines[start + len(encoded) + 2 : self._lines.index(b"\n", start + 1)].decode().split("\t"):
            spelling, *forms = entry.split(" ")
            spelling = key.capitalize() if spelling == _CAPITALISED else spelling or key
            found[spelling] = tuple(tuple(map(self._phones.__getitem__, codes)) for codes in forms)
        return found


dictionary = cache(Dictionary)


def dictionary_path(language: str) -> Path:
    return SHIPPED_MODELS / language / "dictionary.xz"


def fold(word: str, language: str) -> str:
    """The word as a keyboard without its accents would type it, in lower case."""
    if word.isascii():
        return word.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold().translate(_typed_as(language))))


@cache
def _typed_as(language: str) -> dict[int, str]:
    return str.maketrans(reading_table(language).get("typed_as", {}))


def _decompress(path: Path) -> bytearray:
    """Piece by piece, since `lzma.decompress` would hold the whole twice."""
    lines = bytearray()
    with lzma.open(path) as file:
        while piece := file.read(2**18):
            lines += piece
    return lines


def write_dictionary(language: str, entries: Mapping[str, Sequence[Pronunciation]]) -> None:
    phones = sorted({phone for forms in entries.values() for form in forms for phone in form})
    codes = {phone: chr(_FIRST_CODE + index) for index, phone in enumerate(phones)}
    by_key = defaultdict(list)
    for word, forms in entries.items():
        key = fold(word, language)
        spelling = {key.capitalize(): _CAPITALISED, key: ""}.get(word, word)
        by_key[key].append(" ".join([spelling, *("".join(map(codes.__getitem__, f)) for f in dict.fromkeys(forms))]))
    lines = sorted("\t".join([key, *sorted(words)]).encode() for key, words in by_key.items())
    content = b"\n".join([" ".join([_FORMAT, *phones]).encode(), *lines, b""])
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 6 | lzma.PRESET_EXTREME, "pb": 0, "lc": 4, "dict_size": 2**21}]
    dictionary_path(language).write_bytes(lzma.compress(content, filters=filters))
