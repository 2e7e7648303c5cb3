"""All that the classroom serves."""

from pathlib import Path

from fastapi import Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from app.classroom.accounts import routes as accounts
from app.classroom.classes import routes as classes
from app.classroom.corrections import routes as corrections
from app.classroom.pages import admin_page, class_pages, learner_pages, practice, sign_in
from app.classroom.prompts import corpus_export, list_routes, pronunciation_routes, selection_routes
from app.classroom.reports import priors
from app.classroom.reports import routes as reports

_API = (
    classes,
    reports,
    priors,
    corrections,
    list_routes,
    selection_routes,
    pronunciation_routes,
    corpus_export,
    accounts,
)
_PAGES = (sign_in, class_pages, learner_pages, admin_page, practice)
ROUTERS = [module.router for module in (*_API, *_PAGES)]


class StaticAssets(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=Path(__file__).with_name("static"))

    async def get_response(self, path: str, scope: Scope) -> Response:
        """Browsers check their copy each time, so that an upgrade never pairs a new page with an old script."""
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response
