"""Turns the bytes of any usual recording into mono samples at the engine's rate."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import Any

import av
import numpy as np
import soxr
from av.container import InputContainer
from numpy.typing import NDArray

from aligner.arrays import Floats
from aligner.errors import InputError
from aligner.limits import MAX_BYTES, MAX_SECONDS, too_large, too_long
from aligner.recording import SAMPLE_RATE, Recording

_FORMATS = "WAV, FLAC, AIFF, MP3, Ogg, WebM, M4A or MP4"
_OPTIONS = {
    # Only containers that hold their own sound: a playlist would make FFmpeg open what it names.
    "format_whitelist": "wav,w64,aiff,caf,au,nistsphere,flac,ogg,matroska,mov,mp3,aac,amr,asf,avi",
    "protocol_whitelist": "none",
    # FFmpeg otherwise decodes some of every stream, video included, to learn what the first frame tells us anyway.
    "codec_whitelist": "none",
    "probesize": "32",
}
_RATES = range(4_000, 192_001)
_MOST_CHANNELS = 8
# Opus's shortest frames make 400 packets a second.
_MOST_PACKETS_A_SECOND = 500
# A tag inside the stream or a cut-off end spoils a packet or two. More would lose speech, and blame the speaker.
_MOST_BAD_PACKETS = 5
# A recorder that is stopped short leaves part of a packet, or of a fragment's header.
_CUT_OFF_BYTES = 8192
# Encoders pad the end, so a recording of exactly the limit decodes to a little more.
_PADDING_SECONDS = 0.5
# Samples to convert at once: a sentence is one batch, and an hour needs no more memory than a minute.
_BATCH = 2**21
# The top of the µ-law scale, which is the lowest of any format's.
_FULL_SCALE = 0.98
_FLOAT_HEADROOM = 16
# A float beyond the range of any integer sample, or one that is not a number, is damage and counts as silence.
_LARGEST = 2.0**31
# A channel's loudness shows in a fraction of its samples. A prime step follows no hum's period.
_ENERGY_STEP = 13

_Raw = NDArray[Any]
_Packets = Sequence["av.Packet[av.AudioStream]"]


def decode(data: bytes, *, max_seconds: float = MAX_SECONDS, max_bytes: int = MAX_BYTES) -> Recording:
    """The bytes decide the format, and nothing else is read. Of several channels, the loudest is kept."""
    if len(data) > max_bytes:
        raise too_large(max_bytes)
    if not data:
        raise InputError("empty_audio", f"The recording is empty: it has no bytes. Send {_FORMATS}.")
    try:
        with av.open(io.BytesIO(data), "r", container_options=_OPTIONS) as container:
            stream = next((track for track in container.streams.audio if track.codec_context), None)
            if stream is None:
                raise InputError("not_audio", f"The file holds no sound track that can be read. Send {_FORMATS}.")
            packets = _packets(container, stream, max_seconds)
            frames = _frames(packets, stream, max_seconds)
            return _resampled(_loudest_channel(_batches(frames, _undeclared_delay(packets, stream))))
    except (av.FFmpegError, OSError, OverflowError) as error:
        raise _unreadable() from error


def _unreadable() -> InputError:
    cure = f"Send {_FORMATS}, whole and from its first byte."
    return InputError("not_audio", f"The file is not a recording, or is too damaged to read. {cure}")


def _packets(container: InputContainer, stream: av.AudioStream, max_seconds: float) -> _Packets:
    """Reading is far quicker than decoding, so hours of sound are refused before any of it is decoded.

    A header's own duration is no use here: streaming recorders leave it out, or fill it with ones.
    """
    most_ticks = (max_seconds + _PADDING_SECONDS) / float(stream.time_base or 1)
    packets, ticks = [], 0
    try:
        for packet in container.demux(stream):
            if packet.size:
                packets.append(packet)
                ticks += packet.duration or 0
                if ticks > most_ticks or len(packets) > max_seconds * _MOST_PACKETS_A_SECOND:
                    raise too_long(max_seconds)
    except av.FFmpegError:
        if not packets or (container.size or 0) - (packets[-1].pos or 0) > _CUT_OFF_BYTES:
            raise
    return packets


def _frames(packets: _Packets, stream: av.AudioStream, max_seconds: float) -> Iterator[av.AudioFrame]:
    decoder, seconds, bad_packets = stream.codec_context, 0.0, 0
    for packet in (*packets, None):
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            bad_packets += 1
            if bad_packets > min(_MOST_BAD_PACKETS, len(packets) // 2):
                raise
            continue
        for frame in frames:
            seconds += frame.samples / max(frame.sample_rate, 1)
            if seconds > max_seconds + _PADDING_SECONDS and frame.sample_rate in _RATES:
                raise too_long(max_seconds)
            yield frame


def _undeclared_delay(packets: _Packets, stream: av.AudioStream) -> int:
    """The samples that the encoder put before the sound, where the container does not tell the decoder to skip them.

    A recorder that streams (fragmented MP4, bare AAC, MP3 without a LAME header) cannot say, so this takes the
    encoders' fixed values: LAME's, that of FFmpeg's AAC encoder, which signs its first packet, and else Apple's.
    """
    if not packets or packets[0].has_sidedata("skip_samples"):
        return 0
    codec = stream.codec_context.codec.canonical_name
    if codec == "aac":
        by_ffmpeg = b"Lavc" in bytes(packets[0]) or "Lavf" in str(stream.container.metadata)
        return 1024 if by_ffmpeg else 2112
    return 1105 if codec == "mp3" else 0


def _batches(frames: Iterable[av.AudioFrame], skip: int) -> Iterator[tuple[int, _Raw]]:
    """The rate, and samples of shape (channels, time) in the decoder's own type."""
    # These change only where recordings were joined.
    for (rate, channels, _), run in groupby(frames, lambda f: (f.sample_rate, f.layout.nb_channels, f.format.name)):
        if rate not in _RATES or channels > _MOST_CHANNELS:
            found = f"The recording has {channels} channel(s) at {rate:,} Hz."
            raise InputError("unsupported_audio", f"{found} Send at most {_MOST_CHANNELS}, at 8 to 192 kHz.")
        queue = av.AudioFifo()
        for frame in chain(run, [None]):
            if frame is not None:
                frame.pts = None
                queue.write(frame)
            if (frame is None or queue.samples * channels >= _BATCH) and (batch := queue.read()):
                if batch.samples > skip:
                    yield rate, _as_array(batch)[:, skip:]
                skip = 0


def _as_array(frame: av.AudioFrame) -> _Raw:
    # PyAV has no array for 64-bit integers, and reads past the planes of a frame with eight channels.
    if frame.format.name.startswith("s64") or (frame.format.is_planar and frame.layout.nb_channels == _MOST_CHANNELS):
        frame = av.AudioResampler("flt").resample(frame)[0]
    raw = frame.to_ndarray()
    return raw if frame.format.is_planar else raw.reshape(frame.samples, -1).T


def _loudest_channel(batches: Iterable[tuple[int, _Raw]]) -> Iterator[tuple[int, Floats]]:
    """Adding the channels would cancel a voice of opposite polarity, and would keep a dead channel's noise."""
    energy, kept = np.zeros(_MOST_CHANNELS), 0
    for rate, raw in batches:
        if len(raw) > 1:
            energy[: len(raw)] += [_as_floats(channel[::_ENERGY_STEP]).var(dtype=np.float64) for channel in raw]
            # Only a clear lead changes the channel, since a change can click.
            if energy.max() > 2 * energy[kept]:
                kept = int(energy.argmax())
        yield rate, _as_floats(raw[kept % len(raw)])


def _as_floats(raw: _Raw) -> Floats:
    """With full scale at 1."""
    if raw.dtype.kind != "f":
        samples = raw.astype(np.float32)
        samples *= 2.0 ** (1 - 8 * raw.itemsize)
        return samples - 1 if raw.dtype.kind == "u" else samples
    if not -_LARGEST <= raw.min() <= raw.max() <= _LARGEST:
        raw = np.where(np.abs(raw) <= _LARGEST, raw, 0)
    return np.ascontiguousarray(raw, np.float32)


def _resampled(batches: Iterable[tuple[int, Floats]]) -> Recording:
    blocks, clipped, count, peak = list[Floats](), 0, 0, 0.0
    for rate, run in groupby(batches, lambda batch: batch[0]):
        resampler = None if rate == SAMPLE_RATE else soxr.ResampleStream(rate, SAMPLE_RATE, 1)
        for _, samples in run:
            peak = max(peak, float(samples.max()), -float(samples.min()))
            clipped += int(np.count_nonzero(np.abs(samples) >= _FULL_SCALE)) if peak >= _FULL_SCALE else 0
            count += len(samples)
            _remove_offset(samples)
            blocks.append(resampler.resample_chunk(samples) if resampler else samples)
        if resampler:
            blocks.append(resampler.resample_chunk(np.zeros(0, np.float32), last=True))
    if not any(map(len, blocks)):
        raise InputError("empty_audio", "The recording is empty: it has a header and no sound. Record it again.")
    mono = blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
    # Floats that were saved on the scale of integers are loud, not clipped.
    return Recording(mono / np.float32(peak)) if peak > _FLOAT_HEADROOM else Recording(mono, clipped / count)


def _remove_offset(samples: Floats) -> None:
    """In place. Digital zeros at the ends have no DC offset, and taking it off them would leave a step."""
    sounding = samples != 0
    part = samples[sounding.argmax() : len(samples) - sounding[::-1].argmax()]
    part -= part.mean()
