"""Lists that are pasted into a form or uploaded with it."""

import re
import unicodedata

from fastapi import UploadFile

from aligner.errors import InputError
from aligner.files import decode_text, numbered_lines

MAX_LIST_BYTES = 2**21
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


def uploaded_text(file: UploadFile, limit: int) -> str:
    name = (file.filename or "The file")[:100]
    if (file.size or 0) > limit:
        raise InputError("too_large", f"{name} is larger than {limit // 2**20} MiB. Split it.")
    return decode_text(file.file.read(), name)


def given_list(text: str | None, file: UploadFile | None) -> tuple[str, str]:
    """The list, and what to call it in a message."""
    has_file = file is not None and bool(file.size or file.filename)
    if has_file == bool(text and text.strip()):
        raise InputError("invalid_request", "Give the list either as `text` or as a `file`.")
    if file is not None and has_file:
        return uploaded_text(file, MAX_LIST_BYTES), (file.filename or "The file")[:100]
    return decode_text(unicodedata.normalize("NFC", text or "").encode(errors="replace"), "The list"), "The list"


def plain_lines(text: str) -> list[tuple[int, str]]:
    """A column without a heading. Excel quotes a cell that holds its separator, and may add empty cells after it."""
    lines = []
    for number, line in numbered_lines(text):
        line = line.rstrip(",;\t ")
        quoted = _QUOTED.fullmatch(line)
        if cell := (quoted[1].replace('""', '"').strip() if quoted else line):
            lines.append((number, cell))
    return lines
