"""The `saywell` command as real processes."""

import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import httpx
import pytest
from fastapi.testclient import TestClient

from aligner.samples import samples
from app.main import create_app
from app.settings import Settings
from tests.running import ADMIN_KEY, POSTGRES_URL, SAYWELL, Process, Server, environment, finished, wait_for
from tests.service.speech import assess, read_aloud

sqlite_only = pytest.mark.skipif(POSTGRES_URL is not None, reason="about SQLite")


def saywell(folder, *arguments, **settings):
    command = [SAYWELL, *map(str, arguments)]
    return subprocess.run(command, env=environment(folder, **settings), capture_output=True, text=True)


def test_the_first_start_prints_a_key_once_and_results_outlive_a_kill(tmp_path, empty_database_url):
    with Server(tmp_path, database_url=empty_database_url, admin_key=None) as server:
        (key,) = re.findall(r"swk_\S+", server.log.read_text())
        assert server.client.get("/v1/admin/keys").status_code == 401
        result = assess(server.client_with(key))

        server.kill()
        server.start().ready()

        assert server.client_with(key).get(f"/v1/assessments/{result['id']}").json() == result
        assert server.log.read_text().count("swk_") == 1
        new_key = saywell(tmp_path, "new-admin-key", database_url=empty_database_url).stdout.strip()
        assert [server.client_with(each).get("/v1/admin/keys").status_code for each in (key, new_key)] == [401, 200]


def test_sigterm_finishes_the_request_in_hand_with_workers_beside_another_app(tmp_path, empty_database_url):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__init__.py").write_text("raise SystemExit('the wrong app')")
    fields = {"language": "fr", "text": "Merci"}
    request = httpx.Request("POST", "/", data=fields, files={"audio": samples()["fr-merci"].audio.read_bytes()})
    body = request.read()
    head = (
        f"POST /v1/assessments HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {ADMIN_KEY}\r\nExpect: 100-continue\r\n"
        f"Content-Type: {request.headers['content-type']}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    with (
        Server(tmp_path, "--workers", 2, database_url=empty_database_url) as server,
        socket.create_connection(("127.0.0.1", server.port), 60) as connection,
    ):
        connection.sendall(head.encode())
        assert connection.recv(1000).startswith(b"HTTP/1.1 100")

        server.process.terminate()
        wait_for(lambda: "Waiting for connections to close" in server.log.read_text())
        connection.sendall(body)

        assert connection.recv(1000).startswith(b"HTTP/1.1 201")
        assert server.process.wait(60) == 0


def frozen_between_writes(worker, url):
    """A process that is frozen while it writes to SQLite would lock everybody else out."""
    worker.process.send_signal(signal.SIGSTOP)
    os.waitpid(worker.process.pid, os.WUNTRACED)
    path = url.removeprefix("sqlite:///")
    try:
        for database in (path, f"{path}.jobs") if path != url else ():
            with closing(sqlite3.connect(database, timeout=0)) as connection:
                connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError:
        worker.process.send_signal(signal.SIGCONT)
        return False
    return True


@pytest.mark.parametrize("end", [Process.kill, Process.stop])
def test_a_worker_takes_over_from_one_that_ended(tmp_path, empty_database_url, end):
    settings = {"database_url": empty_database_url}
    with ExitStack() as stack:
        server = stack.enter_context(Server(tmp_path, run_jobs=False, **settings))
        first, second = (Process(tmp_path, "worker", **settings) for _ in range(2))
        stack.enter_context(first)
        client = server.client
        read_aloud(client, speeds=[1 + step / 200 for step in range(12)], learner="a17")
        job = client.post("/v1/admin/adaptations", json={"language": "fr", "learner": "a17"}).json()
        wait_for(lambda: client.get(f"/v1/admin/jobs/{job['id']}").json()["state"] != "queued")
        # Frozen, it keeps its lock and its workflow, so the second worker cannot simply inherit its id.
        wait_for(lambda: frozen_between_writes(first, empty_database_url))
        stack.enter_context(second)
        wait_for(lambda: "running jobs" in second.log.read_text())

        if end is Process.stop:
            first.process.terminate()
            first.process.send_signal(signal.SIGCONT)
            assert first.process.wait(60) == 0
        first.kill()

        assert finished(client, job)["progress"] == {"done": 72, "total": 72}
        assert assess(client, learner="a17")["model"]["adaptation"] == job["id"]


def test_several_processes_may_migrate_at_once(tmp_path, empty_database_url):
    processes = [Process(tmp_path, "migrate", database_url=empty_database_url).start() for _ in range(4)]
    assert [each.process.wait(120) for each in processes] == [0] * 4, [each.log.read_text() for each in processes]


@sqlite_only
def test_a_backup_of_a_live_database_serves_its_results(tmp_path, settings, admin):
    result = assess(admin)
    copy = tmp_path / "saywell.db"

    assert saywell(settings.data_dir, "backup", copy).returncode == 0
    assert "exists already" in saywell(settings.data_dir, "backup", copy).stderr

    assert copy.stat().st_mode & 0o077 == 0
    with TestClient(create_app(Settings(data_dir=tmp_path, admin_key=ADMIN_KEY)), headers=admin.headers) as restored:
        assert restored.get(f"/v1/assessments/{result['id']}").json() == result


@sqlite_only
@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"queue_size": "many"}, "SAYWELL_QUEUE_SIZE"),
        ({"database_url": "mysql://user:secret@host/db"}, "postgresql://"),
        ({"data_dir": f"{__file__}/data"}, "SAYWELL_DATA_DIR"),
    ],
)
def test_a_bad_setting_gets_a_plain_message(tmp_path, settings, named):
    outcome = saywell(tmp_path, "migrate", **settings)
    assert outcome.returncode == 2
    assert named in outcome.stderr and "Traceback" not in outcome.stderr and "secret" not in outcome.stderr


def test_help_loads_nothing_heavy():
    code = "import sys, app.cli; app.cli.build(); print(*{'numpy', 'fastapi', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
