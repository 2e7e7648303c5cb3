"""Whatever the recorder did, the engine says what it says of a clean WAV."""

import numpy as np
import pytest

from aligner import Engine, decode, make_prompt
from aligner.results import FLAGGED
from aligner.samples import samples
from tests.input.conditions import CONDITIONS
from tests.input.encoders import speech

CLIPS = ("fr-numero", "en-circuits", "de-sonnenbrille")
# Narrow-band and 8-bit audio have lost the weak sounds that some boundaries rest on.
POOR = ("wav-mulaw-8k", "wav-8-bit")


@pytest.fixture(scope="module")
def engine():
    return Engine()


def outcome(engine, name, data, lead_in=0.0):
    sample = samples()[name]
    assessment = engine.assess(decode(data), make_prompt(sample.language, phones=sample.phones))
    assert assessment.status == "scored"
    times = np.array([(phone.start, phone.end) for phone in assessment.phones], float) - lead_in
    return np.array([phone.verdict in FLAGGED for phone in assessment.phones]), times.ravel()


@pytest.fixture(scope="module")
def clean(engine):
    return [outcome(engine, name, samples()[name].audio.read_bytes()) for name in CLIPS]


@pytest.mark.parametrize("condition", CONDITIONS)
def test_verdicts_and_boundaries_match_a_clean_wav(engine, clean, condition):
    flags, times = map(np.concatenate, zip(*clean, strict=True))
    found = [outcome(engine, name, *CONDITIONS[condition](speech(name))) for name in CLIPS]
    found_flags, found_times = map(np.concatenate, zip(*found, strict=True))
    # One phone in sixty may lie on a threshold.
    assert np.count_nonzero(found_flags != flags) <= 1
    assert abs(np.nanmedian(found_times - times)) < 0.002
    assert np.mean(np.abs(found_times - times) > 0.02) < (0.15 if condition in POOR else 0.07)
