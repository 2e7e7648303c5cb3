import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from sqlalchemy import create_engine

from aligner.limits import MAX_BYTES
from app.operations import logs
from tests.running import ADMIN_KEY, POSTGRES_URL, wait_for
from tests.service.speech import assess, refusal, upload


def test_a_full_queue_refuses_while_health_and_reading_go_on(settings, request, monkeypatch):
    settings.queue_size = 3
    admin, services = map(request.getfixturevalue, ("admin", "services"))
    release, align = threading.Event(), services.engine.align

    def held_up(*arguments, **options):
        release.wait(30)
        return align(*arguments, **options)

    with admin, ThreadPoolExecutor(3) as threads:
        stored = assess(admin)
        monkeypatch.setattr(services.engine, "align", held_up)
        waiting = [threads.submit(upload, admin, to="alignments") for _ in range(3)]
        wait_for(lambda: services.pool.in_hand == 3)

        refused, health, read = upload(admin), admin.get("/healthz"), admin.get(f"/v1/assessments/{stored['id']}")
        release.set()

        assert (refusal(refused), refused.headers["retry-after"]) == ((503, "overloaded"), "1")
        assert (health.status_code, read.status_code) == (200, 200)
        assert [each.result().status_code for each in waiting] == [200] * 3


@pytest.fixture
def outage(services):
    """`outage(True)` takes the database away: PostgreSQL turns its clients out, and SQLite's file cannot be read."""
    url = services.settings.url
    if POSTGRES_URL is None:

        def switch(down):
            folder = Path(url.database).parent
            source, target = (folder, folder.with_suffix(".away"))[:: 1 if down else -1]
            source.rename(target)
            services.database.dispose()
            services.probe.database.dispose()

        yield switch
        return
    server = create_engine(url.set(database="postgres"), isolation_level="AUTOCOMMIT")

    def switch(down):
        with server.connect() as connection:
            connection.exec_driver_sql(f"ALTER DATABASE {url.database} ALLOW_CONNECTIONS {not down}")
            connection.exec_driver_sql(
                f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{url.database}'"
            )

    yield switch
    server.dispose()


def test_health_fails_while_the_database_is_down_and_recovers(admin, client_as, outage):
    client = client_as("client")
    assert admin.get("/healthz").status_code == 200

    outage(True)
    for reply in (admin.get("/healthz"), upload(admin), upload(client), admin.get("/v1/admin/keys")):
        assert refusal(reply) == (503, "database_unavailable")
        assert reply.headers["retry-after"]

    outage(False)
    assert (admin.get("/healthz").status_code, upload(client).status_code) == (200, 201)


def test_an_upload_of_undeclared_length_is_refused_at_the_limit(live_url):
    def body():
        yield b'--b\r\nContent-Disposition: form-data; name="audio"; filename="a.wav"\r\n\r\n'
        yield from [bytes(2**20)] * (MAX_BYTES // 2**20 + 8)

    headers = {"Authorization": f"Bearer {ADMIN_KEY}", "Content-Type": "multipart/form-data; boundary=b"}
    reply = httpx.post(f"{live_url}/v1/assessments", content=body(), headers=headers, timeout=60, trust_env=False)

    assert refusal(reply) == (413, "too_large")


def test_logs_are_json_with_request_ids_and_hold_nothing_that_was_sent(admin, services, capsys, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("zoe" + "-lambert")

    monkeypatch.setattr(logging.root, "handlers", [])
    logs.configure()
    assess(admin, learner="zoe-lambert", text="Salut tout le monde", headers={"X-Request-ID": "trace-1"})
    admin.get("/v1/learners/zoe-lambert/assessments?cursor=zoe-lambert")
    admin.get("/zoe-lambert")
    monkeypatch.setattr(services.engine, "assess", fail)
    failed = upload(admin)

    written = capsys.readouterr().err
    lines = [json.loads(line) for line in written.splitlines()]
    assert not any(secret in written for secret in ("zoe-lambert", "Salut", ADMIN_KEY))
    assert (lines[0]["request_id"], lines[0]["route"], lines[0]["status"]) == ("trace-1", "/v1/assessments", 201)
    assert refusal(failed) == (500, "internal_error")
    assert lines[-2]["request_id"] == failed.headers["x-request-id"] and "RuntimeError" in lines[-2]["exc_info"]


def test_metrics_count_by_route(admin):
    def uploads():
        wanted = 'saywell_request_duration_seconds_count{method="POST",route="/v1/assessments",status="201"}'
        return sum(float(line.split()[-1]) for line in admin.get("/metrics").text.splitlines() if wanted in line)

    before = uploads()
    assess(admin)

    assert uploads() == before + 1
    assert "saywell_analyses_waiting 1.0" in admin.get("/metrics").text
