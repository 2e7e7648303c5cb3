"""Many clients upload at once: no 5xx but a deliberate 503, every result reads back, and memory stays flat."""

import argparse
import hashlib
import json
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from aligner.samples import samples
from benchmarks.service.common import Upload, client_key, connect, instance, report, resident_mb
from tests.running import Server

MOST_GROWTH = 1.1


def main(clients, uploads):
    clips = [samples()[name] for name in ("fr-merci", "fr-salut", "de-bruecke", "de-sonnenbrille")]
    with instance() as (folder, url), Server(folder, database_url=url) as server:
        key = client_key(server)

        def client(number):
            connection, replies = connect(server), []
            clip = clips[number % len(clips)]
            who = {"learner": f"l{number}", "class": f"c{number % 5}", "l1": "en"}
            upload = Upload(
                "/v1/assessments", clip.audio.read_bytes(), key, language=clip.language, text=clip.text, **who
            )
            for _ in range(uploads // clients):
                status, body = upload.send(connection)
                reply = json.loads(body)
                replies.append((status, reply.get("id") or reply["code"], hashlib.sha256(body).digest(), clip))
            return replies

        started, memory, health = time.perf_counter(), [], []
        with ThreadPoolExecutor(clients) as threads:
            running = [threads.submit(client, number) for number in range(clients)]
            while wait(running, 0.25).not_done:
                memory.append(resident_mb(server))
                health.append(server.client.get("/healthz").raise_for_status().elapsed.total_seconds() * 1000)
        seconds = time.perf_counter() - started
        replies = [reply for each in running for reply in each.result()]

        def reads_back(result_id, digest, clip):
            result, audio = (server.client.get(f"/v1/assessments/{result_id}{part}").content for part in ("", "/audio"))
            return hashlib.sha256(result).digest() == digest and audio == clip.audio.read_bytes()

        lost = sum(not reads_back(*rest) for status, *rest in replies if status == 201)
    outcomes = Counter("stored" if status == 201 else code for status, code, *_ in replies)
    by_fifth = [int(part.max()) for part in np.array_split(np.array(memory), 5)]
    figures = {
        "outcomes": outcomes,
        "lost": lost,
        "uploads_per_second": round(len(replies) / seconds, 1),
        "peak_mb_in_each_fifth": by_fifth,
        "healthz_ms_median_and_p99": np.percentile(health, [50, 99]).round(1).tolist(),
    }
    flat = by_fifth[-1] <= MOST_GROWTH * by_fifth[1]
    return report(figures, outcomes.keys() <= {"stored", "overloaded"} and not lost and flat)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--uploads", type=int, default=5000)
    sys.exit(main(**vars(parser.parse_args())))
