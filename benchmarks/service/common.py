"""What the service's benchmarks share. They use SQLite, or PostgreSQL when run through `.ci/postgres.sh`."""

import http.client
import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from tests.running import ADMIN_KEY, POSTGRES_URL, new_database


@contextmanager
def instance():
    """A folder, and the URL of an empty database."""
    with tempfile.TemporaryDirectory(prefix="saywell-benchmark-") as name, new_database(Path(name)) as url:
        yield Path(name), url


class Upload:
    """A request that is encoded once, so that the client takes next to none of the machine."""

    def __init__(self, path, audio, key=ADMIN_KEY, **fields):
        request = httpx.Request("POST", path, data=fields, files={"audio": ("recording.wav", audio)})
        self.path, self.body = path, request.read()
        self.headers = {"Content-Type": request.headers["content-type"], "Authorization": f"Bearer {key}"}

    def send(self, connection, **headers):
        connection.request("POST", self.path, self.body, self.headers | headers)
        reply = connection.getresponse()
        return reply.status, reply.read()


def connect(server):
    return http.client.HTTPConnection("127.0.0.1", server.port, timeout=300)


def family(server):
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]


def resident_mb(server):
    return round(sum(process.memory_info().rss for process in family(server)) / 1e6)


def client_key(server):
    return server.client.post("/v1/admin/keys", json={"role": "client", "all_classes": True}).json()["key"]


def report(figures, passed=None):
    """Print the figures, and give the exit status."""
    verdict = {} if passed is None else {"passed": bool(passed)}
    print(json.dumps({"database": "PostgreSQL" if POSTGRES_URL else "SQLite", **figures, **verdict}), flush=True)
    return int(not passed)
