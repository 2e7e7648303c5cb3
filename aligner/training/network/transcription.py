"""Model-made transcripts for recordings that have none."""

from collections.abc import Iterable, Iterator

import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from aligner.recording import SAMPLE_RATE, Recording

_MODEL = "openai/whisper-small"
_REVISION = "973afd24965f72e36ca33b3055d56a652f456b4d"


def transcripts(recordings: Iterable[tuple[Recording, str]]) -> Iterator[str]:
    """What Whisper hears in each recording of up to 30 s, given its language."""
    processor = WhisperProcessor.from_pretrained(_MODEL, revision=_REVISION)
    model = WhisperForConditionalGeneration.from_pretrained(_MODEL, revision=_REVISION, dtype=torch.bfloat16)
    for recording, language in recordings:
        features = processor.feature_extractor(recording.samples, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        tokens = model.generate(features.input_features.bfloat16(), language=language, max_new_tokens=100)
        yield str(processor.tokenizer.decode(tokens[0], skip_special_tokens=True)).strip()
