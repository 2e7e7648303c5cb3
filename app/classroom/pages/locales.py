"""The pages' languages: English, and one for each gettext catalogue in `locales/`."""

import io
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from fastapi import Request

from aligner.languages import primary_subtag

CATALOGUES = Path(__file__).parent.parent / "locales"
LOCALES = ("en", *sorted(path.stem for path in CATALOGUES.glob("*.po")))
COOKIE = "saywell_language"


@cache
def translations(locale: str) -> NullTranslations:
    """Compiled on first use, so that a translator has only one file to edit."""
    if locale == "en":
        return NullTranslations()
    compiled = io.BytesIO()
    with (CATALOGUES / f"{locale}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    return GNUTranslations(io.BytesIO(compiled.getvalue()))


def locale_of(request: Request) -> str:
    """The language last picked on a page, or else the browser's. Browsers list theirs best first."""
    accepted = (primary_subtag(tag.partition(";")[0]) for tag in request.headers.get("accept-language", "").split(","))
    wishes = (request.query_params.get("lang"), request.cookies.get(COOKIE), *accepted)
    return next((wish for wish in wishes if wish in LOCALES), "en") or "en"
