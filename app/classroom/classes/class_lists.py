"""Reading a class list: a table with headings, or plain names, one a line."""

import re
from dataclasses import dataclass
from functools import cache

from babel import Locale
from pydantic import TypeAdapter, ValidationError

from aligner.errors import InputError
from aligner.files import Row, has_header, table_rows
from aligner.languages import primary_subtag
from app.classroom.plain_lists import plain_lines
from app.roster.refs import Name, Ref

MAX_LEARNERS = 5000

_COLUMNS = {
    "id": ["learner", "learner id", "student id", "ref", "identifiant", "matricule", "kennung", "schüler-id"],
    "name": ["full name", "student", "pupil", "nom", "nom complet", "élève", "schüler", "schülerin", "schüler/in"],
    "first name": ["given name", "forename", "prénom", "vorname"],
    "last name": ["surname", "family name", "nom de famille", "nachname", "familienname"],
    "l1": [
        "first language", "native language", "mother tongue", "home language",
        "langue maternelle", "première langue", "muttersprache", "erstsprache",
    ],
}  # fmt: skip
# "Dupont, Marie" is one name.
_SEVERAL_CELLS = re.compile(r"[;\t|]|,\S|,.*,")
_TAG = re.compile(r"[a-z]{2,3}([-_][a-z0-9_-]+)?")
_NAME: TypeAdapter[str] = TypeAdapter(Name)
_REF: TypeAdapter[str] = TypeAdapter(Ref)


@dataclass(frozen=True, slots=True)
class ListedLearner:
    """It has an id, a name or both."""

    line: int
    ref: str | None
    name: str | None
    l1: str | None


def read_class_list(text: str, source: str = "The list") -> list[ListedLearner]:
    if has_header(text, _COLUMNS):
        rows = table_rows(text, _COLUMNS, name=source)
    else:
        rows = [Row(line, dict.fromkeys(_COLUMNS, "") | {"name": name}) for line, name in plain_lines(text)]
        if table := next((row for row in rows if _SEVERAL_CELLS.search(row["name"])), None):
            raise _bad(source, table, "there are several columns. Put headings above them: id, name, l1.")
    if not rows:
        raise InputError("empty_list", f"{source} names no learner. Put one on each line.")
    if len(rows) > MAX_LEARNERS:
        raise InputError("too_large", f"{source} has more than {MAX_LEARNERS} learners. Split it by class.")
    learners: dict[tuple[str | None, str | None], ListedLearner] = {}
    for row in rows:
        learner = _learner(row, source)
        first = learners.setdefault((learner.ref, None if learner.ref else learner.name), learner)
        if first is not learner:
            cure = "Remove one, or tell two learners apart by their ids or names."
            raise _bad(source, row, f"{learner.ref or learner.name!r} is on line {first.line} too. {cure}")
    return list(learners.values())


def _learner(row: Row, source: str) -> ListedLearner:
    # Beside a first name, "Nom" and "Name" mean the family name, unless the column holds the whole name.
    first, rest = row["first name"], row["last name"] or row["name"]
    is_whole = not row["last name"] and first in rest.replace(",", " ").split()[: 0 if first == rest else None]
    name = " ".join((rest if is_whole else f"{first} {rest}").split())
    if not any(map(str.isalnum, name + row["id"])):
        raise _bad(source, row, "there is neither a name nor an id. Fill one in, or remove the row.")
    try:
        ref = _REF.validate_python(row["id"]) if row["id"] else None
        return ListedLearner(row.line, ref, _NAME.validate_python(name) if name else None, _l1(row, source))
    except ValidationError as error:
        raise _bad(source, row, f"{error.errors()[0]['msg'].removeprefix('Value error, ')}.") from error


def _l1(row: Row, source: str) -> str | None:
    written = row["l1"].casefold()
    code = _language_codes().get(primary_subtag(written) if _TAG.fullmatch(written) else written)
    if written and code is None:
        raise _bad(source, row, f"{row['l1'][:40]!r} is no language's name or code. Write it as de, or as German.")
    return code


@cache
def _language_codes() -> dict[str, str]:
    codes = {"mandarin": "zh", "中文": "zh", "tiếng việt": "vi"}
    for locale in ("de", "fr", "en"):
        for code, name in Locale(locale).languages.items():
            codes[name.casefold()] = codes[primary_subtag(code)] = primary_subtag(code)
    return codes


def _bad(source: str, row: Row, problem: str) -> InputError:
    return InputError("bad_line", f"{source}, line {row.line}: {problem}")
