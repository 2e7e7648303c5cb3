"""`kill -9` at random moments during uploads and jobs: nothing is lost, stored twice or half-written."""

import argparse
import http.client
import json
import random
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count

from sqlalchemy import func, select

from aligner.adaptation import Transform
from aligner.samples import samples
from app.assessments.tables import StoredAssessment, StoredRecording, StoredResult
from app.database import connect as connect_database
from app.jobs.tables import Job, JobPart, Tuning
from app.settings import Settings
from benchmarks.service.common import Upload, connect, instance, report
from tests.running import POSTGRES_URL, Process, Server, finished
from tests.service.speech import read_aloud

UPLOADERS = 2


def keep_uploading(server, number, stop):
    """As a careful client does: each upload is repeated under its Idempotency-Key until it is acknowledged."""
    clip, acknowledged, retried = samples()["de-bruecke"], {}, 0
    upload = Upload("/v1/assessments", clip.audio.read_bytes(), language="de", phones=clip.phones, learner="busy")
    for serial in count():
        if stop.is_set():
            return acknowledged, retried
        for attempt in count():
            try:
                status, body = upload.send(connect(server), **{"Idempotency-Key": f"{number}-{serial}"})
            except (OSError, http.client.HTTPException):
                retried += attempt == 0
                time.sleep(0.1)
                continue
            assert status == 201, body
            acknowledged[json.loads(body)["id"]] = body
            break
    raise AssertionError


def stored_state(url):
    database = connect_database(Settings(database_url=url).url)
    with database.connect() as connection:

        def rows(table, *conditions):
            return connection.scalar(select(func.count()).select_from(table).where(*conditions))

        counts = [rows(StoredAssessment), rows(StoredResult, StoredResult.revision == 1), rows(StoredRecording)]
        tunings = connection.execute(select(Tuning.data, Job.state).join(Job)).all()
        revisions = connection.execute(select(StoredResult.assessment_id, StoredResult.job_id)).all()
        leftovers = rows(JobPart)
    database.dispose()
    whole = all(Transform.from_bytes(data) and state == "succeeded" for data, state in tunings)
    return counts, len(tunings), whole and not leftovers, len(revisions) - len(set(revisions))


def main(kills, seed):
    chance, stop, jobs, during_jobs = random.Random(seed), threading.Event(), {}, 0
    with instance() as (folder, url), ExitStack() as stack:
        server = stack.enter_context(Server(folder, database_url=url, run_jobs=not POSTGRES_URL))
        workers = [stack.enter_context(Process(folder, "worker", database_url=url)) for _ in range(2) if POSTGRES_URL]
        lessons = read_aloud(server.client, learner="a17", school_class="7b", l1="de")
        threads = stack.enter_context(ThreadPoolExecutor(UPLOADERS))
        stack.callback(stop.set)
        uploaders = [threads.submit(keep_uploading, server, number, stop) for number in range(UPLOADERS)]
        for _ in range(kills):
            for kind, scope in ("adaptations", {"learner": "a17"}), ("adaptations", {"l1": "de"}), ("rescorings", {}):
                job = (
                    server.client.post(f"/v1/admin/{kind}", json={"language": "fr", **scope}).raise_for_status().json()
                )
                jobs[job["id"]] = job
            time.sleep(chance.uniform(0.5, 6))
            during_jobs += bool(server.client.get("/v1/admin/jobs", params={"state": "running"}).json()["items"])
            victim = chance.choice([server, chance.choice(workers or [server])])
            victim.kill()
            victim.start()
            server.ready()
        stop.set()
        acknowledged = {key: body for each in uploaders for key, body in each.result()[0].items()}
        states = Counter(finished(server.client, job, 300)["state"] for job in jobs.values())
        lost = sum(server.client.get(f"/v1/assessments/{key}").content != body for key, body in acknowledged.items())
        counts, transforms, whole, rescored_twice = stored_state(url)
    expected = len(acknowledged) + len(lessons)
    figures = {
        "kills": kills,
        "kills_while_a_job_ran": during_jobs,
        "acknowledged": len(acknowledged),
        "retried": sum(each.result()[1] for each in uploaders),
        "lost": lost,
        "stored_twice": counts[0] - expected + rescored_twice,
        "jobs": states,
        "transforms": transforms,
        "transforms_whole": whole,
    }
    sound = not lost and not rescored_twice and counts == [expected] * 3 and whole
    return report(figures, sound and states.keys() == {"succeeded"})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    sys.exit(main(**vars(parser.parse_args())))
