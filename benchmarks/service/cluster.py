"""Two servers and two workers on one database give the same results as one process."""

import sys
from contextlib import ExitStack
from itertools import cycle

from benchmarks.service.common import instance, report
from tests.running import Process, Server, finished
from tests.service.speech import FRENCH, assess, at_speed

SPEAKER = {"learner": "a17", "school_class": "7b", "l1": "de"}


def comparable(result):
    adapted = result["model"]["adaptation"] is not None
    return result | {"id": None, "created_at": None, "model": (result["model"]["version"], adapted)}


def school_day(servers):
    """Upload, adapt, upload again and re-score, with each call going to the next server."""
    clients = cycle(server.client for server in servers)

    def read(speeds):
        return [assess(next(clients), c.id, audio=at_speed(c, speed), **SPEAKER) for speed in speeds for c in FRENCH]

    def job(kind):
        started = next(clients).post(f"/v1/admin/{kind}", json={"language": "fr", "class": "7b"}).raise_for_status()
        ended = finished(next(clients), started.json(), 600)
        assert ended["state"] == "succeeded", ended
        return ended["figures"]

    first = read([1 + step / 100 for step in range(16)])
    figures = [job("adaptations")]
    adapted = read([1.075])
    assert all(result["model"]["adaptation"] for result in adapted)
    figures.append(job("rescorings"))
    rescored = [next(clients).get(f"/v1/assessments/{result['id']}").json() for result in first]
    return [*figures, *map(comparable, first + adapted + rescored)]


def main():
    with instance() as (folder, url), Server(folder, database_url=url) as server:
        alone = school_day([server])
    with instance() as (folder, url), ExitStack() as stack:
        workers = [stack.enter_context(Process(folder, "worker", database_url=url)) for _ in range(2)]
        servers = [Server(folder, database_url=url, run_jobs=False) for _ in range(2)]
        for server in servers:
            stack.callback(server.start().kill)
        together = school_day([server.ready() for server in servers])
        parts = [worker.log.read_text().count("part done") for worker in workers]
    different = sum(one != other for one, other in zip(alone, together, strict=True))
    return report({"compared": len(alone), "different": different, "parts_by_worker": parts}, not different)


if __name__ == "__main__":
    sys.exit(main())
