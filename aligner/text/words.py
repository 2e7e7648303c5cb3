"""How one written word is said."""

import unicodedata

from aligner.prompt import Pronunciation
from aligner.text.espeak import phonemise
from aligner.text.symbols import borrowed_symbols, spelling_table

_PLAIN = str.maketrans({"œ": "oe", "Œ": "Oe", "æ": "ae", "Æ": "Ae", "’": "'"})


def headword(word: str) -> str:
    return unicodedata.normalize("NFKC", word).translate(_PLAIN)


def sound_out(word: str, language: str) -> Pronunciation:
    """eSpeak NG's reading of a word, on the language's inventory."""
    said = phonemise(word, spelling_table(language)["espeak_voice"])
    return borrowed_symbols(language).read(".".join(s for part in said for s in part if not s.startswith("(")))
