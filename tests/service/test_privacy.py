import io
import json
from datetime import timedelta
from pathlib import Path
from zipfile import ZipFile

from sqlalchemy import select, update

from aligner.samples import samples
from app.assessments.analysis import analyse_due
from app.assessments.tables import StoredRecording
from app.database import now
from app.privacy.retention import expire
from app.schema import all_tables
from tests.service.speech import assess, refusal

SALUT = samples()["fr-salut"].audio.read_bytes()


def test_an_export_holds_the_learners_data_and_no_one_elses(client_as):
    client = client_as("client", ["7b"])
    own, other = (assess(client, learner=learner, school_class="7b") for learner in ("a17", "b2"))

    archive = ZipFile(io.BytesIO(client.get("/v1/learners/a17/export").content))

    assert json.loads(archive.read("learner.json"))["classes"] == ["7b"]
    assert json.loads(archive.read(f"assessments/{own['id']}.json")) == own
    assert archive.read(f"assessments/{own['id']}.wav") == SALUT
    assert f"assessments/{own['id']}.TextGrid" in archive.namelist()
    assert other["id"] not in "".join(archive.namelist())


def test_erasure_leaves_no_trace_in_any_table_or_file(client_as, client_with, services, db):
    client = client_as("client", ["7b"])
    erased = assess(client, learner="zoe-lambert", school_class="7b", l1="de")
    kept = assess(client, "fr-merci", learner="b2", school_class="7b")
    browser = client_with(client.post("/v1/learners/zoe-lambert/tokens").json()["token"])
    analyse_due(services)

    assert client.delete("/v1/learners/zoe-lambert").status_code == 204

    assert client.get(f"/v1/assessments/{erased['id']}").status_code == 404
    assert browser.get(f"/v1/assessments/{erased['id']}").status_code == 401
    assert client.delete("/v1/learners/zoe-lambert").status_code == 404
    assert client.get(f"/v1/assessments/{kept['id']}").json() == kept
    everything = str([db.execute(select(table)).all() for table in all_tables().sorted_tables])
    assert "zoe-lambert" not in everything and erased["id"] not in everything
    if services.database.dialect.name == "sqlite":
        database = Path(services.settings.url.database)
        on_disk = database.read_bytes() + Path(f"{database}-wal").read_bytes()
        assert b"zoe-lambert" not in on_disk
        assert not any(SALUT[start : start + 64] in on_disk for start in range(8000, 24_000, 1000))


def test_audio_that_is_not_to_be_kept_is_analysed_and_never_stored(admin, services, db, monkeypatch):
    analysed = []
    monkeypatch.setattr(services.hooks, "analyse", lambda _session, _engine, stored, _: analysed.append(stored.id))

    result = assess(admin, learner="a17", keep_audio="false")

    assert analysed == [result["id"]]
    assert db.scalars(select(StoredRecording)).all() == []
    assert refusal(admin.get(f"/v1/assessments/{result['id']}/audio")) == (404, "audio_not_kept")


def test_audio_expires_only_when_a_limit_is_set_and_its_result_stays(admin, services, db):
    old, new = (assess(admin)["id"] for _ in range(2))
    aged = update(StoredRecording).where(StoredRecording.assessment_id == old)
    db.execute(aged.values(created_at=now() - timedelta(days=31)))
    db.commit()

    def statuses():
        expire(services)
        return [admin.get(f"/v1/assessments/{path}").status_code for path in (old, f"{old}/audio", f"{new}/audio")]

    assert statuses() == [200, 200, 200]
    services.settings.audio_retention_days = 30
    assert statuses() == [200, 404, 200]
