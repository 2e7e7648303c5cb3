"""What a speaker is expected to say."""

from dataclasses import dataclass
from typing import Literal

Alphabet = Literal["ipa", "sampa", "xsampa", "arpabet"]
Pronunciation = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Word:
    """One word. Its phones are those of the language's inventory, in IPA."""

    phones: Pronunciation
    text: str | None = None
    # Other right ways to say it, when it came from text.
    variants: tuple[Pronunciation, ...] = ()
    # The phones as the reply spells them, when the client gave them (ARPAbet stress digits survive this way).
    spellings: tuple[str, ...] | None = None
    # Character offsets into the prompt's text: start, and one past the end.
    offsets: tuple[int, int] | None = None
    # No dictionary had the word.
    guessed: bool = False


@dataclass(frozen=True, slots=True)
class Prompt:
    """The words of one recording. Without word marks there is one word, and a pause may fall anywhere in it."""

    language: str
    words: tuple[Word, ...]
    alphabet: Alphabet = "ipa"
    has_word_marks: bool = True

    @property
    def phones(self) -> Pronunciation:
        return tuple(phone for word in self.words for phone in word.phones)
