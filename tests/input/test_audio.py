import socket
import tracemalloc

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import correlate

from aligner import InputError, decode
from aligner.limits import MAX_BYTES
from aligner.recording import SAMPLE_RATE
from aligner.samples import samples
from tests.input.encoders import FORMATS, LOSSLESS, Encoder, speech, wav

SPEECH = speech()


def lag(decoded, reference=SPEECH):
    return int(np.abs(correlate(decoded, reference)).argmax()) - len(reference) + 1


def likeness(decoded, reference=SPEECH):
    shared = min(len(decoded), len(reference))
    return abs(np.corrcoef(decoded[:shared], reference[:shared])[0, 1])


def refusal(data, **limits):
    with pytest.raises(InputError) as caught:
        decode(data, **limits)
    return caught.value


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_sound_at_the_same_time(name):
    recording = decode(FORMATS[name](SPEECH))
    assert recording.samples.dtype == np.float32
    assert abs(lag(recording.samples)) <= 1
    assert likeness(recording.samples) > (0.9999 if name in LOSSLESS else 0.97)
    assert recording.samples.std() == pytest.approx(SPEECH.std(), rel=0.1)
    assert -0.001 < recording.duration - len(SPEECH) / SAMPLE_RATE < 0.08
    assert recording.clipped_share == 0


@pytest.mark.parametrize("length", [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f"])
def test_a_streaming_recorders_wav_header_loses_nothing(length):
    data = wav(SPEECH)
    streamed = data[:4] + length + data[8:40] + length + data[44:]
    np.testing.assert_array_equal(decode(streamed).samples, decode(data).samples)


NOISE = np.random.default_rng(0).normal(0, 1e-3, len(SPEECH))
CHANNELS = {
    "dead left": [0 * SPEECH, SPEECH],
    "dead right": [SPEECH, 0 * SPEECH],
    "noisy left with an offset": [NOISE + 0.5, SPEECH],
    "opposite polarity": [SPEECH, -SPEECH],
    "surround, voice in the centre": [NOISE, NOISE, SPEECH, NOISE, NOISE, NOISE],
    "eight channels": [NOISE, NOISE, SPEECH] + [NOISE] * 5,
}


@pytest.mark.parametrize("encoder", ["wav-24-bit", "m4a"])
@pytest.mark.parametrize("name", CHANNELS)
def test_the_voice_survives_any_arrangement_of_channels(name, encoder):
    assert likeness(decode(FORMATS[encoder](np.stack(CHANNELS[name], axis=1))).samples) > 0.97


def test_a_dead_channel_is_noticed_after_a_long_silence():
    voice = np.concatenate([np.zeros(80 * SAMPLE_RATE), SPEECH])
    decoded = decode(wav(np.stack([0 * voice, voice], axis=1))).samples
    assert likeness(decoded[-len(SPEECH) :]) > 0.9999


def test_a_dc_offset_leaves_no_step_at_digital_zeros():
    zeros = np.zeros(8000)
    decoded = decode(wav(np.concatenate([zeros, SPEECH / 50 + 0.3, zeros]), subtype="FLOAT")).samples
    np.testing.assert_allclose(decoded, np.concatenate([zeros, SPEECH / 50, zeros]), atol=1e-5)


def test_a_dc_offset_leaves_no_click_when_resampled():
    data = wav(soxr.resample(SPEECH, SAMPLE_RATE, 48_000) / 50 + 0.3, 48_000, "FLOAT")
    np.testing.assert_allclose(decode(data).samples, SPEECH / 50, atol=1e-3)


def test_clipping_is_measured_before_resampling():
    loud = np.clip(soxr.resample(SPEECH, SAMPLE_RATE, 48_000) * 8, -1, 1)
    assert decode(wav(loud, 48_000)).clipped_share == pytest.approx(np.mean(np.abs(loud) >= 0.98), rel=0.01)


def test_floats_on_the_scale_of_integers_are_not_clipped():
    recording = decode(wav(SPEECH * 32768, subtype="FLOAT"))
    assert likeness(recording.samples) > 0.9999
    assert (recording.clipped_share, np.abs(recording.samples).max() < 1.01) == (0, True)


def test_samples_that_are_not_numbers_are_silence():
    damaged = SPEECH.copy()
    damaged[[10, 20, 30]] = np.nan, np.inf, -1e38
    assert likeness(decode(wav(damaged, subtype="FLOAT")).samples) > 0.9999


@pytest.mark.parametrize("name", ["chrome-webm", "firefox-ogg", "mp3", "flac", "wav-16-bit", "adts", "safari-mp4"])
def test_a_recording_that_was_cut_off_keeps_its_start(name):
    data = FORMATS[name](SPEECH)
    recording = decode(data[: len(data) * 3 // 4 + 1])
    assert recording.duration > 1.5
    assert likeness(recording.samples[:SAMPLE_RATE]) > 0.97


def test_joined_recordings_may_change_rate():
    data = FORMATS["mp3-streamed"](SPEECH) + FORMATS["mp3-16k-streamed"](SPEECH)
    decoded = decode(data).samples
    assert len(decoded) == pytest.approx(2 * len(SPEECH), abs=0.25 * SAMPLE_RATE)
    second = decoded[len(SPEECH) :]
    assert likeness(second[lag(second) :]) > 0.97


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "empty_audio"),
        (wav(np.zeros(0)), "empty_audio"),
        (b"bonjour " * 500, "not_audio"),
        (b"\x89PNG\r\n\x1a\n" + bytes(2000), "not_audio"),
        (np.random.default_rng(1).bytes(50_000), "not_audio"),
        # A later chunk of a browser's recording, sent without the first.
        (FORMATS["chrome-webm"](SPEECH)[3000:], "not_audio"),
        (wav(SPEECH, rate=100), "unsupported_audio"),
        (wav(np.zeros((1000, 16))), "unsupported_audio"),
    ],
    ids=["no bytes", "no samples", "text", "picture", "noise", "headless", "100 Hz", "16 channels"],
)
def test_what_is_no_recording_is_refused(data, code):
    assert refusal(data).code == code


def test_a_playlist_opens_nothing_that_it_names():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        for target in (samples()["fr-salut"].audio, f"http://127.0.0.1:{listener.getsockname()[1]}/a.wav"):
            for playlist in (
                f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{target}\n#EXT-X-ENDLIST\n",
                f"ffconcat version 1.0\nfile '{target}'\n",
            ):
                assert refusal(playlist.encode()).code == "not_audio"
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("name", ["chrome-webm", "safari-mp4", "adts", "mp3-streamed", "flac-streamed", "wav-streamed"])
def test_the_limit_holds_whatever_the_header_says(name):
    data = FORMATS[name](SPEECH)
    assert refusal(data, max_seconds=2).code == "too_long"
    assert decode(data, max_seconds=len(SPEECH) / SAMPLE_RATE).duration > 3


def test_a_small_file_that_holds_hours_is_refused_in_little_memory():
    minute = Encoder("mp3", "libmp3lame", 8_000, streamed=True, options={"id3v2_version": "0"})
    hours = minute(np.zeros(60 * SAMPLE_RATE)) * 120
    tracemalloc.start()
    error = refusal(hours)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (error.code, "10 minutes" in error.detail) == ("too_long", True)
    assert peak < 5e6


def test_too_many_bytes_are_refused():
    assert "128 MiB" in refusal(bytes(MAX_BYTES + 1)).detail


ENCODED = [encode(SPEECH[:8000]) for encode in FORMATS.values()]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.sampled_from(range(len(ENCODED))),
    st.lists(st.tuples(st.integers(0, 1500), st.integers(0, 255))),
    st.floats(0, 1),
)
def test_a_damaged_file_gives_sound_or_a_clear_error(which, damage, kept):
    data = bytearray(ENCODED[which])
    for position, value in damage:
        data[position % len(data)] = value
    try:
        recording = decode(bytes(data[: round(len(data) * kept**0.2)]))
    except InputError as error:
        assert error.code in ("not_audio", "empty_audio", "unsupported_audio", "too_long")
    else:
        assert len(recording.samples)
        assert np.isfinite(recording.samples).all()
