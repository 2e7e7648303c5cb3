"""Times decoding and text input on a word, a sentence and a long passage, and the refusals past the limits.

Run from the repository's root: `python -m benchmarks.inputs`. Times are CPU milliseconds, the median of several runs.
"""

import statistics
import subprocess
import sys
import time
import tracemalloc
from contextlib import suppress

import numpy as np

from aligner import InputError, decode, make_prompt
from aligner.recording import SAMPLE_RATE
from aligner.text import warm
from aligner.text.words import listed, say_word
from tests.input.encoders import FORMATS, Encoder, speech

ENCODERS = ["wav-16-bit", "wav-float", "flac", "chrome-webm", "safari-mp4", "mp3"]
TEXTS = {
    "fr": ("grenouille", "Hier matin, nous avons attendu l'autobus sous une pluie fine.", "Il part le 3 mai à 8h30."),
    "de": ("Eichhörnchen", "Gestern früh haben wir im Regen auf den Bus gewartet.", "Er fährt am 3. Mai um 8:30 Uhr."),
    "en": ("squirrel", "Yesterday morning we waited for the bus in a light rain.", "He leaves on May 3 at 8:30."),
}


def milliseconds(work, runs, before=lambda: None):
    times = []
    for _ in range(runs):
        before()
        start = time.process_time()
        with suppress(InputError):
            work()
        times.append(time.process_time() - start)
    return f"{statistics.median(times) * 1000:.3g}" if min(times) < 0.1 else f"{statistics.median(times) * 1000:.0f}"


def table(heading, rows):
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)


def seconds_of_speech(seconds):
    return np.resize(np.concatenate([speech("fr-numero"), speech("fr-lignes")]), seconds * SAMPLE_RATE)


def decoding(name):
    for seconds, runs in ((1, 51), (4, 51), (60, 5)):
        data = FORMATS[name](seconds_of_speech(seconds))
        yield milliseconds(lambda data=data: decode(data), runs)


def forget_words():
    listed.cache_clear()
    say_word.cache_clear()


def reading(language):
    word, sentence, dated = TEXTS[language]
    passage = " ".join([sentence] * 180)
    phones = " | ".join(" ".join(word.phones) for word in make_prompt(language, text=sentence).words)
    yield milliseconds(lambda: make_prompt(language, phones=phones), 201)
    for text in (word, sentence):
        yield milliseconds(lambda text=text: make_prompt(language, text=text), 201, forget_words)
    for text, runs in ((sentence, 201), (dated, 201), (passage, 5)):
        yield milliseconds(lambda text=text: make_prompt(language, text=text), runs)


def limits():
    longest = Encoder("wav", "pcm_s16le", 48_000)(np.stack([seconds_of_speech(600)] * 2, axis=1))
    minute = Encoder("mp3", "libmp3lame", 8_000, streamed=True, options={"id3v2_version": "0"})
    cases = {
        "10 minutes of stereo WAV at 48 kHz": longest,
        "Refusing 3 hours of MP3": minute(np.zeros(60 * SAMPLE_RATE)) * 180,
        "Refusing an hour of FLAC": Encoder("flac", "flac", 8_000, streamed=True)(np.zeros(3600 * SAMPLE_RATE, "f4")),
    }
    for name, data in cases.items():
        tracemalloc.start()
        milliseconds(lambda data=data: decode(data), 1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield name, f"{len(data) / 1e6:.2f}", milliseconds(lambda data=data: decode(data), 3), f"{peak / 1e6:.0f}"


def command(language):
    start = time.perf_counter()
    program = [sys.executable, "-c", "from app.cli import main; main()"]
    subprocess.run([*program, "pronounce", "-l", language, TEXTS[language][1]], check=True, capture_output=True)
    return f"{(time.perf_counter() - start) * 1000:.0f}"


def main():
    print(f"Loading all dictionaries: {milliseconds(warm, 1)} ms\n")
    table(["Decoding", "1 s", "4 s", "60 s"], ([name, *decoding(name)] for name in ENCODERS))
    table(
        ["Prompt", "Phones", "New word", "New sentence", "Known sentence", "Date and time", "1,900 words", "Command"],
        ([language, *reading(language), command(language)] for language in TEXTS),
    )
    table(["Limits", "File, MB", "Time", "Arrays, MB"], limits())


if __name__ == "__main__":
    main()
