"""The one way to read users' text files and tables, as Excel, Praat and Windows save them.

A file gives the same result as a clean one, or an `InputError` that names the line and the cure. Nothing is guessed.
"""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from aligner.errors import InputError

# Each column's name, and the other headings that it may have.
Columns = Mapping[str, Sequence[str]]

_SAVE_AS = 'In Excel, save it as "CSV UTF-8"; in an editor, as plain text with the encoding UTF-8.'
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook, a document or a zip archive",
    b"\xd0\xcf\x11\xe0": "a workbook or a document",
    b"%PDF": "a PDF",
    b"{\\rtf": "rich text",
    b"ooBinaryFile": "in Praat's binary format",
}
# Byte-order marks left by joining files, zero-width spaces, soft hyphens, direction marks and DOS's end of file.
_INVISIBLE = re.compile("[\ufeff\u200b\u2060\u00ad\u200e\u200f\u202a-\u202e\x1a]")
_NO_BREAK_SPACE = re.compile("[\u00a0\u2007\u202f]")
_DELIMITERS = ",;\t|"
# Parts no line, so that the commas of a one-column table stay in their cells.
_NO_DELIMITER = "\x1f"
_LINES_ABOVE_HEADER = 20


@dataclass(frozen=True, slots=True)
class Row:
    """`cells` has every column that was asked for, trimmed, and empty where the file lacks it."""

    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells[column]


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError("unreadable_file", f"{path} cannot be read: {error.strerror}.") from error


def read_text(path: Path) -> str:
    return decode_text(read_bytes(path), str(path))


def decode_text(data: bytes, name: str = "The file") -> str:
    """UTF-8, UTF-16 or UTF-32 as composed text with `\\n` line ends. Other encodings cannot be told apart safely."""
    for signature, kind in _NOT_TEXT.items():
        if data.startswith(signature):
            raise InputError("not_text", f"{name} is {kind}, not a text file. {_SAVE_AS}")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise InputError("unknown_encoding", f"{name} is not in UTF-8: see line {line}. {_SAVE_AS}") from error
    if "\0" in text:
        raise InputError("not_text", f"{name} is not a text file. {_SAVE_AS}")
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", _NO_BREAK_SPACE.sub(" ", text)))


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The lines that are not blank, trimmed, each with its number."""
    return [(number, line) for number, line in enumerate(map(str.strip, text.split("\n")), 1) if line]


def json_lines(text: str, name: str = "The file") -> list[tuple[int, dict[str, Any]]]:
    """The object on each line, with the line's number."""
    rows = []
    for number, line in numbered_lines(text):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else "too large"
            raise _bad_line(name, number, f"this is not JSON ({cause}). Put one whole object on each line.") from error
        if not isinstance(row, dict):
            raise _bad_line(name, number, "this is not a JSON object. Put one whole object on each line.")
        rows.append((number, row))
    return rows


def has_header(text: str, columns: Columns, required: Collection[str] = ()) -> bool:
    """Whether `table_rows` would find its header: for files that may be either a table or a plain list."""
    return _find_header(text, columns, required) is not None


def table_rows(text: str, columns: Columns, required: Collection[str] = (), name: str = "The file") -> list[Row]:
    """The rows of a table whose cells are separated by commas, semicolons, tabs or bars.

    The header is the line that names the most columns, the `required` ones among them, whatever their case, accents,
    spacing and order. Titles above it, blank rows, repeats of it and other columns are skipped. A row that leaves
    a required cell empty is an error.
    """
    header = _find_header(text, columns, required)
    if header is None:
        wanted = " and ".join(required) or " or ".join(columns)
        first = next((line for _, line in numbered_lines(text[:1000])), "")
        found = f"Its first line is {first[:60]!r}." if first else "It is empty."
        raise InputError("missing_column", f"{name} needs a header line that names {wanted}. {found}")
    positions = {column: header.columns.index(column) for column in columns if column in header.columns}
    for column in positions:
        if header.columns.count(column) > 1:
            raise _bad_line(name, header.line, f"two columns stand for {column}. Remove or rename one.")

    rows = []
    for number, cells in _records(text, header, name):
        if not any(cells) or cells == header.cells:
            continue
        if any(cells[header.width :]):
            cure = f"Give each column a heading, and put a cell that holds {header.delimiter!r} in double quotes."
            raise _bad_line(name, number, f"there are more cells than headings. {cure}")
        found_cells = {column: cells[index] for column, index in positions.items() if index < len(cells)}
        rows.append(Row(number, dict.fromkeys(columns, "") | found_cells))
        for column in required:
            if not found_cells.get(column):
                raise _bad_line(name, number, f"{column} is empty. Fill it in, or remove the row.")
    return rows


@dataclass(frozen=True, slots=True)
class _Header:
    """`columns` holds what each cell stands for, if anything."""

    line: int
    delimiter: str
    cells: list[str]
    columns: list[str | None]

    @property
    def width(self) -> int:
        return max(index for index, cell in enumerate(self.cells, 1) if cell)


def _find_header(text: str, columns: Columns, required: Collection[str]) -> _Header | None:
    named = {_heading(heading): column for column, others in columns.items() for heading in (column, *others)}
    best, most = None, 0
    for number, line in enumerate(islice(io.StringIO(text), _LINES_ABOVE_HEADER + 1), 1):
        for delimiter in [delimiter for delimiter in _DELIMITERS if delimiter in line] or [_NO_DELIMITER]:
            cells = [_cell(cell) for cell in next(csv.reader([line[:10_000]], delimiter=delimiter), [])]
            header = _Header(number, delimiter, cells, [named.get(_heading(cell)) for cell in cells])
            found = set(filter(None, header.columns))
            if len(found) > most and found.issuperset(required):
                best, most = header, len(found)
    return best


def _records(text: str, header: _Header, name: str) -> Iterator[tuple[int, list[str]]]:
    """The cells of each record below the header, with the line that it starts on."""
    lines = (line.rstrip(" \n") + "\n" for line in islice(io.StringIO(text), header.line, None))
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    start = header.line + 1
    try:
        for cells in reader:
            yield start, [_cell(cell) for cell in cells]
            start = header.line + reader.line_num + 1
    except csv.Error as error:
        cure = 'Put the whole cell in double quotes, and write a quote inside it as "".'
        raise _bad_line(name, start, f"a double quote is out of place, or is never closed. {cure}") from error


def _cell(cell: str) -> str:
    """Exports write `="007"` to stop a spreadsheet from dropping the zeros."""
    cell = cell.strip()
    return cell[2:-1] if len(cell) > 2 and cell.startswith('="') and cell.endswith('"') else cell


def _heading(cell: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", cell.casefold())))


def _bad_line(name: str, number: int, problem: str) -> InputError:
    return InputError("bad_line", f"{name}, line {number}: {problem}")
