"""CSV files that Excel opens rightly at a double click."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal
from urllib.parse import quote

from fastapi import Response
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from aligner.confusions import ConfusionReport
from aligner.phonetics import SILENCE
from aligner.results import FLAGGED
from app.assessments.tables import StoredAssessment
from app.classroom.corrections.tables import Correction
from app.classroom.reports.packing import Labels
from app.classroom.reports.progress import OVERALL
from app.classroom.reports.scope import Scope
from app.classroom.reports.tables import RecordingTally
from app.roster.tables import Learner

# Excel splits at the separator of its computer's region. Where that is the semicolon, decimals take a comma.
Separator = Literal["comma", "semicolon"]
Cell = str | int | float | None

_FORMULA_STARTS = frozenset("=+-@＝＋－＠")


def download(content: bytes, media_type: str, filename: str) -> Response:
    return Response(content, media_type=media_type, headers=attachment(filename))


def attachment(filename: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(filename, safe='')}"}


def spreadsheet(rows: Iterable[Sequence[Cell]], separator: Separator, filename: str) -> Response:
    text = io.StringIO()
    # All text is quoted, so that a program that splits at the other separator finds no formula inside a cell.
    writer = csv.writer(text, delimiter=";" if separator == "semicolon" else ",", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(cell, separator) for cell in row] for row in rows)
    # Without the byte-order mark, Excel takes UTF-8 for the local code page and garbles IPA.
    return download(text.getvalue().encode("utf-8-sig"), "text/csv; charset=utf-8", filename)


def _cell(cell: Cell, separator: Separator) -> Cell:
    if isinstance(cell, str):
        return f"'{cell}" if cell.lstrip()[:1] in _FORMULA_STARTS else cell
    return str(cell).replace(".", ",") if isinstance(cell, float) and separator == "semicolon" else cell


def result_rows(session: Session, scope: Scope) -> Iterator[Sequence[Cell]]:
    """A row for each attempt, oldest first."""
    attempt = StoredAssessment
    query = (
        select(attempt.created_at, Learner.ref, Learner.name, attempt.l1, attempt.text, attempt.status, OVERALL)
        .add_columns(RecordingTally.by_verdict, exists().where(Correction.assessment_id == attempt.id), attempt.id)
        .select_from(attempt)
        .outerjoin(Learner)
        .outerjoin(RecordingTally)
    )
    rows = session.connection().execute(query.where(scope.attempts).order_by(attempt.created_at)).all()
    labels = Labels(session)
    yield "time (UTC)", "learner", "name", "l1", "prompt", "status", "score", "mistakes", "corrected", "assessment"
    for created_at, *plain, packed, corrected, assessment_id in rows:
        mistakes = (
            f"{expected}→{'∅' if heard == SILENCE else heard}" + (f" ×{count:.0f}" if count > 1 else "")
            for expected, (heard, verdict), count in labels.cells(packed or b"")
            if verdict in FLAGGED
        )
        when = created_at.isoformat(" ")[:19]
        yield when, *plain, ", ".join(mistakes), "yes" if corrected else "no", assessment_id


def confusion_rows(report: ConfusionReport) -> Iterator[Sequence[Cell]]:
    yield "expected", "tokens", "heard", "heard_language", "count", "share"
    for row in report.phones:
        for cell in row.heard:
            yield row.phone, row.count, cell.phone, cell.language, cell.count, cell.share
