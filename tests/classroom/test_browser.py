import csv
import io

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from aligner.samples import samples
from tests.classroom.school import PASSWORD, attempt, invitation, made, new_class

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)

# Notes the stretch of each sound that is played, which a headless browser cannot otherwise show.
SPY_ON_PLAYING = """
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, offset, length) {
  window.played = [offset, offset + length];
  return start.call(this, when, offset, length);
};
"""


@pytest.fixture
def microphone(tmp_path):
    speech, rate = soundfile.read(samples()["fr-salut"].audio)
    path, quiet = tmp_path / "microphone.wav", np.zeros(rate // 2)
    soundfile.write(path, np.concatenate([quiet, speech / 2, quiet]), rate, "PCM_16")
    return path


@pytest.fixture
def open_page(chromium, microphone, live_url):
    """Each page is a new person's. None may meet a script error or ask another host for anything."""
    browser, faults = chromium(microphone), []

    def new_page(**options):
        page = browser.new_context(base_url=live_url, locale="en", **options).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith((live_url, "blob:", "data:")) or faults.append(r.url))
        page.add_init_script(SPY_ON_PLAYING)
        return page

    yield new_page
    browser.close()
    assert not faults


def accept(page, path):
    page.goto(path)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Save and sign in").click()
    expect(page.get_by_role("heading", name="Classes", exact=True)).to_be_visible()


def test_a_learner_records_and_their_teacher_alone_hears_corrects_and_exports_it(admin, open_page):
    # The prompt asks for "sala" where the microphone says "salut".
    new_class(admin, learners="id,name,l1\na17,=1+1,de\n", prompts="Sala tout le monde.")
    link = made(admin.get("/v1/classes/7b/practice-links"))[0]["url"]
    learner = open_page(viewport={"width": 375, "height": 700})
    learner.goto(link[link.index("/practice") :])
    learner.get_by_role("button", name="Record").click()
    expect(learner.locator("#record.live")).to_be_visible()
    learner.wait_for_timeout(2800)
    if learner.locator("#record.live").count():
        learner.locator("#record").click()
    expect(learner.locator("#feedback")).to_be_visible()
    expect(learner.locator("#prompt .substituted")).to_have_text(["Sala✕"])
    expect(learner.locator("#tips li").first).to_contain_text("sounded like /y/")
    assert learner.locator("#tips li").count() <= 3
    assert learner.evaluate("document.documentElement.scrollWidth") <= 375

    teacher = open_page()
    accept(teacher, invitation(admin, "teacher@school.example", ["7b"]))
    teacher.get_by_role("button", name="Sign out").click()
    teacher.get_by_label("Email address").fill("Teacher@School.example")
    teacher.get_by_label("Password").fill(PASSWORD)
    teacher.keyboard.press("Enter")
    teacher.get_by_role("link", name="Class 7b").click()
    teacher.get_by_role("link", name="=1+1").click()
    teacher.locator("a[href^='/attempts/']").first.click()
    (stored,) = made(admin.get("/v1/learners/a17/assessments"))["items"]
    phone = stored["phones"][3]
    teacher.get_by_role("button", name="a: Another sound").click()
    assert teacher.wait_for_function("window.played").json_value() == pytest.approx([phone["start"], phone["end"]])

    teacher.get_by_role("radio", name="Correct").check()
    teacher.get_by_role("button", name="Save the correction").click()
    expect(teacher.locator("#original")).to_be_visible()
    expect(teacher.locator("#original")).to_contain_text("Another sound (y)")
    handle = teacher.get_by_role("slider", name="Start of the sound")
    with teacher.expect_response(lambda reply: reply.request.method == "PATCH") as moved:
        handle.hover()
        box = handle.bounding_box()
        teacher.mouse.down()
        teacher.mouse.move(box["x"] + box["width"] / 2 + 12, box["y"] + 5)
        teacher.mouse.up()
    assert moved.value.ok, moved.value.text()
    corrected = made(admin.get(f"/v1/assessments/{stored['id']}/corrections"))["result"]["phones"]
    assert corrected[3]["verdict"] == "correct"
    assert corrected[2]["end"] == corrected[3]["start"] > phone["start"]
    assert made(admin.get(f"/v1/assessments/{stored['id']}")) == stored

    teacher.goto("/classes/7b/export")
    with teacher.expect_download() as download:
        teacher.get_by_role("button", name="Download").first.click()
    (row,) = csv.DictReader(io.StringIO(download.value.path().read_text(encoding="utf-8-sig")))
    assert (row["name"], row["corrected"], row["mistakes"]) == ("'=1+1", "yes", "")

    other = open_page()
    accept(other, invitation(admin, "other@school.example", ["8a"]))
    attempt_path = f"/attempts/{stored['id']}"
    for path in ("/classes/7b", "/learners/a17", attempt_path, f"{attempt_path}/audio.wav"):
        assert other.goto(path).status == 404


def test_a_teacher_sets_up_a_class_and_names_stay_text(admin, open_page):
    name = "<img src=x onerror=\"throw 1\"> & 'co'"
    page = open_page()
    accept(page, invitation(admin, "teacher@school.example", []))
    page.get_by_label("Name").fill(name)
    page.get_by_label("Language being learned").select_option("fr")
    page.get_by_role("button", name="Create the class").click()
    page.get_by_label("Names, one a line").fill(name)
    page.get_by_role("button", name="Add to the class").click()
    expect(page.locator("#roster strong")).to_have_text([name])

    (school_class,) = made(admin.get("/v1/classes"))
    (learner,) = made(admin.get(f"/v1/classes/{school_class['id']}/learners"))
    result = attempt(admin, learner["id"], school_class["id"])
    for path in (f"/classes/{school_class['id']}", f"/learners/{learner['id']}", f"/attempts/{result['id']}"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text(name)
        assert not page.locator("img[src=x]").count()
