"""Each page and report with 2,000 learners and 200,000 stored results, and prompt selection from 100,000 sentences.

python -m benchmarks.classroom
"""

import lzma
import random
import sys
import time
from collections import defaultdict
from datetime import timedelta

import numpy as np
from sqlalchemy import insert, select, text

from aligner.prompts import read_candidates, select_prompts
from aligner.text.dictionary import dictionary_path
from app.assessments.tables import StoredAssessment, StoredRecording, StoredResult
from app.classroom.demo.seed import seed_demo
from app.classroom.reports.packing import summed
from app.classroom.reports.tables import DayTally, RecordingTally
from app.database import new_id, now
from app.roster.tables import DEFAULT_SCHOOL_ID, Learner, Membership, SchoolClass
from app.schema import migrate
from app.services import Services
from app.settings import Settings
from benchmarks.service.common import instance, report
from tests.classroom.school import sign_up
from tests.running import Server

LEARNERS, CLASS_SIZE, RESULTS_EACH = 2000, 25, 100
MOST_MILLISECONDS = 300
SENTENCES = 100_000


def fill(services):
    """The demo class's real results, copied out over a school year. Only the first class keeps its audio."""
    seed_demo(services)
    chance, days = random.Random(0), defaultdict(list)
    with services.database.begin() as connection:

        def rows(table):
            return {row[0]: row._asdict() for row in connection.execute(select(table))}

        def add(table, **values):
            added = connection.execute(insert(table).values(school_id=DEFAULT_SCHOOL_ID, **values))
            return added.inserted_primary_key[0]

        tables = {table: rows(table) for table in (StoredResult, RecordingTally, StoredRecording)}
        originals = [row for key, row in rows(StoredAssessment).items() if key in tables[RecordingTally]]
        for number in range(LEARNERS):
            if number % CLASS_SIZE == 0:
                class_id = add(SchoolClass, ref=f"c{number // CLASS_SIZE}", language="fr")
            learner_id, copies = add(Learner, ref=f"l{number}", l1="de"), defaultdict(list)
            connection.execute(insert(Membership).values(class_id=class_id, learner_id=learner_id))
            for original in chance.choices(originals, k=RESULTS_EACH):
                key, when = new_id(), now() - timedelta(days=chance.uniform(1, 300))
                own = {"id": key, "learner_id": learner_id, "class_id": class_id, "l1": "de", "created_at": when}
                copies[StoredAssessment].append(original | own)
                for table in list(tables)[: 3 if number < CLASS_SIZE else 2]:
                    copies[table].append(tables[table][original["id"]] | {"assessment_id": key})
                days[when.date()].append(copies[RecordingTally][-1]["by_time"])
            for table, values in copies.items():
                connection.execute(insert(table), values)
        for day, tallies in days.items():
            add(DayTally, language="fr", l1="de", day=day, recordings=len(tallies), by_time=summed(tallies))
        if connection.dialect.name == "postgresql":
            # A database that grew over a year would have its statistics by now.
            connection.execute(text("ANALYZE"))


def slowest_milliseconds(client, path):
    """The first call counts too."""
    return max(round(1000 * client.get(path).raise_for_status().elapsed.total_seconds()) for _ in range(5))


def pages():
    with instance() as (folder, url):
        services = Services(Settings(data_dir=folder, database_url=url))
        migrate(services.database)
        fill(services)
        services.close()
        with Server(folder, database_url=url) as server:
            admin, teacher = server.client, server.client_with(None)
            sign_up(teacher, admin, classes=[f"c{number}" for number in range(5)])
            attempt = admin.get("/v1/learners/l0/assessments").json()["items"][0]
            attempt_id = teacher.get("/learners/l0?period=all").text.partition("/attempts/")[2][: len(attempt["id"])]
            paths = ["/", "/learners/l0?period=all", "/classes/c0?period=all"]
            paths += [f"/classes/c0/{page}" for page in ("learners", "cards", "prompts", "export")]
            paths += [f"/attempts/{attempt_id}{part}" for part in ("", "/spectrogram.png", "/pitch.svg")]
            paths += [f"/v1/classes/c0/{name}" for name in ("overview", "confusions", "variants.txt", "results.csv")]
            paths += [f"/v1/learners/l0/{name}?language=fr" for name in ("progress", "confusions", "suggestions")]
            paths.append("/v1/l1/de/confusions")
            times = {path.replace(attempt_id, "ID"): slowest_milliseconds(teacher, path) for path in paths}
            for path in ("/v1/classes", "/v1/l1/de/confusions", "/v1/l1/de/variants"):
                times[f"{path}, as admin"] = slowest_milliseconds(admin, path)
    return report({"slowest_of_five_ms": times}, max(times.values()) < MOST_MILLISECONDS)


def selection():
    """Sentences of French dictionary words, drawn by Zipf's law."""
    chance = np.random.default_rng(0)
    lines = lzma.decompress(dictionary_path("fr").read_bytes()).decode().splitlines()[1:]
    words = chance.permutation([line.partition("\t")[0] for line in lines])[:40_000]
    odds = 1 / np.arange(1, len(words) + 1)
    rows = words[chance.choice(len(words), (SENTENCES, 9), p=odds / odds.sum())].tolist()
    book = "\n".join(" ".join(row).capitalize() + "." for row in rows)
    started = time.perf_counter()
    chosen = select_prompts(read_candidates([book], "fr"), 500)
    print(f"Chose 500 of {chosen.sentences:,} sentences in {time.perf_counter() - started:.1f} s.")


if __name__ == "__main__":
    selection()
    sys.exit(pages())
