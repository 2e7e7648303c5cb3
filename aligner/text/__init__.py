"""Turns typed phones and text into prompts."""

from aligner.text.alphabets import read_phone, spell
from aligner.text.lexicons import read_lexicon
from aligner.text.phrases import Lexicon
from aligner.text.prompts import make_prompt, warm
from aligner.text.reading import pronounce, spell_out
from aligner.text.transcription import transcribe
from aligner.text.words import lexicon_key

__all__ = [
    "Lexicon",
    "lexicon_key",
    "make_prompt",
    "pronounce",
    "read_lexicon",
    "read_phone",
    "spell",
    "spell_out",
    "transcribe",
    "warm",
]
