"""What each release stored opens whole in this one."""

import json
import lzma

import pytest
import sqlalchemy as sa
from alembic import command
from fastapi.testclient import TestClient

from aligner.adaptation import Transform
from aligner.audio import decode
from app.database import connect
from app.jobs.tables import Tuning
from app.schema import alembic_config, migrate
from app.settings import Settings
from tests.classroom.school import PASSWORD, TEACHER, attempt, csrf, made
from tests.running import ADMIN_KEY
from tests.service.releases.make import FOLDER


def copy_to_postgres(path, target):
    """Into the tables that the release's own migrations make there."""
    with sa.create_engine(f"sqlite:///{path}", poolclass=sa.NullPool).connect() as old, target.begin() as new:
        command.upgrade(alembic_config(new), old.scalar(sa.text("SELECT version_num FROM alembic_version")))
        sources, tables = sa.MetaData(), sa.MetaData()
        sources.reflect(old)
        tables.reflect(new)
        for table in tables.sorted_tables:
            new.execute(table.delete())
            for row in old.execute(sources.tables[table.name].select()).mappings():
                new.execute(table.insert().values(dict(row)))
            if (serial := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
                new.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))


@pytest.fixture(params=sorted(path.stem for path in FOLDER.glob("*.json")))
def release(request):
    return request.param


@pytest.fixture
def settings(release, empty_database_url, tmp_path):
    settings = Settings(data_dir=tmp_path, database_url=empty_database_url, admin_key=ADMIN_KEY, run_jobs=False)
    database, stored = connect(settings.url), lzma.decompress((FOLDER / f"{release}.db.xz").read_bytes())
    if database.dialect.name == "sqlite":
        (tmp_path / settings.url.database).write_bytes(stored)
    else:
        (tmp_path / "old.db").write_bytes(stored)
        copy_to_postgres(tmp_path / "old.db", database)
    migrate(database)
    database.dispose()
    return settings


def as_far_as_known(now, then):
    """A later release may add fields."""
    if isinstance(then, dict):
        return {key: as_far_as_known(now[key], then[key]) for key in then}
    return [as_far_as_known(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now


def test_a_released_database_opens_whole_and_goes_on_working(release, app, client_with, db):
    kept = json.loads((FOLDER / f"{release}.json").read_text(encoding="utf-8"))
    client, results = client_with(kept["key"]), kept["replies"]["/v1/learners/a17/assessments"]["items"]
    for path, then in kept["replies"].items():
        assert as_far_as_known(made(client.get(path)), then) == then, path
    for result in results:
        audio = client.get(f"/v1/assessments/{result['id']}/audio").content
        assert decode(audio).duration == pytest.approx(result["duration"], abs=0.01)
    assert Transform.from_bytes(db.scalars(sa.select(Tuning.data)).one()).shapes

    browser = TestClient(app)
    browser.post("/sign-in", data={"csrf": csrf(browser.get("/sign-in")), "email": TEACHER, "password": PASSWORD})
    assert "Learner A" in browser.get("/classes/7b").text
    attempt(client)
    assert made(client.get("/v1/l1/de/confusions"))["recordings"] == len(results) + 1
