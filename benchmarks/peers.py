"""Whole requests over HTTP beside the peers' bare alignment: one run, one core, the same recordings and phones.

python -m benchmarks.peers MANIFEST [--mfa ENVIRONMENT MODEL]

The manifest holds English recordings with `phones`. MFA's model must use Saywell's English phones.
"""

import argparse
import os
import time
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen

import numpy as np
from pocketsphinx import Decoder

from aligner.corpus import read_corpus
from aligner.prompts.corpus import wav_bytes
from aligner.recording import SAMPLE_RATE
from aligner.text import spell
from benchmarks.service.common import Upload, client_key, connect, instance
from tests.running import Server, wait_for

PASSES = 3


def word_name(word):
    return "_".join(arpabet(word)).lower()


def arpabet(word):
    return [spell(phone, "arpabet", "en").rstrip("012") for phone in word.phones]


def pcm(recording):
    return (recording.samples.clip(-1, 1) * 32767).astype("<i2").tobytes()


def pocketsphinx(entries, recordings):
    """Its two passes: words, then their phones. A recording that it fails on still costs it the time that it took."""
    decoder = Decoder(samprate=SAMPLE_RATE, lm=None, dict=None, bestpath=False, loglevel="FATAL")
    for word in (word for entry in entries for word in entry.prompt.words):
        if decoder.lookup_word(word_name(word)) is None:
            decoder.add_word(word_name(word), " ".join(arpabet(word)), update=False)
    sounds = list(map(pcm, recordings))

    def search(sound):
        decoder.start_utt()
        decoder.process_raw(sound, full_utt=True)
        decoder.end_utt()

    def align(index):
        decoder.set_align_text(" ".join(map(word_name, entries[index].prompt.words)))
        search(sounds[index])
        with suppress(RuntimeError):
            decoder.set_alignment()
            search(sounds[index])

    return align


def montreal(environment, model, folder, entries, recordings):
    words = {word_name(word): " ".join(word.phones) for entry in entries for word in entry.prompt.words}
    (folder / "dictionary.txt").write_text("".join(f"{w}\t{phones}\n" for w, phones in words.items()), encoding="utf-8")
    for index, (entry, recording) in enumerate(zip(entries, recordings, strict=True)):
        (folder / f"{index}.wav").write_bytes(wav_bytes(recording))
        (folder / f"{index}.lab").write_text(" ".join(map(word_name, entry.prompt.words)), encoding="utf-8")
    command = [environment / "bin/python", Path(__file__).with_name("mfa_worker.py"), model, folder]
    # The worker ends when this process does, and its input with it.
    worker = Popen(command, stdin=PIPE, stdout=PIPE, text=True, env=os.environ | {"MFA_ROOT_DIR": str(folder)})
    assert worker.stdout.readline() == "ready\n"

    def align(index):
        print(index, file=worker.stdin, flush=True)
        assert worker.stdout.readline() == "done\n"

    return align


def saywell(server, call, entries, recordings):
    key, connection, uploads = client_key(server), connect(server), []
    for entry, recording in zip(entries, recordings, strict=True):
        phones = " | ".join(" ".join(word.phones) for word in entry.prompt.words)
        fields = {"language": "en", "phones": phones, "learner": entry.speaker, "class": "7b"}
        uploads.append(Upload(f"/v1/{call}", wav_bytes(recording), key, **fields))

    def send(index):
        status, body = uploads[index].send(connection)
        assert status < 300, body

    return send


def seconds_for_all(work, count):
    started = time.perf_counter()
    for index in range(count):
        work(index)
    return time.perf_counter() - started


def main(manifest, mfa):
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    entries = read_corpus(manifest, "en").entries
    recordings = [entry.recording() for entry in entries]
    with instance() as (folder, url), Server(folder, database_url=url) as server:
        systems = {"PocketSphinx": pocketsphinx(entries, recordings)}
        if mfa:
            systems["Montreal Forced Aligner"] = montreal(*mfa, folder, entries, recordings)
        systems |= {f"/v1/{call}": saywell(server, call, entries, recordings) for call in ("alignments", "assessments")}
        times = {name: [] for name in systems}
        for _ in range(PASSES):
            for name, work in systems.items():
                # Or the analysis that follows our replies would run in a peer's time.
                wait_for(lambda: "saywell_analyses_waiting 0" in server.client.get("/metrics").text)
                times[name].append(seconds_for_all(work, len(entries)))
    audio, slowest = sum(recording.duration for recording in recordings), np.median(times["PocketSphinx"])
    print(f"{len(entries)} recordings of {audio / len(entries):.1f} s on average; the median of {PASSES} passes.\n")
    print("| | ms a recording | Times real time | Against PocketSphinx |\n| --- | --- | --- | --- |")
    for name, taken in ((name, np.median(passes)) for name, passes in times.items()):
        print(f"| {name} | {1000 * taken / len(entries):.1f} | {audio / taken:.0f} | {slowest / taken:.1f}× |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--mfa", type=Path, nargs=2, metavar=("ENVIRONMENT", "MODEL"))
    main(**vars(parser.parse_args()))
