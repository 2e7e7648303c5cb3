import pytest
from fastapi.testclient import TestClient

from tests.classroom.school import PASSWORD, csrf, invitation, made, new_class, signed_in_teacher


def sign_in(browser, path="/sign-in", **fields):
    return browser.post(path, data={"csrf": csrf(browser.get(path)), **fields}, follow_redirects=False)


def test_an_invitation_works_once_and_opening_it_does_not_use_it_up(app, admin):
    path, browser = invitation(admin, "teacher@school.example", []), TestClient(app)
    assert TestClient(app).get(path).status_code == 200
    assert sign_in(browser, path, password="short").status_code == 422
    cookie = sign_in(browser, path, password=PASSWORD).headers["set-cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=lax" in cookie
    assert TestClient(app).get(path).status_code == 404


def test_a_change_by_cookie_needs_the_pages_token(app, admin):
    teacher, body = signed_in_teacher(app, admin), {"name": "8a", "language": "de"}
    for headers in ({}, {"X-CSRF-Token": "guess"}):
        assert teacher.post("/v1/classes", json=body, headers=headers).status_code == 403
    assert teacher.post("/v1/classes", json=body, headers={"X-CSRF-Token": csrf(teacher.get("/"))}).status_code == 201
    assert TestClient(app).post("/sign-in", data={"email": "teacher@school.example", "password": PASSWORD}).is_error


def test_guessing_a_password_is_stopped(app, admin):
    signed_in_teacher(app, admin, "guessed@school.example")
    browser = TestClient(app)
    statuses = [sign_in(browser, email="guessed@school.example", password=f"guess {n}").status_code for n in range(11)]
    assert statuses == [401] * 10 + [429]


@pytest.mark.parametrize(("wanted", "reached"), [("/admin", "/admin"), ("//elsewhere.example", "/"), ("/\\x", "/")])
def test_signing_in_leads_only_to_the_services_own_pages(app, admin, wanted, reached):
    signed_in_teacher(app, admin)
    reply = sign_in(TestClient(app), f"/sign-in?next={wanted}", email="teacher@school.example", password=PASSWORD)
    assert reply.headers["location"] == reached


def test_a_removed_teacher_is_signed_out_and_a_teacher_is_no_admin(app, admin):
    teacher = signed_in_teacher(app, admin)
    assert teacher.get("/admin").status_code in (403, 404)
    (account,) = made(admin.get("/v1/admin/teachers"))
    admin.delete(f"/v1/admin/teachers/{account['id']}")
    assert teacher.get("/").url.path == "/sign-in"


def test_a_replaced_practice_link_stops_working(admin, client_with):
    new_class(admin)
    code = made(admin.get("/v1/classes/7b/practice-links"))[0]["url"].partition("#")[2]
    learner = client_with(made(client_with(None).post("/practice/token", json={"code": code}))["token"])
    assert len(made(learner.get("/v1/classes/7b/prompt-lists"))) == 1
    admin.delete("/v1/classes/7b/practice-links/a17")
    assert client_with(None).post("/practice/token", json={"code": code}).status_code == 404
    assert learner.get("/v1/classes/7b/prompt-lists").status_code == 401
