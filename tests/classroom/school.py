"""A class, its teacher and its learners' attempts, made through the API."""

import re

from fastapi.testclient import TestClient

from tests.service.speech import assess

TEACHER = "teacher@school.example"
PASSWORD = "four words make one"
# The speaker says /y/ in "salut", so this prompt has one phone that she gets wrong.
PLANTED = {"phones": "s a l a | t u | l ə | m ɔ̃ d", "text": "Sala tout le monde"}
PLANTED_INDEX = 3


def made(reply):
    assert reply.is_success, reply.text
    return reply.json()


def new_class(admin, ref="7b", learners="id,name,l1\na17,Learner A,de\n", prompts="Salut tout le monde."):
    """Gives the class's prompt list."""
    made(admin.post("/v1/classes", json={"id": ref, "name": f"Class {ref}", "language": "fr"}))
    made(admin.post(f"/v1/classes/{ref}/learners", data={"text": learners}))
    return made(admin.post(f"/v1/classes/{ref}/prompt-lists", data={"name": "Week 1", "text": prompts}))


def attempt(client, learner="a17", school_class="7b", **fields):
    return assess(client, learner=learner, school_class=school_class, **fields)


def invitation(admin, email, classes):
    """The path of a new teacher's invitation."""
    url = made(admin.post("/v1/admin/teachers", json={"email": email, "classes": classes}))["url"]
    return url[url.index("/invitation") :]


def csrf(page):
    return re.search(r'name="csrf" value="([^"]+)"', page.text)[1]


def sign_up(browser, admin, email=TEACHER, classes=("7b",)):
    """Invite a teacher, and sign `browser` in as them."""
    path = invitation(admin, email, list(classes))
    return browser.post(path, data={"csrf": csrf(browser.get(path)), "password": PASSWORD})


def signed_in_teacher(app, admin, email=TEACHER, classes=("7b",)):
    browser = TestClient(app)
    home = sign_up(browser, admin, email, classes)
    assert home.url.path == "/"
    return browser
