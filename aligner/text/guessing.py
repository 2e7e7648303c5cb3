"""How a word that no dictionary has is likely to be said."""

import re
from functools import cache

from aligner.prompt import Pronunciation
from aligner.text.dictionary import dictionary
from aligner.text.espeak import phonemise
from aligner.text.forms import Forms, distinct, joined, parse_forms
from aligner.text.symbols import borrowed_symbols
from aligner.text.tables import reading_table

# Shorter pieces of a compound match some word by chance.
_SHORTEST_PART = 4
_MOST_PARTS = 4


def guess(word: str, language: str) -> Forms:
    """From its known parts, by letter-to-sound rules, and as the languages that it may be borrowed from say it."""
    word, table = word.lower(), reading_table(language)
    built = _inflected(word, language) or (_compound(word, language, _MOST_PARTS) if "compound_links" in table else ())
    borrowed = (
        borrowed_symbols(language).read(".".join(form))
        for lender in table["borrows_from"]
        for form in _listed(word, lender)[:1]
    )
    return distinct(built, [sound_out(word, language)], borrowed)


def sound_out(word: str, language: str) -> Pronunciation:
    """eSpeak NG's reading of a word."""
    said = phonemise(word, reading_table(language)["espeak_voice"])
    phones = borrowed_symbols(language).read(".".join(s for part in said for s in part if not s.startswith("(")))
    spaced = f" {' '.join(phones)} "
    for pattern, replacement in _espeak_fixes(language):
        spaced = pattern.sub(replacement, spaced)
    return tuple(spaced.split())


@cache
def _espeak_fixes(language: str) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), fix) for pattern, fix in reading_table(language)["espeak_fixes"].items()]


def _listed(word: str, language: str) -> Forms:
    entries = dictionary(language).entries(word)
    return entries.get(word) or entries.get(word.capitalize(), ())


def _inflected(word: str, language: str) -> Forms:
    for ending in reading_table(language).get("endings", ()):
        stem = word.removesuffix(ending)
        if stem != word and (len(stem) >= _SHORTEST_PART or "'" in ending) and (stems := _listed(stem, language)):
            return with_ending(stems, ending, language)
    return ()


def with_ending(stems: Forms, ending: str, language: str) -> Forms:
    """A stem with a regular ending, whose sound may depend on the stem's last phone. Nothing for other endings."""
    sounds: dict[str, str] = reading_table(language).get("endings", {}).get(ending, {})

    def sound_after(phone: str) -> str:
        return next((sound for after, sound in sounds.items() if phone in after.split()), sounds["otherwise"])

    return distinct(stem + end for stem in stems if sounds for end in parse_forms(sound_after(stem[-1])))


def _compound(word: str, language: str, most_parts: int) -> Forms:
    """Known words in a row, as few as will do, with the longest last."""
    links = reading_table(language)["compound_links"]
    splits = []
    for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
        if last := _listed(word[cut:], language):
            for letters, sound in links.items():
                if word[:cut].endswith(letters):
                    splits.append((word[: cut - len(letters)], parse_forms(sound), last))
    for first, link, last in splits:
        if len(first) >= _SHORTEST_PART and (found := _listed(first, language)):
            return joined([found, link, last])
    for first, link, last in splits[:2] if most_parts > 2 else ():
        if found := _compound(first, language, most_parts - 1):
            return joined([found, link, last])
    return ()
