"""Turns typed phones and text into prompts."""

from aligner.text.alphabets import spell
from aligner.text.prompts import make_prompt, warm
from aligner.text.transcription import transcribe

__all__ = ["make_prompt", "spell", "transcribe", "warm"]
