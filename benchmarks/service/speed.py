"""Start-up, memory, the time of whole requests, and throughput on one core and on two. For Linux."""

import argparse
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import soundfile

from aligner.samples import samples
from benchmarks.service.common import Upload, client_key, connect, instance, report, resident_mb
from tests.running import SAYWELL, Server, wait_for
from tests.service.speech import wav

CALLS = ("alignments", "assessments")
SENTENCE = ("en-number", "en-circuits")
CLIENTS = 16


def speech(call, key, names=SENTENCE, times=1):
    """Bundled clips end to end; the default pair lasts 4.0 s."""
    clips = [samples()[name] for name in names] * times
    audio = wav(np.concatenate([soundfile.read(clip.audio)[0] for clip in clips]))
    fields = {"language": clips[0].language, "phones": " | ".join(clip.phones for clip in clips)}
    return Upload(f"/v1/{call}", audio, key, **fields, **{"l1": "zh", "learner": "a17", "class": "7b"})


def milliseconds(connection, upload, times):
    taken = []
    for _ in range(times):
        started = time.perf_counter()
        status, body = upload.send(connection)
        taken.append(round((time.perf_counter() - started) * 1000, 2))
        assert status < 300, body
    return taken


def peak_mb(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return round(int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6)


def start_up(folder, url):
    started = time.perf_counter()
    subprocess.run([SAYWELL, "--help"], check=True, capture_output=True)
    figures = {"help_s": round(time.perf_counter() - started, 2)}
    with Server(folder, database_url=url) as server:
        key = client_key(server)
        server.stop()
        started = time.perf_counter()
        server.start().ready()
        figures["restart_s"] = round(time.perf_counter() - started, 2)
        connection = connect(server)
        for call in CALLS:
            taken = milliseconds(connection, speech(call, key), 100)
            figures[f"{call}_ms"] = {"first": taken[0], "median": np.median(taken).round(2)}
        for sample in samples().values():
            for l1 in ("de", "fr", "en", "vi", "zh"):
                fields = {"language": sample.language, "text": sample.text, "l1": l1}
                milliseconds(connection, Upload("/v1/assessments", sample.audio.read_bytes(), **fields), 1)
        figures["all_languages_mb"] = resident_mb(server)
    return figures


def lengths(folder, url):
    with Server(folder, database_url=url) as server:
        key, connection, before, figures = client_key(server), connect(server), resident_mb(server), {}
        for call in CALLS:
            uploads = {
                "word": (speech(call, key, ["fr-merci"]), 50),
                "4_s": (speech(call, key), 50),
                "1_min": (speech(call, key, times=15), 3),
                "10_min": (speech(call, key, times=148), 3),
            }
            figures[f"{call}_ms_by_length"] = {
                name: np.median(milliseconds(connection, *upload)).round(1) for name, upload in uploads.items()
            }
        figures["ten_minutes_more_mb"] = peak_mb(server) - before
    return figures


def throughput(folder, url, seconds=8):
    """The clients share the server's cores, so that one core means one core."""
    cores, figures = sorted(os.sched_getaffinity(0)), {}
    for name, core_count, workers in (("1_core", 1, 1), ("2_cores_1_process", 2, 1), ("2_cores_2_workers", 2, 2)):
        os.sched_setaffinity(0, cores[:core_count])
        # So many uploads a second under one key are far above any school's use.
        with Server(folder, "--workers", workers, database_url=url, rate_limit_per_minute=10**6) as server:
            wait_for(lambda: server.log.read_text().count("startup complete") == workers)  # noqa: B023
            key = client_key(server)
            for call in CALLS:
                figures.setdefault(f"{call}_per_s", {})[name] = rate(server, speech(call, key), seconds)
    os.sched_setaffinity(0, cores)
    return figures


def rate(server, upload, seconds):
    started = time.perf_counter()

    def client(_):
        connection, sent = connect(server), 0
        while time.perf_counter() < started + seconds:
            sent += len(milliseconds(connection, upload, 1))
        return sent

    with ThreadPoolExecutor(CLIENTS) as threads:
        return round(sum(threads.map(client, range(CLIENTS))) / (time.perf_counter() - started), 1)


PARTS = {part.__name__: part for part in (start_up, lengths, throughput)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    only = parser.parse_args().only
    for part in [PARTS[only]] if only else PARTS.values():
        with instance() as place:
            report(part(*place))
