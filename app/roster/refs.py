"""The ids and names that clients choose."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator, StringConstraints


def _printable(text: str) -> str:
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise ValueError("remove the control characters")
    # Both Unicode forms of "Zoé" are one learner.
    return unicodedata.normalize("NFC", text)


def _fits_in_a_path(ref: str) -> str:
    if "/" in ref or ref in (".", ".."):
        raise ValueError("an id stands in URLs, so it cannot hold '/' or be only dots")
    return ref


Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_printable)
]
Ref = Annotated[Name, AfterValidator(_fits_in_a_path)]
