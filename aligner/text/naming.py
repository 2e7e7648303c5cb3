"""Names the words of a transcription after the text that came with it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from rapidfuzz.distance import Levenshtein

from aligner.prompt import Word

# Below this share of phones in common, the text does not tell where its words lie among the phones.
_ALIKE = 0.4
_PIECE = re.compile(r"[^\s'’ʼ‐‑-]+['’ʼ]?")


def name_words(given: Sequence[Word], written: Sequence[Word], text: str) -> tuple[Word, ...]:
    """`given` keeps its phones, and gains text and offsets from `written`, the words read from `text`.

    Without word marks, the phones are cut where the text's words end. With them, each word takes the stretch of
    text that it says, which may be several words or a piece of one ("j'" in "j'ai").
    """
    spans = [word.offsets for word in written if word.offsets]
    pieces = [piece.span() for start, end in spans for piece in _PIECE.finditer(text, start, end)]
    spaced = [piece.span() for piece in re.finditer(r"\w(?:\S*\w)?", text)]
    expected, heard = [p for word in given for p in word.phones], [p for word in written for p in word.phones]
    for candidate in (spans, spaced, pieces):
        if len(candidate) == len(given):
            return tuple(_named(word, text, *span) for word, span in zip(given, candidate, strict=True))
    if Levenshtein.normalized_similarity(expected, heard) < _ALIKE:
        return (_named(given[0], text, 0, len(text)),) if len(given) == 1 else tuple(given)

    edges = _matching_edges(heard, expected, list(accumulate((len(word.phones) for word in written), initial=0)))
    words = _cut(given[0], edges) if len(given) == 1 else given
    named = []
    for word, (first, last) in zip(words, pairwise(accumulate((len(w.phones) for w in words), initial=0)), strict=True):
        # The written words whose middle lies in this one, or else the one that this one's middle lies in.
        around = range(max(bisect_left(edges, first) - 1, 0), min(bisect_right(edges, last), len(spans)))
        inside = [
            i for i in around if 2 * first <= edges[i] + edges[i + 1] - 1 < 2 * last or edges[i + 1] == first == 0
        ]
        inside = inside or [min(bisect_right(edges, (first + last) // 2), len(spans)) - 1]
        named.append(_named(word, text, spans[inside[0]][0], spans[inside[-1]][1]))
    return tuple(named)


def _named(word: Word, text: str, start: int, end: int) -> Word:
    return replace(word, text=text[start:end], offsets=(start, end))


def _matching_edges(source: Sequence[str], target: Sequence[str], edges: Sequence[int]) -> list[int]:
    """Where each edge between the phones of `source` falls in `target`. Extra phones join the word before them."""
    position = [len(target)] * (len(source) + 1)
    for _, source_start, source_end, target_start, target_end in Levenshtein.opcodes(source, target).as_list():
        for index in range(source_start, source_end):
            position[index] = min(target_start + index - source_start, target_end)
    return [0, *(position[edge] for edge in edges[1:])]


def _cut(word: Word, edges: Sequence[int]) -> list[Word]:
    return [
        Word(word.phones[first:last], spellings=word.spellings and word.spellings[first:last])
        for first, last in pairwise(edges)
        if last > first
    ]
