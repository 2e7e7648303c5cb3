import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import func, select

from aligner.limits import MAX_BYTES, MAX_PHONES
from aligner.samples import samples
from aligner.textgrid import parse_textgrid
from app.assessments.analysis import analyse_due
from app.assessments.tables import StoredAssessment, StoredRecording, StoredResult
from app.roster.tables import Learner, SchoolClass
from tests.service.speech import assess, refusal, upload, wav

SALUT = samples()["fr-salut"]
PHONES = SALUT.phones.replace("|", " ").split()


def rows(db, *tables):
    tables = tables or (StoredAssessment, StoredResult, StoredRecording, Learner, SchoolClass)
    return [db.scalar(select(func.count()).select_from(table)) for table in tables]


def test_a_result_reads_back_with_its_audio_and_textgrid(admin, services):
    reply = upload(admin, language="fr-FR", l1="de-AT", learner="a17", school_class="7b", text=SALUT.text)
    result, address = reply.json(), reply.headers["location"]

    assert (result["status"], result["language"], result["l1"]) == ("scored", "fr", "de")
    assert (result["learner"], result["class"]) == ("a17", "7b")
    assert [phone["expected"] for phone in result["phones"]] == PHONES
    assert result["model"] == {"version": services.engine.version, "adaptation": None, "selection": None}
    assert admin.get(address).json() == result
    audio = admin.get(f"{address}/audio")
    assert (audio.content, audio.headers["content-type"]) == (SALUT.audio.read_bytes(), "audio/x-wav")
    words = parse_textgrid(admin.get(f"{address}/textgrid").text)["words"]
    assert [word.label for word in words] == ["Salut", "tout", "le", "monde"]


def test_an_alignment_stores_nothing(admin, db):
    reply = upload(admin, to="alignments", learner="a17", school_class="7b")

    assert reply.status_code == 200
    assert [phone["expected"] for phone in reply.json()["phones"]] == PHONES
    assert not any(rows(db))


def test_silence_is_stored_without_scores(admin):
    result = assess(admin, audio=wav(np.zeros(32_000)))

    assert (result["status"], result["scores"], result["phones"]) == ("no_speech", None, [])
    assert admin.get(f"/v1/assessments/{result['id']}/textgrid").status_code == 200


def test_boxes_left_empty_count_as_absent(admin):
    result = assess(admin, text="", l1="", learner=" ", alphabet="", strictness="", keep_audio="")
    assert (result["l1"], result["learner"], result["strictness"]) == (None, None, "standard")


@pytest.mark.parametrize(
    ("fields", "status", "named"),
    [
        ({"audio": b"not a recording"}, 422, "audio|recording"),
        ({"audio": b""}, 422, "audio|recording"),
        ({"language": "xx"}, 422, "'xx'"),
        ({"language": None}, 422, "language"),
        ({"phones": "s a ☃"}, 422, "☃"),
        ({"phones": None}, 422, "phones"),
        ({"phones": "s a " * 400}, 422, "phones"),
        ({"phones": "a " * (MAX_PHONES + 1)}, 413, "phones"),
        ({"strictness": "harsh"}, 422, "strictness"),
        ({"learner": "a/b"}, 422, "learner"),
        ({"text": "a\0b"}, 422, "NUL"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(admin, db, fields, status, named):
    reply = upload(admin, **{"learner": "a17", "school_class": "7b"} | fields)

    assert refusal(reply)[0] == status
    assert re.search(named, reply.json()["detail"])
    assert not any(rows(db))


@pytest.mark.parametrize("body", [{"json": {"language": "fr"}}, {"data": {"language": "fr", "audio": "a.wav"}}])
def test_a_request_without_a_file_is_told_how_to_send_one(admin, body):
    reply = admin.post("/v1/assessments", **body)
    assert refusal(reply) == (422, "invalid_request")
    assert "multipart/form-data" in reply.json()["detail"]


def test_a_declared_length_over_the_limit_is_refused_unread(admin):
    reply = upload(admin, headers={"Content-Length": str(2 * MAX_BYTES)})
    assert refusal(reply) == (413, "too_large")


def test_json_has_a_smaller_limit(admin):
    assert refusal(admin.post("/v1/admin/keys", json={"name": "x" * 17 * 2**20})) == (413, "too_large")


def test_a_learners_list_comes_in_pages_newest_first(admin):
    ids = [assess(admin, "fr-merci", learner="Zoe\u0301")["id"] for _ in range(5)]
    assess(admin, "fr-merci", learner="other")

    first = admin.get("/v1/learners/Zoé/assessments", params={"limit": 3}).json()
    second = admin.get("/v1/learners/Zoé/assessments", params={"limit": 3, "cursor": first["next"]}).json()

    assert [item["id"] for item in first["items"] + second["items"]] == ids[::-1]
    assert second["next"] is None
    assert refusal(admin.get("/v1/learners/nobody/assessments")) == (404, "not_found")


def test_retries_with_one_idempotency_key_count_once(admin, db):
    def send(_):
        return assess(admin, learner="a17", school_class="7b", headers={"Idempotency-Key": "once"})

    with admin, ThreadPoolExecutor(4) as threads:
        results = list(threads.map(send, range(6)))

    assert all(result == results[0] for result in results)
    assert rows(db) == [1, 1, 1, 1, 1]


def test_an_idempotency_key_belongs_to_one_caller_and_one_upload(admin, client_as):
    headers = {"Idempotency-Key": "1"}
    first = assess(admin, headers=headers)

    assert assess(client_as("client"), headers=headers)["id"] != first["id"]
    assert refusal(upload(admin, "fr-merci", headers=headers)) == (422, "idempotency_key_reused")


def test_an_analysis_that_fails_does_not_hold_up_the_others(admin, services, monkeypatch):
    bad, good = (assess(admin, learner="a17")["id"] for _ in range(2))
    analysed = []

    def analyse(_session, _engine, stored, _recording):
        assert stored.id != bad
        analysed.append(stored.id)

    monkeypatch.setattr(services.hooks, "analyse", analyse)

    assert (analyse_due(services), analyse_due(services), analysed) == (2, 0, [good])


def test_the_reference_has_examples_and_names_no_other_host(client_with):
    anonymous = client_with(None)
    page, document = anonymous.get("/docs").text, anonymous.get("/openapi.json").json()

    assert "//" not in page.replace("<!DOCTYPE", "")
    assert all(anonymous.get(address).is_success for address in re.findall(r'(?:src|href)="([^"]+)"', page))
    example = document["components"]["schemas"]["AssessmentReply"]["examples"][0]
    assert example.keys() == document["components"]["schemas"]["AssessmentReply"]["properties"].keys()
    operations = [operation["operationId"] for path in document["paths"].values() for operation in path.values()]
    assert len(set(operations)) == len(operations)
