import io
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest
from sqlalchemy import select, update

from aligner.audio import decode
from aligner.samples import samples
from aligner.text import make_prompt
from aligner.textgrid import to_textgrid
from app.assessments.store import ASSESSMENT_JSON
from app.jobs import adaptation, steps
from app.jobs.run import Run, Superseded
from app.jobs.supervisor import Supervisor
from app.jobs.tables import JobPart, Tuning
from tests.running import wait_for
from tests.service.speech import FRENCH, assess, at_speed, read_aloud, refusal, upload, wav


@pytest.fixture
def finish(services, admin):
    """Runs DBOS until a job has ended. Until then, jobs stay queued."""
    supervisor = Supervisor(services)

    def ended(job):
        supervisor.tend()
        found = admin.get(f"/v1/admin/jobs/{job['id']}").json()
        return found["finished_at"] and found

    yield lambda job: wait_for(lambda: ended(job), 120)
    supervisor.stop()


def start(admin, kind="adaptations", **scope):
    reply = admin.post(f"/v1/admin/{kind}", json={"language": "fr", **scope})
    assert reply.status_code == 202, reply.text
    return reply.json()


def act(admin, job, action):
    return admin.post(f"/v1/admin/jobs/{job['id']}/{action}")


def transform_for(admin, **speaker):
    return upload(admin, to="alignments", **speaker).json()["model"]["adaptation"]


def test_the_most_specific_transform_wins_and_each_can_be_rolled_back(admin, finish):
    speaker = {"learner": "a17", "school_class": "7b", "l1": "de"}
    read_aloud(admin, **speaker)
    scopes = {"l1": "de"}, {"class": "7b"}, {"learner": "a17"}, {"learner": "a17"}

    jobs = [finish(start(admin, **scope)) for scope in scopes]

    for job in jobs:
        assert (job["state"], job["active"], job["progress"]) == ("succeeded", True, {"done": 18, "total": 18})
        assert job["figures"]["after"] > job["figures"]["before"]
        assert job["figures"]["held_out_recordings"] == 4
    group, of_class, _, own = (job["id"] for job in jobs)
    assert assess(admin, **speaker)["model"]["adaptation"] == own
    assert transform_for(admin, learner="b2", school_class="7b", l1="de") == of_class
    assert transform_for(admin, learner="b2", l1="de") == group
    assert transform_for(admin, learner="b2") is None
    assert transform_for(admin, name="en-number", **speaker) is None
    active = admin.get("/v1/admin/adaptations", params={"active": True}).json()["items"]
    assert [job["id"] for job in active] == [own, of_class, group]
    for job in reversed(jobs):
        assert transform_for(admin, **speaker) == job["id"]
        assert act(admin, job, "rollback").json()["active"] is False
    assert transform_for(admin, **speaker) is None
    assert refusal(act(admin, jobs[0], "rollback")) == (409, "not_active")


def test_a_transform_that_does_not_improve_is_not_used(admin, finish, monkeypatch):
    read_aloud(admin, learner="a17")
    measure = adaptation.log_likelihood
    monkeypatch.setattr(adaptation, "log_likelihood", lambda *arguments: -measure(*arguments))

    job = finish(start(admin, learner="a17"))

    assert (job["state"], job["active"]) == ("succeeded", False)
    assert transform_for(admin, learner="a17") is None


def test_a_transform_for_other_models_is_passed_over(admin, finish, db):
    read_aloud(admin, learner="a17")
    job = finish(start(admin, learner="a17"))
    db.execute(update(Tuning).values(model_version="of an earlier release"))
    db.commit()

    assert transform_for(admin, learner="a17") is None
    assert admin.get(f"/v1/admin/adaptations/{job['id']}").json()["active"] is False


def test_adaptation_does_not_teach_a_mistake(admin, finish, services):
    """The speaker says /u/ wherever /y/ is expected: her real /u/ words are sent with /y/ in the prompt."""
    with_u = [sample for sample in FRENCH if "u" in sample.phones.split()]

    def attempts(speeds, clips):
        return [
            assess(admin, clip.id, audio=at_speed(clip, speed), phones=clip.phones.replace("u", "y"), learner="a17")
            for speed in speeds
            for clip in clips
        ]

    def reported(results):
        return [
            phone["verdict"] == "substituted" and phone["heard"][0]["phone"] == "u"
            for clip, result in zip(with_u, results, strict=True)
            for said, phone in zip(clip.phones.replace("|", " ").split(), result["phones"], strict=True)
            if said == "u"
        ]

    def mean_shift(results):
        """From the boundaries of the untouched recording, aligned with the phones that were really said."""
        shifts = []
        for clip, result in zip(with_u, results, strict=True):
            truth = services.engine.align(decode(clip.audio.read_bytes()), make_prompt("fr", phones=clip.phones))
            pairs = zip(truth.phones, result["phones"], strict=True)
            shifts += [abs(phone["start"] - true.start / 1.07) for true, phone in pairs if phone["start"] is not None]
        return np.mean(shifts)

    attempts((1.04, 1.06, 1.08), FRENCH)
    before = attempts([1.07], with_u)
    job = finish(start(admin, learner="a17"))
    after = attempts([1.07], with_u)

    assert job["active"] and after[0]["model"]["adaptation"] == job["id"]
    # The speaker is Canadian, and says the vowel of "toutes" halfway to /y/.
    assert sum(reported(before)) >= 3
    assert reported(after) == reported(before)
    # The reference is itself automatic, and good to no more than a few milliseconds.
    assert mean_shift(after) <= mean_shift(before) + 0.002


def test_only_phones_judged_right_are_learned_and_a_teacher_has_the_last_word(admin, services, monkeypatch):
    results = read_aloud(admin, learner="a17")
    result = ASSESSMENT_JSON.validate_python(results[0])
    verdicts = ("correct", "substituted", "deleted", "accented", "correct")
    phones = tuple(replace(phone, verdict=verdict) for phone, verdict in zip(result.phones, verdicts, strict=False))
    prompt, lesson = adaptation.what_to_learn(replace(result, phones=phones))
    assert (len(prompt.phones), lesson["left_out"]) == (4, {1, 2})

    def all_wrong(_session, _id, result):
        return replace(result, phones=tuple(replace(phone, verdict="substituted") for phone in result.phones))

    monkeypatch.setattr(services.hooks, "corrected", all_wrong)
    run = Run(services, start(admin, learner="a17")["id"], 1)
    for number in range(steps.plan(run)):
        steps.do_part(run, number)
    with pytest.raises(ValueError, match=r"this scope has 0\.0"):
        steps.conclude(run)


def test_too_little_audio_is_refused_with_the_amount_needed(admin, finish):
    assess(admin, learner="a17")
    reply = admin.post("/v1/admin/adaptations", json={"language": "fr", "learner": "a17"})
    assert refusal(reply) == (422, "too_little_audio")
    assert "15 seconds" in reply.json()["detail"]

    padded = wav(np.pad(decode(samples()["fr-salut"].audio.read_bytes()).samples, 40_000))
    for _ in range(3):
        assess(admin, audio=padded, learner="a17")
    job = finish(start(admin, learner="a17"))
    assert job["state"] == "failed" and "needs 10 seconds" in job["error"]


@pytest.mark.parametrize(
    ("scope", "status"), [({}, 422), ({"learner": "a", "l1": "de"}, 422), ({"learner": "a"}, 404), ({"l1": "de"}, 422)]
)
def test_a_job_needs_one_known_scope(admin, scope, status):
    assert refusal(admin.post("/v1/admin/adaptations", json={"language": "fr", **scope}))[0] == status


def test_a_job_is_started_once_and_can_be_cancelled_and_retried(admin, finish, services, db):
    read_aloud(admin, learner="a17")
    job = start(admin, learner="a17")
    assert start(admin, learner="a17") == job
    first_attempt = Run(services, job["id"], 1)
    steps.plan(first_attempt)

    assert act(admin, job, "cancel").json()["state"] == "cancelled"
    assert db.scalars(select(JobPart)).all() == []
    assert act(admin, job, "retry").json()["state"] == "queued"
    with pytest.raises(Superseded):
        steps.do_part(first_attempt, 0)
    assert finish(job)["state"] == "succeeded"
    assert refusal(act(admin, job, "cancel")) == (409, "job_ended")
    assert refusal(act(admin, job, "retry")) == (409, "job_succeeded")
    actions = [entry["action"] for entry in admin.get("/v1/admin/audit").json()["items"]]
    assert actions == ["job.retry", "job.cancel", "adaptation.start"]


def test_steps_do_no_harm_when_they_run_twice(admin, services, finish):
    read_aloud(admin, learner="a17", l1="de")
    job = start(admin, learner="a17")
    run = Run(services, job["id"], 1)
    count = steps.plan(run)
    for number in [*range(count)] * 2:
        assert steps.plan(run) == count
        steps.do_part(run, number)

    assert admin.get(f"/v1/admin/jobs/{job['id']}").json()["progress"] == {"done": 18, "total": 18}
    assert finish(job)["figures"] == finish(start(admin, l1="de"))["figures"]


def test_erasure_rebuilds_or_retires_the_group_transforms(admin, finish, db):
    read_aloud(admin, learner="a17", school_class="7b", l1="de")
    read_aloud(admin, speeds=(0.95, 0.97), learner="b2", school_class="7b")
    for scope in ({"learner": "a17"}, {"class": "7b"}, {"l1": "de"}):
        assert finish(start(admin, **scope))["active"]

    admin.delete("/v1/learners/a17")

    assert db.scalars(select(Tuning.job_id)).all() == []
    (rebuild,) = admin.get("/v1/admin/jobs", params={"state": "queued"}).json()["items"]
    assert (rebuild["class"], finish(rebuild)["progress"]["total"]) == ("7b", 12)
    assert transform_for(admin, school_class="7b", l1="de") == rebuild["id"]


def test_erasure_restarts_a_job_that_has_read_the_learner(admin, finish, services):
    read_aloud(admin, learner="b2", school_class="7b")
    assess(admin, learner="a17", school_class="7b")
    job = start(admin, **{"class": "7b"})
    run = Run(services, job["id"], 1)
    for number in range(steps.plan(run)):
        steps.do_part(run, number)

    admin.delete("/v1/learners/a17")

    with pytest.raises(Superseded):
        steps.conclude(run)
    assert finish(job)["progress"] == {"done": 18, "total": 18}


def test_rescoring_keeps_the_old_result(admin, finish, services, monkeypatch):
    old = assess(admin, learner="a17", school_class="7b", strictness="strict", text="Salut tout le monde", phones=None)
    assess(admin, learner="b2")
    monkeypatch.setattr(services.engine, "version", "newer")

    first, second = (finish(start(admin, "rescorings", learner="a17"))["figures"] for _ in range(2))

    assert (first["rescored"], second["rescored"], second["up_to_date"]) == (1, 0, 1)
    new = admin.get(f"/v1/assessments/{old['id']}").json()
    assert new == old | {"revision": 2, "model": old["model"] | {"version": "newer"}}
    assert admin.get(f"/v1/assessments/{old['id']}", params={"revision": 1}).json() == old
    assert admin.get("/v1/learners/a17/assessments").json()["items"] == [new]


def send_corpus(admin, files):
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    fields = {"language": "fr", "l1": "de"}
    return admin.post("/v1/admin/selections", data=fields, files={"corpus": ("c.zip", packed.getvalue())})


def test_a_selection_that_does_better_on_held_out_boundaries_is_used(admin, finish, services):
    """The labels are those that no partners give, so leaving the shipped partners out can only help."""
    files = {}
    for clip in FRENCH[:5]:
        for speed in (0.9, 1.1):
            audio, prompt = at_speed(clip, speed), make_prompt("fr", phones=clip.phones)
            labels = services.engine.align(decode(audio), prompt, l1="de", partners={})
            files |= {f"s/{clip.id}{speed}.wav": audio, f"s/{clip.id}{speed}.TextGrid": to_textgrid(labels)}

    job = finish(send_corpus(admin, files).json())

    figures = job["figures"]
    assert (job["state"], figures["recordings"], figures["held_out_recordings"]) == ("succeeded", 8, 2)
    assert job["active"] == (figures["after"] < figures["before"])
    assert assess(admin, l1="de")["model"]["selection"] == (job["id"] if job["active"] else None)


def test_a_bad_corpus_is_named(admin, finish):
    junk = admin.post("/v1/admin/selections", data={"language": "fr", "l1": "de"}, files={"corpus": ("c.zip", b"junk")})
    assert refusal(junk) == (422, "bad_corpus")
    assert refusal(send_corpus(admin, {"a.wav": b""})) == (422, "too_little_audio")

    job = finish(send_corpus(admin, {f"{n}.{kind}": b"x" for n in range(5) for kind in ("wav", "TextGrid")}).json())

    assert job["state"] == "failed" and "0.TextGrid" in job["error"]
