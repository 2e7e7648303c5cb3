"""Uploading the bundled recordings."""

import io

import soundfile
import soxr

from aligner.samples import samples

FRENCH = [sample for sample in samples().values() if sample.language == "fr"]


def wav(audio, rate=16_000):
    file = io.BytesIO()
    soundfile.write(file, audio, rate, format="WAV", subtype="PCM_16")
    return file.getvalue()


def at_speed(sample, speed):
    """Played faster, it is a smaller speaker's voice, and a recording of its own."""
    audio, rate = soundfile.read(sample.audio)
    return wav(soxr.resample(audio, rate * speed, rate), rate)


def upload(client, name="fr-salut", *, to="assessments", audio=None, headers=None, school_class=None, **fields):
    sample = samples()[name]
    fields = {"language": sample.language, "phones": sample.phones, "class": school_class} | fields
    files = {"audio": ("recording.wav", sample.audio.read_bytes() if audio is None else audio)}
    data = {name: value for name, value in fields.items() if value is not None}
    return client.post(f"/v1/{to}", data=data, files=files, headers=headers)


def assess(client, name="fr-salut", **options):
    reply = upload(client, name, **options)
    assert reply.status_code == 201, reply.text
    return reply.json()


def read_aloud(client, speeds=(1.04, 1.06, 1.08), **fields):
    """Enough French to adapt on."""
    return [assess(client, each.id, audio=at_speed(each, speed), **fields) for speed in speeds for each in FRENCH]


def refusal(reply):
    assert reply.headers["content-type"] == "application/problem+json", reply.text
    problem = reply.json()
    assert problem["status"] == reply.status_code
    assert problem["detail"]
    return reply.status_code, problem["code"]
