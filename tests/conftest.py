"""Fixtures for the service: a real database built by the migrations, and clients with each role.

The database is SQLite unless `SAYWELL_TEST_POSTGRES_URL` names a server on which the tests may create databases.
"""

import os
import shutil
import socket
import threading
import time

import pytest
import uvicorn
from fastapi.testclient import TestClient
from playwright.sync_api import sync_playwright

from app.access.keys import create_key, mint_token
from app.database import connect
from app.roster.enrolment import enrol, ensure
from app.roster.tables import DEFAULT_SCHOOL_ID, Learner, SchoolClass
from app.schema import migrate
from app.settings import Settings
from tests.running import ADMIN_KEY, new_database

# A developer's own settings must not point the tests at real data.
for variable in [name for name in os.environ if name.startswith("SAYWELL_") and "_TEST_" not in name]:
    del os.environ[variable]


@pytest.fixture(scope="session")
def migrated_template(tmp_path_factory):
    with new_database(tmp_path_factory.mktemp("template")) as url:
        engine = connect(Settings(database_url=url).url)
        migrate(engine)
        engine.dispose()
        yield url


@pytest.fixture
def empty_database_url(tmp_path_factory):
    with new_database(tmp_path_factory.mktemp("empty")) as url:
        yield url


@pytest.fixture
def settings(migrated_template, tmp_path_factory):
    """Change its fields before asking for `app`."""
    folder = tmp_path_factory.mktemp("data")
    with new_database(folder, migrated_template) as url:
        yield Settings(data_dir=folder, database_url=url, admin_key=ADMIN_KEY, run_jobs=False, engine_threads=2)


@pytest.fixture
def app(settings):
    from app.main import create_app

    application = create_app(settings)
    yield application
    application.state.services.close()


@pytest.fixture
def services(app):
    return app.state.services


@pytest.fixture
def db(services):
    """A session of the test's own: commit it before a request should see its writes."""
    with services.sessions() as session:
        yield session


@pytest.fixture
def client_with(app):
    """`client_with(secret)` calls with that key, and `client_with(None)` with none."""
    return lambda secret: TestClient(app, headers={"Authorization": f"Bearer {secret}"} if secret else {})


@pytest.fixture
def admin(client_with):
    return client_with(ADMIN_KEY)


@pytest.fixture
def client_as(services, client_with):
    """`client_as("teacher", ["7b"])`, or `client_as("learner", ["7b"], learner="a17")`."""

    def make(role, classes=(), *, learner="a17", school_id=DEFAULT_SCHOOL_ID):
        with services.sessions.begin() as session:
            if role != "learner":
                return client_with(create_key(session, school_id, role, classes)[1])
            learner_id, class_id = ensure(session, Learner, school_id, learner).id, None
            for ref in classes:
                class_id = ensure(session, SchoolClass, school_id, ref).id
                enrol(session, class_id, learner_id)
            return client_with(mint_token(session, learner_id, class_id)[0])

    return make


@pytest.fixture
def live_url(app):
    """The app on a free loopback port, with its start-up and background work, for browsers and real sockets."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=5))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        while not server.started and thread.is_alive():
            time.sleep(0.01)
        assert server.started
        yield url
        server.should_exit = True
        thread.join()


@pytest.fixture
def chromium():
    """`chromium(microphone=wav_path)` is a headless browser that can reach loopback alone."""
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:

        def launch(microphone=None):
            flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
            if microphone:
                flags += ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
                flags.append(f"--use-file-for-fake-audio-capture={microphone}%noloop")
            return playwright.chromium.launch(executable_path=program, args=flags)

        yield launch
