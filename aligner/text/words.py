"""How one written word is said, on its own."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from aligner.prompt import Pronunciation
from aligner.text.dictionary import dictionary, fold
from aligner.text.forms import Forms, combinations, distinct, joined, parse_forms
from aligner.text.guessing import guess
from aligner.text.tables import reading_table, spelling_table

APOSTROPHES = "’‘ʼʻ`´′＇"
HYPHENS = "‐‑－"
INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_PLAIN = str.maketrans(
    {"œ": "oe", "Œ": "Oe", "æ": "ae", "Æ": "Ae"}
    | dict.fromkeys(APOSTROPHES, "'")
    | dict.fromkeys(HYPHENS, "-")
    | dict.fromkeys(INVISIBLE, "")
)
_LONGEST_INITIALISM = 5
_VOWEL = re.compile("[aeiouy]")


class Said(NamedTuple):
    """`guessed` means that no dictionary had the word."""

    forms: Forms
    guessed: bool = False


def headword(word: str) -> str:
    """The word as the dictionaries write it: composed, without ligatures, with a plain apostrophe and hyphen."""
    return word if word.isascii() and "`" not in word else unicodedata.normalize("NFKC", word.translate(_PLAIN))


def lexicon_key(word: str) -> str:
    """The key under which a lexicon lists the word."""
    return headword(word.strip()).lower()


@lru_cache(maxsize=2**14)
def listed(word: str, language: str) -> Forms:
    """What the dictionary gives for a headword, with the variants that all words of its shape have."""
    amended = reading_table(language)["words"].get(word.lower())
    return _with_variants(parse_forms(amended) if amended else _as_spelled(word, language), language)


@lru_cache(maxsize=2**14)
def say_word(word: str, language: str, among_capitals: bool) -> Said:
    """A headword without hyphens. Capitals hint at an initialism, unless the whole text is in them."""
    known = listed(word, language)
    if known and len(word) > 1 and (among_capitals or not word.isupper()):
        return Said(known)
    letters = _letter_names(word, language) if len(word) <= _LONGEST_INITIALISM else ()
    has_vowel = bool(_VOWEL.search(fold(word, language)))
    if len(word) == 1 and letters:
        return Said(distinct(known, letters) if has_vowel else letters)
    if known:
        return Said(distinct(known, letters))
    if letters and not has_vowel:
        return Said(letters, guessed=True)
    # The keyboard may have lacked the accents, or the spelling may be an older one.
    alike = [form for spelling, forms in dictionary(language).entries(word).items() for form in forms]
    by_rule = guess(word, language)
    guesses = _with_variants(distinct(alike, by_rule) if word.isascii() else distinct(by_rule, alike), language)
    if word.isupper():
        guesses = distinct(letters, guesses) if len(word) <= 3 and not among_capitals else distinct(guesses, letters)
    return Said(guesses, guessed=True)


def _as_spelled(word: str, language: str) -> Forms:
    entries = dictionary(language).entries(word)
    lower, capitalised = word.lower(), word.capitalize()
    # A small first letter rules a noun or a name out, as long as there is another word that it can be.
    if word == lower:
        return entries.get(lower) or entries.get(capitalised, ())
    spellings = [lower, capitalised, word] if word.isupper() else [word, capitalised, lower]
    if reading_table(language).get("capitals_drop_accents"):
        spellings += [spelling for spelling in entries if _same_but_for_capitals(word, spelling, language)]
    return distinct(*(entries.get(spelling, ()) for spelling in spellings))


def _same_but_for_capitals(word: str, spelling: str, language: str) -> bool:
    """Etat is état, and ELEVE is both élève and élevé."""
    pairs = zip(word, spelling, strict=False)
    return all(typed.lower() == letter or typed == fold(letter, language).upper() for typed, letter in pairs)


def _letter_names(word: str, language: str) -> Forms:
    names = reading_table(language)["letters"]
    letters = word.lower() if set(word.lower()) <= names.keys() else fold(word, language)
    return joined([parse_forms(names[letter]) for letter in letters]) if set(letters) <= names.keys() else ()


class _Variant(NamedTuple):
    after: re.Pattern[str]
    before: re.Pattern[str]
    becomes: Pronunciation


@cache
def _variants(language: str) -> dict[str, list[_Variant]]:
    table, found = reading_table(language), dict[str, list[_Variant]]()

    def context(pattern: str) -> str:
        return re.sub("[A-Z]", lambda name: f"(?:{table['classes'][name[0]].replace(' ', '|')})", pattern)

    for rule in table.get("variant", ()):
        after = re.compile(f"(?:^| )(?:{context(rule.get('after', '.*'))})$")
        before = re.compile(f"(?:{context(rule.get('before', '.*'))})(?: |$)")
        for phone, becomes in rule["phones"].items():
            found.setdefault(phone, []).append(_Variant(after, before, tuple(becomes.split())))
    return found


def _with_variants(forms: Forms, language: str) -> Forms:
    rules, aliases = _variants(language), spelling_table(language)["aliases"]
    varied = []
    for form in forms:
        options: list[Forms] = [((aliases.get(phone, phone),),) for phone in form]
        for index, phone in enumerate(form):
            for rule in rules.get(phone, ()):
                if rule.before.match(" ".join(form[index + 1 :])) and rule.after.search(" ".join(form[:index])):
                    options[index] += (rule.becomes,)
        varied.append([sum(choice, ()) for choice in combinations(options)])
    return distinct((group[0] for group in varied), *varied)
