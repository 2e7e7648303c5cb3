"""Turns the bytes of any usual recording into mono samples at the engine's rate."""

import io
from collections.abc import Iterator

import av
import numpy as np
import soxr

from aligner.arrays import Floats
from aligner.errors import InputError
from aligner.limits import MAX_BYTES, MAX_SECONDS
from aligner.recording import SAMPLE_RATE, Recording

_OPTIONS = {
    "format_whitelist": "wav,w64,aiff,caf,au,flac,ogg,matroska,mov,mp3,aac,amr,asf,avi,nistsphere",
    "protocol_whitelist": "none",
    "probesize": "32",
    "max_size": "1048576",
}


def decode(data: bytes) -> Recording:
    if len(data) > MAX_BYTES:
        raise InputError("too_large", "The recording is too large.")
    try:
        with av.open(io.BytesIO(data), container_options=_OPTIONS, metadata_errors="ignore") as container:
            blocks = list(_blocks(container))
            rate = container.streams.audio[0].rate
    except (av.FFmpegError, IndexError) as error:
        raise InputError("not_audio", "The file is not a recording.") from error
    if not blocks:
        raise InputError("empty_audio", "The recording is empty.")
    samples = np.concatenate(blocks)
    clipped = float(np.mean(np.abs(samples) > 0.99))
    if rate != SAMPLE_RATE:
        samples = soxr.resample(samples, rate, SAMPLE_RATE)
    return Recording(samples - samples.mean(), clipped)


def _blocks(container: av.container.InputContainer) -> Iterator[Floats]:
    converter, seconds = av.AudioResampler("fltp"), 0.0
    for frame in container.decode(audio=0):
        seconds += frame.samples / frame.rate
        if seconds > MAX_SECONDS:
            raise InputError("too_long", "The recording is too long.")
        for converted in converter.resample(frame):
            yield converted.to_ndarray().mean(axis=0)
