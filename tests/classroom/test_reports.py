import csv
import io
import zipfile
from datetime import timedelta

import pytest

from aligner.corpus import read_corpus
from app.database import now
from tests.classroom.school import PLANTED, PLANTED_INDEX, attempt, made, new_class

GROUPS = ("learners/a17", "classes/7b", "l1/de")


def row_of(report, phone):
    return next(row for row in report["phones"] if row["phone"] == phone)


def heard_share(report, expected, heard):
    return sum(cell["share"] for cell in row_of(report, expected)["heard"] if cell["phone"].startswith(heard))


@pytest.fixture
def mistakes(admin):
    new_class(admin, learners="id,name,l1\na17,Learner A,de\nb2,Learner B,de\n")
    return [attempt(admin, **PLANTED) for _ in range(5)]


def test_a_repeated_mistake_shows_in_every_report_beside_the_natives(admin, mistakes):
    for group in GROUPS:
        report = made(admin.get(f"/v1/{group}/confusions?language=fr"))
        assert (report["recordings"], report["pending"], row_of(report, "a")["count"]) == (5, 0, 10)
        assert heard_share(report, "a", "y") > 0.25
        assert row_of(report, "a")["native_kept"] > row_of(report, "a")["kept"]
    overview = made(admin.get("/v1/classes/7b/overview"))
    assert [(row["learner"], row["attempts"]) for row in overview["learners"]] == [("a17", 5), ("b2", 0)]
    assert [(sound["phone"], sound["mistakes"]) for sound in overview["hardest"]] == [
        ("a", [{"heard": "y", "count": 5}])
    ]
    assert made(admin.get("/v1/learners/a17/suggestions?language=fr"))["weak_phones"] == ["a"]


def test_a_period_leaves_out_other_days(admin, mistakes):
    today = now().date()
    for group in GROUPS:
        for since, recordings in ((today - timedelta(days=1), 5), (today + timedelta(days=1), 0)):
            assert made(admin.get(f"/v1/{group}/confusions?language=fr&since={since}"))["recordings"] == recordings


def test_a_correction_counts_in_the_reports_until_it_is_undone(admin, mistakes):
    before = {group: made(admin.get(f"/v1/{group}/confusions?language=fr")) for group in GROUPS}
    paths = [f"/v1/assessments/{result['id']}/corrections/{PLANTED_INDEX}" for result in mistakes]
    for path in paths:
        made(admin.patch(path, json={"verdict": "correct"}))
    for group in GROUPS:
        assert heard_share(made(admin.get(f"/v1/{group}/confusions?language=fr")), "a", "y") == 0
    assert made(admin.get("/v1/classes/7b/overview"))["hardest"] == []
    for path in paths:
        made(admin.delete(path))
    assert {group: made(admin.get(f"/v1/{group}/confusions?language=fr")) for group in GROUPS} == before


def test_a_boundary_cannot_pass_its_neighbour(admin):
    result = attempt(admin)
    change = {"start": result["phones"][1]["start"] - 0.01}
    reply = admin.patch(f"/v1/assessments/{result['id']}/corrections/2", json=change)
    assert (reply.status_code, reply.json()["code"]) == (422, "invalid_correction")
    assert made(admin.get(f"/v1/assessments/{result['id']}/corrections"))["corrected"] == []


def test_an_erased_learner_leaves_the_groups_sums(admin, mistakes):
    attempt(admin, "b2")
    made(admin.get("/v1/l1/de/confusions?language=fr"))
    assert admin.delete("/v1/learners/a17").is_success
    remaining = made(admin.get("/v1/learners/b2/confusions?language=fr"))
    assert made(admin.get("/v1/l1/de/confusions?language=fr")) == remaining


def test_a_groups_variant_is_put_to_use_and_is_still_an_error(admin, mistakes):
    assert "sala\t1.00\ts a l a\n" in admin.get("/v1/classes/7b/variants.txt").text
    priors = made(admin.post("/v1/admin/priors", json={"class": "7b"}))["priors"]
    assert any(heard.startswith("y") for heard in priors["a"])
    verdicts = [phone["verdict"] for phone in attempt(admin, **PLANTED)["phones"]]
    assert (verdicts[1], verdicts[PLANTED_INDEX]) == ("correct", "substituted")


@pytest.mark.parametrize(("separator", "mark"), [("comma", ","), ("semicolon", ";")])
def test_a_spreadsheet_keeps_ipa_and_holds_no_formula(admin, separator, mark):
    new_class(admin, learners='id,name\na17,"@SUM(1;2),=3"\n')
    attempt(admin, **PLANTED)
    content = admin.get(f"/v1/classes/7b/results.csv?separator={separator}").content
    assert content.startswith(b"\xef\xbb\xbf")
    (row,) = csv.DictReader(io.StringIO(content.decode("utf-8-sig")), delimiter=mark)
    assert (row["name"], row["mistakes"]) == ("'@SUM(1;2),=3", "a→y")


def test_recordings_export_as_a_corpus_that_training_reads(admin, tmp_path):
    (prompt,) = new_class(admin)["prompts"]
    result = attempt(admin, phones=None, text=prompt["text"], prompt_id=prompt["id"])
    zipfile.ZipFile(io.BytesIO(admin.get("/v1/classes/7b/corpus").content)).extractall(tmp_path)
    (entry,) = read_corpus(tmp_path).entries
    assert list(entry.prompt.phones) == [phone["expected"] for phone in result["phones"]]
    assert (entry.l1, entry.recording().duration) == ("de", pytest.approx(result["duration"], abs=0.001))
    assert "practice" in (tmp_path / "durations.csv").read_text(encoding="utf-8")
    assert not any(b"a17" in path.read_bytes() for path in tmp_path.rglob("*.*") if path.suffix in (".csv", ".dict"))
