import re
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select, update

from app.access.tables import Key, Token
from app.database import now
from app.main import create_app
from tests.service.speech import assess, refusal, upload

ROLES = ("admin", "teacher", "client", "learner")
# What a role below admin may do must be decided here, on purpose, and not only where the route is written.
LEARNERS_MAY_CHANGE = {"/v1/assessments", "/v1/alignments"}


def new_key(admin, client_with, role, headers=None, **fields):
    made = admin.post("/v1/admin/keys", json={"role": role, **fields}, headers=headers)
    assert made.status_code == 201, made.text
    return made.json()["id"], client_with(made.json()["key"])


def reads(client, result):
    """The statuses of every way to read one attempt."""
    return {client.get(f"/v1/assessments/{result['id']}{part}").status_code for part in ("", "/audio", "/textgrid")}


def test_every_route_with_every_role(app, client_as, client_with):
    clients = {role: client_as(role, [] if role == "admin" else ["7b"]) for role in ROLES}
    strangers = client_with(None), client_with("swk_unknown"), client_with("swt_unknown")
    paths = app.openapi()["paths"]
    assert {path for path in paths if not path.startswith("/v1/")} == {"/healthz", "/metrics"}

    for path in paths.keys() - {"/healthz"}:
        address = re.sub(r"{[^}]+}", "0", path)
        for method, operation in paths[path].items():
            (allowed,) = (requirement["key"] for requirement in operation["security"])
            if path.startswith("/v1/admin/"):
                assert allowed == ["admin"], path
            if method != "get" and "learner" in allowed:
                assert path in LEARNERS_MAY_CHANGE
            for stranger in strangers:
                assert refusal(stranger.request(method, address)) == (401, "unauthenticated"), (method, path)
            for role, client in clients.items():
                status = client.request(method, address).status_code
                assert status < 500 and status != 401, (method, path, role)
                assert (status == 403) == (role not in allowed), (method, path, role)


def test_no_route_of_another_school_or_class_shows_an_attempt(app, admin, client_as, client_with):
    result = assess(admin, learner="a17", school_class="7b")
    admin.post("/v1/admin/schools", json={"id": "north"})
    outsiders = [client_as(role, ["8a"], learner="b2") for role in ROLES[1:]]
    outsiders.append(new_key(admin, client_with, "admin", {"Saywell-School": "north"})[1])
    values = {"/v1/assessments/": result["id"], "/v1/learners/": "a17", "/v1/classes/": "7b"}

    for path, operations in app.openapi()["paths"].items():
        for start, value in values.items():
            if path.startswith(start + "{") and "get" in operations:
                address = re.sub(r"{[^}]+}", "0", re.sub(r"{[^}]+}", value, path, count=1))
                for outsider in outsiders:
                    assert outsider.get(address, params={"language": "fr"}).status_code in (403, 404), path


def test_teachers_and_clients_see_their_own_classes(client_as):
    french, german = client_as("client", ["7b"]), client_as("client", ["8a"])
    in_french = assess(french, learner="17", school_class="7b")
    in_german = assess(german, learner="17", school_class="8a")

    for reader in (french, client_as("teacher", ["7b"])):
        assert (reads(reader, in_french), reads(reader, in_german)) == ({200}, {404})
        assert reader.get("/v1/learners/17/assessments").json()["items"] == [in_french]
    assert reads(client_as("teacher"), in_french) == {404}
    assert refusal(upload(french, learner="17", school_class="8a")) == (404, "not_found")
    assert refusal(upload(french, school_class="new")) == (404, "not_found")
    assert refusal(upload(client_as("client", ["9c"]), learner="17")) == (404, "not_found")
    assert refusal(french.delete("/v1/learners/17")) == (403, "forbidden")
    assert refusal(french.get("/v1/learners/17/export")) == (403, "forbidden")


def test_a_client_without_classes_has_those_that_it_creates(admin, client_as, client_with):
    first, second = client_as("client"), client_as("client")
    results = [assess(first, learner="17", school_class="7b"), assess(first, learner="18"), assess(first)]
    _, whole_school = new_key(admin, client_with, "client", all_classes=True)

    for result in results:
        assert (reads(first, result), reads(second, result), reads(whole_school, result)) == ({200}, {404}, {200})
    assert upload(first, learner="19", school_class="7b").status_code == 201
    assert refusal(upload(second, school_class="7b")) == (404, "not_found")


def test_two_schools_with_one_learner_id_never_meet(admin, client_with):
    north = {"Saywell-School": "north"}
    assert refusal(admin.get("/v1/admin/keys", headers=north)) == (404, "not_found")
    assert admin.post("/v1/admin/schools", json={"id": "north"}).status_code == 201
    here_id, here = new_key(admin, client_with, "admin")
    _, there = new_key(admin, client_with, "admin", north)
    ours, theirs = (assess(client, learner="17", school_class="7b") for client in (here, there))

    assert (reads(here, theirs), reads(there, ours), reads(admin, theirs)) == ({404}, {404}, {404})
    assert admin.get("/v1/learners/17/assessments", headers=north).json()["items"] == [theirs]
    assert refusal(here.get("/v1/learners/17/assessments", headers=north)) == (404, "not_found")
    assert refusal(there.delete(f"/v1/admin/keys/{here_id}")) == (404, "not_found")
    assert refusal(there.post("/v1/admin/schools", json={"id": "south"})) == (403, "forbidden")
    assert there.get("/v1/admin/schools").json()["items"] == [{"id": "north", "name": None}]
    assert there.delete("/v1/learners/17").status_code == 204
    assert reads(here, ours) == {200}


def test_a_token_acts_for_one_learner_until_it_expires(client_as, client_with, db):
    server = client_as("client", ["7b", "8a"])
    others = assess(server, learner="b2", school_class="7b")
    browser = client_with(server.post("/v1/learners/a17/tokens", json={"class": "7b"}).json()["token"])

    own = assess(browser)

    assert (own["learner"], own["class"]) == ("a17", "7b")
    assert (reads(browser, own), reads(browser, others), reads(server, own)) == ({200}, {404}, {200})
    assert refusal(upload(browser, learner="b2")) == (404, "not_found")
    assert refusal(upload(browser, school_class="8a")) == (404, "not_found")
    db.execute(update(Token).values(expires_at=now() - timedelta(seconds=1)))
    db.commit()
    assert reads(browser, own) == {401}


def test_revoking_a_key_ends_it_and_its_tokens_and_is_recorded(admin, client_with, db):
    made = admin.post("/v1/admin/keys", json={"role": "client", "classes": ["7b"]}).json()
    client = client_with(made["key"])
    browser = client_with(client.post("/v1/learners/a17/tokens").json()["token"])
    result = assess(browser)
    assert reads(client, result) == reads(browser, result) == {200}

    assert admin.delete(f"/v1/admin/keys/{made['id']}").status_code == 204

    assert reads(client, result) == reads(browser, result) == {401}
    listed = admin.get("/v1/admin/keys")
    assert [(key["classes"], bool(key["revoked_at"])) for key in listed.json()["items"]] == [(["7b"], True)]
    assert made["key"] not in listed.text + str(db.execute(select(Key.__table__)).all())
    trail = [(entry["action"], entry["target"]) for entry in admin.get("/v1/admin/audit").json()["items"]]
    assert trail == [("key.revoke", made["id"]), ("key.create", made["id"])]


def test_an_admin_key_cannot_seem_limited_to_classes(admin):
    assert refusal(admin.post("/v1/admin/keys", json={"role": "admin", "classes": ["7b"]})) == (422, "invalid_request")


@pytest.mark.parametrize(("configured", "allowed"), [([], False), (["https://app.example"], True)])
def test_cors_allows_only_the_configured_origins(settings, configured, allowed):
    settings.cors_origins = configured
    with TestClient(create_app(settings)) as browser:

        def preflight(origin):
            headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
            return "access-control-allow-origin" in browser.options("/v1/assessments", headers=headers).headers

        assert (preflight("https://app.example"), preflight("https://other.example")) == (allowed, False)


def test_the_rate_limit_is_by_key(settings, request):
    settings.rate_limit_per_minute = 3
    busy, calm = (request.getfixturevalue("client_as")("admin") for _ in range(2))

    replies = [busy.get("/v1/admin/keys") for _ in range(4)]

    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert 1 <= int(replies[-1].headers["retry-after"]) <= 60
    assert calm.get("/v1/admin/keys").status_code == 200
