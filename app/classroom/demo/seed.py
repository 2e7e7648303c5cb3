"""The demonstration class: four weeks of practice, scored by the real engine."""

import random
from datetime import datetime, timedelta

from sqlalchemy import update

from aligner.prompts.corpus import wav_bytes
from aligner.recording import Recording
from aligner.samples import samples
from app.access.gate import CONFIGURED_ADMIN
from app.assessments.analysis import analyse_due
from app.assessments.schemas import AssessmentFields
from app.assessments.submission import submit
from app.assessments.tables import StoredAssessment
from app.classroom.classes.class_lists import ListedLearner
from app.classroom.classes.enrolment import add_class, enrol_listed
from app.classroom.demo.voices import Clip, aligned_clip, misread, spare_sounds
from app.classroom.prompts.tables import ListedPrompt, PromptList, PromptRecording
from app.database import now
from app.services import Services

CLASS = "demo"
_WEEKS = 4

# Each learner's mistakes, and how likely each of them is in the first week and in the last.
_LEARNERS: dict[str, tuple[dict[str, str], float, float]] = {
    "Badger": ({"y": "u", "ɔ̃": "a", "ɑ̃": "a", "e": "i"}, 0.9, 0.9),
    "Fox": ({"y": "u", "ɑ̃": "a", "s": "ʃ"}, 1.0, 0.1),
    "Hare": ({"y": "u", "e": "i", "u": "i"}, 0.2, 0.9),
    "Heron": ({"y": "u"}, 0.9, 0.6),
    "Lynx": ({"ɔ̃": "a", "ɑ̃": "a"}, 0.9, 0.4),
    "Otter": ({}, 0, 0),
}
_YET_TO_START = "Wren"


def seed_demo(services: Services) -> None:
    clips = [aligned_clip(services.engine, sample) for sample in samples().values() if sample.language == "fr"]
    prompts = _make_class(services, clips)
    sounds, chance = spare_sounds(clips), random.Random(1)
    readings = [pair for _ in range(_WEEKS) for pair in zip(clips, prompts, strict=True)]
    for name, (mistakes, at_first, at_last) in _LEARNERS.items():
        pace = chance.uniform(0.96, 1.1)
        for number, (clip, prompt_id) in enumerate(readings, 1):
            progress = number / len(readings)
            likelihood = at_first + (at_last - at_first) * progress
            made = {phone: said for phone, said in mistakes.items() if chance.random() < likelihood}
            recording = misread(clip, {phone: sounds[said] for phone, said in made.items() if said in sounds}, pace)
            fields = AssessmentFields.model_validate(
                {"language": "fr", "text": clip.text, "learner": name.lower(), "class": CLASS, "prompt_id": prompt_id}
            )
            stored = submit(services, CONFIGURED_ADMIN, fields, wav_bytes(recording))
            days_ago = 3 * ((len(readings) - number) // 3) + chance.uniform(0.05, 0.06)
            _backdate(services, stored.id, now() - timedelta(days=days_ago))
    analyse_due(services)


def _make_class(services: Services, clips: list[Clip]) -> list[str]:
    """Gives the ids of the clips' prompts."""
    with services.sessions.begin() as session:
        school_class = add_class(session, CONFIGURED_ADMIN, CLASS, "Demo class", "fr")
        listed = [ListedLearner(0, name.lower(), name, "en") for name in (*_LEARNERS, _YET_TO_START)]
        enrol_listed(session, CONFIGURED_ADMIN, school_class, listed, None)
        prompt_list = PromptList(class_id=school_class.id, name="Au téléphone", language="fr", kind="practice")
        session.add(prompt_list)
        session.flush()
        prompts = [ListedPrompt(list_id=prompt_list.id, position=n, text=clip.text) for n, clip in enumerate(clips)]
        session.add_all(prompts)
        session.flush()
        for prompt, clip in zip(prompts, clips, strict=True):
            session.add(PromptRecording(prompt_id=prompt.id, data=wav_bytes(Recording(clip.samples))))
        return [prompt.id for prompt in prompts]


def _backdate(services: Services, assessment_id: str, when: datetime) -> None:
    with services.sessions.begin() as session:
        session.execute(update(StoredAssessment).where(StoredAssessment.id == assessment_id).values(created_at=when))
