"""Recordings as real encoders write them, made in memory."""

import io
from dataclasses import dataclass, field

import av
import numpy as np
import soundfile
import soxr

from aligner.recording import SAMPLE_RATE
from aligner.samples import samples


class _Pipe:
    """A muxer cannot go back to finish its header here, as it cannot in a browser."""

    def __init__(self, buffer):
        self.write = buffer.write


@dataclass(frozen=True)
class Encoder:
    container: str
    codec: str
    rate: int = 48_000
    streamed: bool = False
    options: dict = field(default_factory=dict)
    video: bool = False

    def __call__(self, speech):
        """`speech` is at `SAMPLE_RATE`: mono, or of shape (time, channels)."""
        channels = np.atleast_2d(soxr.resample(speech.astype(np.float32), SAMPLE_RATE, self.rate).T)
        layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[len(channels)]
        buffer = io.BytesIO()
        with av.open(_Pipe(buffer) if self.streamed else buffer, "w", self.container, options=self.options) as output:
            pictures = output.add_stream("mpeg4", 5, width=64, height=64) if self.video else None
            stream = output.add_stream(self.codec, self.rate, layout=layout)
            for _ in range(5 * len(speech) // SAMPLE_RATE if pictures else 0):
                output.mux(pictures.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))))
            frame = av.AudioFrame.from_ndarray(channels.T.reshape(1, -1).copy(), "flt", layout)
            frame.sample_rate, frame.pts = self.rate, 0
            output.mux(stream.encode(frame) + stream.encode(None))
        return buffer.getvalue()


_FRAGMENTED = {"movflags": "frag_keyframe+empty_moov+default_base_moof"}
LOSSY = {
    "chrome-webm": Encoder("webm", "libopus", streamed=True),
    "firefox-ogg": Encoder("ogg", "libopus", streamed=True),
    "safari-mp4": Encoder("mp4", "aac", streamed=True, options=_FRAGMENTED),
    "safari-mp4-44k": Encoder("mp4", "aac", 44_100, streamed=True, options=_FRAGMENTED),
    "opus-mp4": Encoder("mp4", "libopus", streamed=True, options=_FRAGMENTED),
    "m4a": Encoder("ipod", "aac", 44_100),
    "adts": Encoder("adts", "aac", 44_100, streamed=True),
    "mp3": Encoder("mp3", "libmp3lame", 44_100),
    "mp3-streamed": Encoder("mp3", "libmp3lame", 44_100, streamed=True),
    "mp3-16k-streamed": Encoder("mp3", "libmp3lame", 16_000, streamed=True),
    "phone-video": Encoder("mov", "aac", 44_100, video=True),
    "wav-mulaw-8k": Encoder("wav", "pcm_mulaw", 8_000),
    "wav-alaw": Encoder("wav", "pcm_alaw", 16_000),
    "wav-8-bit": Encoder("wav", "pcm_u8", 22_050),
}
LOSSLESS = {
    "flac": Encoder("flac", "flac", 44_100),
    "flac-streamed": Encoder("flac", "flac", streamed=True),
    "aiff": Encoder("aiff", "pcm_s16be", 44_100),
    "caf": Encoder("caf", "pcm_s16le"),
    "alac": Encoder("ipod", "alac", 44_100),
    "wav-16-bit": Encoder("wav", "pcm_s16le", 16_000),
    "wav-streamed": Encoder("wav", "pcm_s16le", 44_100, streamed=True),
    "wav-24-bit": Encoder("wav", "pcm_s24le", 96_000),
    "wav-32-bit": Encoder("wav", "pcm_s32le", 32_000),
    "wav-float": Encoder("wav", "pcm_f32le"),
    "wav-double": Encoder("wav", "pcm_f64le", 22_050),
}
FORMATS = LOSSY | LOSSLESS


def speech(name="fr-numero"):
    return soundfile.read(samples()[name].audio, dtype="float32")[0]


def wav(signal, rate=SAMPLE_RATE, subtype="PCM_16"):
    buffer = io.BytesIO()
    soundfile.write(buffer, signal, rate, subtype, format="WAV")
    return buffer.getvalue()
