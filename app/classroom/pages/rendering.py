"""Templates, and what every page shares: headers, error pages and the signed-in caller."""

from collections.abc import Callable, Coroutine
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from babel import Locale
from babel.dates import format_date
from babel.numbers import format_decimal, format_percent
from fastapi import APIRouter, Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from aligner.errors import InputError
from aligner.languages import languages
from app.access.principal import Principal
from app.classroom.accounts import cookies
from app.classroom.pages import locales
from app.classroom.pages.phone_chart import keyword
from app.problems import DATABASE_DOWN, Problem, as_problem
from app.services import Db

TEMPLATES = Path(__file__).parent.parent / "templates"
PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"}
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; media-src 'self' blob:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_A_YEAR = 365 * 24 * 3600


@cache
def _environment(code: str) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        extensions=["jinja2.ext.i18n"],
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.install_gettext_translations(locales.translations(code), newstyle=True)  # type: ignore[attr-defined]
    locale = Locale.parse(code)
    environment.filters |= {
        "segment": partial(quote, safe=""),
        "percent": cache(lambda whole: format_percent(whole / 100, locale=locale)),
        "number": partial(format_decimal, format="#,##0.#", locale=locale),
        "day": partial(format_date, format="medium", locale=locale),
        "language": lambda tag: locale.languages.get(tag, tag),
    }
    environment.globals |= {
        "locale": code,
        "locales": {other: Locale.parse(other).language_name for other in locales.LOCALES},
        "separator": "semicolon" if locale.number_symbols["latn"]["decimal"] == "," else "comma",
        "targets": [language.code for language in languages().values() if language.target],
        "first_languages": list(languages()),
        "keyword": keyword,
    }
    return environment


def root_of(request: Request) -> str:
    """The prefix under which a proxy serves us."""
    return str(request.scope.get("root_path", ""))


def render(request: Request, template: str, *, status: int = 200, cookie: str | None = None, **values: Any) -> Response:
    """`cookie` is one that the reply is about to set."""
    locale, secret = locales.locale_of(request), cookie or request.cookies.get(cookies.COOKIE, "")
    shared = {
        "root": root_of(request),
        "query": dict(request.query_params),
        "csrf": cookies.csrf_token(secret),
        "visitor": getattr(request.state, "principal", None),
    }
    page = _environment(locale).get_template(template).render(shared | values)
    response = HTMLResponse(page, status, PRIVATE | {"Content-Security-Policy": _POLICY})
    if request.query_params.get("lang") == locale:
        cookies.set_cookie(request, response, locales.COOKIE, locale, _A_YEAR)
    return response


def redirect(request: Request, path: str) -> Response:
    return RedirectResponse(root_of(request) + path, 303, PRIVATE)


def _visitor(request: Request, session: Db) -> Principal:
    principal = cookies.signed_in(session, request)
    if principal is None:
        raise Problem(401, "unauthenticated", "Sign in first.")
    request.state.principal = principal
    return principal


Visitor = Annotated[Principal, Depends(_visitor)]


class _PageRoute(APIRoute):
    """A page's errors are pages too."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def respond(request: Request) -> Response:
            try:
                return await handle(request)
            except (Problem, InputError, RequestValidationError, *DATABASE_DOWN) as error:
                problem = as_problem(error)
            if problem.status != 401:
                return render(request, "error.html", status=problem.status, problem=problem)
            wanted = quote(request.scope["path"].removeprefix(root_of(request)))
            return redirect(request, "/sign-in" if wanted == "/" else f"/sign-in?{urlencode({'next': wanted})}")

        return respond


def page_router() -> APIRouter:
    return APIRouter(route_class=_PageRoute, include_in_schema=False)
