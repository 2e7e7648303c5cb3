"""Makes a prompt from what a client sends: phones, text or both."""

from collections.abc import Iterable
from itertools import islice

from aligner.errors import InputError
from aligner.languages import languages, target_language
from aligner.limits import MAX_CHARACTERS, MAX_PHONES, too_many_phones
from aligner.prompt import Prompt, Word
from aligner.text.alphabets import alphabet_named, read_phones
from aligner.text.dictionary import dictionary
from aligner.text.expressions import expressions
from aligner.text.naming import name_words
from aligner.text.phrases import Lexicon
from aligner.text.reading import read_words


def make_prompt(
    language: str,
    *,
    phones: str | None = None,
    text: str | None = None,
    alphabet: str = "ipa",
    lexicon: Lexicon | None = None,
    max_phones: int = MAX_PHONES,
) -> Prompt:
    """What the speaker should say. Beside `phones`, `text` only names the words.

    `lexicon` maps a word's `lexicon_key` to its pronunciations in IPA, which replace the dictionary's.
    """
    target = target_language(language)
    spelled_in = alphabet_named(alphabet, target)
    phones, text = phones or "", text or ""
    if max(len(phones), len(text)) > MAX_CHARACTERS * max_phones // MAX_PHONES:
        raise too_many_phones(max_phones)
    if not phones.strip():
        words = _within(max_phones, read_words(text, target.code, lexicon or {}))
        if not words:
            raise InputError("empty_prompt", "There is nothing to say. Give `phones`, or a `text` that holds a word.")
        return Prompt(target.code, words, spelled_in)

    words = _within(max_phones, read_phones(phones, target, spelled_in))
    if not words:
        raise InputError("empty_prompt", "`phones` holds marks but no phone. Give the expected phones, or `text`.")
    if text.strip():
        # A text with more words than there are phones is another text, and the rest of it is not worth reading.
        most_words = sum(len(word.phones) for word in words) + 1
        written = islice(read_words(text, target.code, lexicon or {}, skip_unreadable=True), most_words)
        words = name_words(words, list(written), text)
    return Prompt(target.code, words, spelled_in, has_word_marks=len(words) > 1)


def _within(max_phones: int, words: Iterable[Word]) -> tuple[Word, ...]:
    taken, count = [], 0
    for word in words:
        count += len(word.phones)
        if count > max_phones:
            raise too_many_phones(max_phones)
        taken.append(word)
    return tuple(taken)


def warm() -> None:
    """Loads every dictionary and table, so that the first request is as quick as the rest."""
    for code, language in languages().items():
        if language.target:
            dictionary(code)
            expressions(code).warm()
            make_prompt(code, text="Saywellish 21", phones=language.phones[0])
