import re
from pathlib import Path

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po
from fastapi.testclient import TestClient

from app.classroom.demo.server import demo_app
from app.classroom.pages.locales import CATALOGUES, LOCALES
from tests.classroom.school import made, signed_in_teacher


def crawl(browser, start):
    """Every page and picture that links lead to, taking one learner and one attempt for all."""
    pages, waiting = {}, [start]
    while waiting:
        path = waiting.pop()
        kind = re.sub(r"^/(attempts|learners)/[^/]+", r"/\1", path.partition("?")[0])
        if kind not in pages:
            pages[kind] = reply = browser.get(path)
            assert reply.status_code == 200, path
            if reply.headers["content-type"].startswith("text/html"):
                waiting += reversed(re.findall(r'(?:href|src)="(/[^"#]*)"', reply.text.replace("&amp;", "&")))
    return pages


def test_the_demo_signs_in_and_shows_what_its_learners_get_wrong(tmp_path):
    app, path = demo_app(tmp_path)
    browser = TestClient(app)
    pages = crawl(browser, path)
    assert {"/", "/admin", "/learners", "/attempts", "/attempts/spectrogram.png", "/classes/demo/cards"} <= set(pages)
    overview = made(browser.get("/v1/classes/demo/overview"))
    weak = {learner["learner"]: [phone["phone"] for phone in learner["weak"]] for learner in overview["learners"]}
    assert (weak["heron"], weak["otter"]) == (["y"], [])
    app.state.services.close()


@pytest.mark.parametrize(("locale", "words"), [("en", "Sign out"), ("fr", "Quitter"), ("de", "Abmelden")])
def test_an_empty_class_has_all_its_pages_in_each_language(app, admin, locale, words):
    teacher = signed_in_teacher(app, admin)
    teacher.headers["Accept-Language"] = f"xx, {locale}-CH;q=0.9"
    assert words in crawl(teacher, "/")["/classes/7b/export"].text


@pytest.mark.parametrize("locale", LOCALES[1:])
def test_every_text_of_the_pages_is_translated(locale):
    with (CATALOGUES / f"{locale}.po").open("rb") as file:
        catalogue = read_po(file)
    templates = Path(CATALOGUES).with_name("templates")
    texts = {message for _, _, message, *_ in extract_from_dir(templates, [("*.html", "jinja2")])}
    texts = {text if isinstance(text, str) else text[0] for text in texts}
    assert len(texts) > 100
    assert texts == {m.id[0] if m.pluralizable else m.id for m in catalogue if m.id and m.string and all(m.string)}
    assert not list(catalogue.check())
