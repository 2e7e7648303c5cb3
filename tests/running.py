"""Real `saywell` processes and throwaway databases, for the tests, the CI checks and the benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import sysconfig
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import sqlalchemy as sa

POSTGRES_URL = os.environ.get("SAYWELL_TEST_POSTGRES_URL")
ADMIN_KEY = "admin-key-of-the-tests"
SAYWELL = Path(sysconfig.get_path("scripts")) / "saywell"
# The first start compiles the kernels.
START_SECONDS = 300


@contextmanager
def new_database(folder, template=None):
    """A URL: SQLite in `folder`, unless `SAYWELL_TEST_POSTGRES_URL` names a server on which to create a database."""
    if POSTGRES_URL is None:
        path = folder / "saywell.db"
        if template:
            shutil.copy(sa.make_url(template).database, path)
        yield f"sqlite:///{path}"
        return
    server = sa.create_engine(sa.make_url(POSTGRES_URL).set(drivername="postgresql+psycopg"))
    server = server.execution_options(isolation_level="AUTOCOMMIT")
    name = f"saywell_test_{uuid.uuid4().hex}"
    source = sa.make_url(template).database if template else "template0"
    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} TEMPLATE {source} ENCODING 'UTF8'")
    try:
        yield server.url.set(database=name).render_as_string(hide_password=False)
    finally:
        with server.connect() as connection:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
        server.dispose()


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return found


def finished(client, job, seconds=120):
    """The job, once it has ended."""

    def ended():
        found = client.get(f"/v1/admin/jobs/{job['id']}").raise_for_status().json()
        return found["finished_at"] and found

    return wait_for(ended, seconds)


def environment(folder, **settings):
    """Of `SAYWELL_*`, only what is given: a developer's own settings must not point a test at real data."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SAYWELL_")}
    settings = {"data_dir": folder, "admin_key": ADMIN_KEY} | settings
    return inherited | {f"SAYWELL_{name.upper()}": str(value) for name, value in settings.items() if value is not None}


class Process:
    """One `saywell` command, which may be killed and started again."""

    def __init__(self, folder, *arguments, command=(SAYWELL,), cwd=None, **settings):
        self.arguments = [str(part) for part in (*command, *arguments)]
        self.options = {"env": environment(folder, **settings), "cwd": cwd or folder, "start_new_session": True}
        self.log = folder / f"{arguments[0]}-{uuid.uuid4().hex[:6]}.log"

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.arguments, stdout=log, stderr=log, **self.options)
        return self

    def stop(self):
        self.process.terminate()
        return self.process.wait(90)

    def kill(self):
        """With its worker processes."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


class Server(Process):
    """`saywell serve` on a free loopback port. `client` calls it with the admin key."""

    def __init__(self, folder, *arguments, **options):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        super().__init__(folder, "serve", "--port", self.port, *arguments, **options)
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = self.client_with(ADMIN_KEY)

    def client_with(self, key):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def healthy(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return self.client.get("/healthz").is_success

    def ready(self):
        wait_for(self.healthy, START_SECONDS)
        return self

    def __enter__(self):
        try:
            return self.start().ready()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.client.close()
        self.kill()
