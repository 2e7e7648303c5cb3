"""Reports on a learner, a class or a first language."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response
from pydantic import Field

from aligner.confusions import Variant, lexicon_lines
from app.access.principal import Staff
from app.access.visibility import find_class, find_learner
from app.classroom.parameters import ClassRef, FirstLanguage, LearnerRef
from app.classroom.prompts.lexicon import words_read
from app.classroom.reports.confusions import GroupConfusions, group_confusions, group_variants
from app.classroom.reports.progress import ClassOverview, LearnerProgress, class_overview, learner_progress
from app.classroom.reports.scope import Filters, Group, QueryFilters, current_scope
from app.classroom.reports.spreadsheets import Separator, confusion_rows, download, result_rows, spreadsheet
from app.roster.tables import Learner, SchoolClass
from app.services import AppServices, Db

router = APIRouter(prefix="/v1", tags=["Reports"])

_CSV: dict[int | str, dict[str, object]] = {200: {"content": {"text/csv": {}}}}
_TEXT: dict[int | str, dict[str, object]] = {200: {"content": {"text/plain": {}}}}


class SpreadsheetFilters(Filters):
    separator: Separator = Field(default="comma", description="`semicolon` for Excel in most of Europe.")


def _learner(principal: Staff, learner: LearnerRef, session: Db) -> Learner:
    return find_learner(session, principal, learner)


def _class(principal: Staff, ref: ClassRef, session: Db) -> SchoolClass:
    return find_class(session, principal, ref)


def _first_language(l1: Annotated[FirstLanguage, Path(examples=["de"])]) -> str:
    return l1


def _add_group_reports(prefix: str, noun: str, find: Callable[..., Group]) -> None:
    Found = Annotated[Group, Depends(find)]

    @router.get(f"{prefix}/confusions", name=f"{noun}_confusions")
    def confusions(
        principal: Staff, group: Found, filters: QueryFilters, services: AppServices, session: Db
    ) -> GroupConfusions:
        """Time-based phoneme scoring, added up over the recordings that the caller may see, beside natives'."""
        return group_confusions(session, current_scope(services, session, principal, group, filters))

    @router.get(f"{prefix}/confusions.csv", name=f"{noun}_confusions_csv", response_class=Response, responses=_CSV)
    def confusions_csv(
        principal: Staff,
        group: Found,
        filters: Annotated[SpreadsheetFilters, Query()],
        services: AppServices,
        session: Db,
    ) -> Response:
        """The confusion matrix, a cell a row."""
        report = group_confusions(session, current_scope(services, session, principal, group, filters))
        return spreadsheet(confusion_rows(report), filters.separator, f"{_name(group)}-confusions.csv")

    @router.get(f"{prefix}/variants", name=f"{noun}_variants")
    def variants(
        principal: Staff, group: Found, filters: QueryFilters, services: AppServices, session: Db
    ) -> list[Variant]:
        """The substitutions that are made clearly more often than natives are heard to, each with a prior."""
        return group_variants(session, current_scope(services, session, principal, group, filters))

    @router.get(f"{prefix}/variants.txt", name=f"{noun}_variants_lexicon", response_class=Response, responses=_TEXT)
    def variants_lexicon(
        principal: Staff, group: Found, filters: QueryFilters, services: AppServices, session: Db
    ) -> Response:
        """The words last read, with their variants, as a lexicon for Kaldi or the Montreal Forced Aligner."""
        scope = current_scope(services, session, principal, group, filters)
        lines = lexicon_lines(words_read(session, scope), group_variants(session, scope))
        return download("".join(lines).encode(), "text/plain; charset=utf-8", f"{_name(group)}-lexiconp.txt")

    if noun == "l1":
        return

    @router.get(f"{prefix}/results.csv", name=f"{noun}_results_csv", response_class=Response, responses=_CSV)
    def results_csv(
        principal: Staff,
        group: Found,
        filters: Annotated[SpreadsheetFilters, Query()],
        services: AppServices,
        session: Db,
    ) -> Response:
        """An attempt a row, with teachers' corrections in its score and its mistakes."""
        scope = current_scope(services, session, principal, group, filters)
        return spreadsheet(result_rows(session, scope), filters.separator, f"{_name(group)}-results.csv")


def _name(group: Group) -> str:
    return group.ref if isinstance(group, Learner | SchoolClass) else str(group)


_add_group_reports("/learners/{learner}", "learner", _learner)
_add_group_reports("/classes/{class}", "class", _class)
_add_group_reports("/l1/{l1}", "l1", _first_language)


@router.get("/classes/{class}/overview")
def read_class_overview(
    principal: Staff, ref: ClassRef, filters: QueryFilters, services: AppServices, session: Db
) -> ClassOverview:
    """Each learner's recent score, trend and weak phones, and the class's hardest sounds."""
    found = find_class(session, principal, ref)
    return class_overview(session, current_scope(services, session, principal, found, filters), found)


@router.get("/learners/{learner}/progress")
def read_learner_progress(
    principal: Staff, learner: LearnerRef, filters: QueryFilters, services: AppServices, session: Db
) -> LearnerProgress:
    """The mean score of each day, and the mastery of each phone."""
    found = find_learner(session, principal, learner)
    return learner_progress(session, current_scope(services, session, principal, found, filters), found)
