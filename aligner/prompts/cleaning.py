"""From a web page or a text file to its sentences."""

import re
import unicodedata
from collections.abc import Iterator
from html.parser import HTMLParser

_MARKUP = re.compile(r"</[a-z][a-z0-9]*\s*>|<(?:!doctype|br|p|html)\b[^<>]{0,200}>", re.IGNORECASE)
_UNREAD_TAGS = frozenset(("script", "style", "title", "nav", "noscript", "template", "svg", "select", "button"))
_INLINE_TAGS = frozenset(
    "a abbr b bdi big cite code data del dfn em font i ins kbd mark q s small span strong sub sup time u wbr".split()  # noqa: SIM905
)
_CLOSING = r"(?:\s?[»”“’\"')\]]|«(?=\s+[^\w\s]|\s*$))*"
_SENTENCE_END = re.compile(rf"[.!?…]+{_CLOSING}(?=\s+[-–—«»“„\"'(\s]{{0,4}}(\w))")
_ENDS_A_SENTENCE = re.compile(rf"[.!?…]{_CLOSING}$")
# A full stop after these ends no sentence, though a capital follows.
_TITLES = frozenset("Dr Fr Hr Jr MM Me Mgr Mlle Mme Mr Mrs Ms Mt No Nr Pr Prof St Ste bzw ca cf ex sog vgl vs".split())  # noqa: SIM905
# Editors wrap at 60 to 80 columns. A shorter line was ended on purpose.
_WRAPPED_LINE = 50
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff]")


class _PageText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unread = 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._edge(tag, 1)

    def handle_endtag(self, tag: str) -> None:
        self._edge(tag, -1)

    def _edge(self, tag: str, step: int) -> None:
        if tag in _UNREAD_TAGS:
            self._unread = max(self._unread + step, 0)
        if tag not in _INLINE_TAGS:
            self.parts.append("\n" if tag == "br" else "\n\n")

    def handle_data(self, data: str) -> None:
        if not self._unread:
            self.parts.append(data.replace("\n", " ").replace("\r", " "))


def strip_html(text: str) -> str:
    """What a reader of the page sees, a paragraph for each block. Text without markup stays as it is."""
    if not _MARKUP.search(text):
        return text
    page = _PageText()
    page.feed(text)
    page.close()
    return "".join(page.parts)


def split_sentences(text: str, language: str) -> Iterator[str]:
    """A line's end ends a sentence too, unless the paragraph is wrapped prose."""
    for passage in _passages(unicodedata.normalize("NFC", _INVISIBLE.sub("", text))):
        start = 0
        for end in _SENTENCE_END.finditer(passage):
            if not end[1].islower() and not (end[0] == "." and _is_abbreviated(passage, end.start(), language)):
                yield passage[start : end.end()].strip()
                start = end.end()
        yield passage[start:].strip()


def _is_abbreviated(passage: str, stop: int, language: str) -> bool:
    word = passage[passage.rfind(" ", 0, stop) + 1 : stop].lstrip("(«“„\"'").rpartition(".")[2]
    is_ordinal = language == "de" and word.isdecimal() and len(word) <= 2
    is_initial = len(word) == 1 and word.isalpha() and (word, language) != ("I", "en")
    return is_ordinal or is_initial or word in _TITLES


def _passages(text: str) -> Iterator[str]:
    paragraph: list[str] = []
    for line in [*text.splitlines(), ""]:
        if line := " ".join(line.split()):
            paragraph.append(line)
        elif paragraph:
            yield from _unwrapped(paragraph) if _ends_a_sentence(paragraph[-1]) else paragraph
            paragraph = []


def _unwrapped(lines: list[str]) -> Iterator[str]:
    run: list[str] = []
    for line in lines:
        run.append(line)
        if len(line) < _WRAPPED_LINE or _ends_a_sentence(line):
            yield " ".join(run)
            run = []


def _ends_a_sentence(line: str) -> bool:
    return line[-1] in ".!?" or _ENDS_A_SENTENCE.search(line[-8:]) is not None
