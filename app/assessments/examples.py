"""The OpenAPI document's example replies, made by the engine from a bundled recording."""

from typing import Any

from aligner.audio import decode
from aligner.samples import samples
from aligner.text import make_prompt
from app.assessments.schemas import (
    ALIGNMENT_REPLY,
    ASSESSMENT_REPLY,
    AlignmentReply,
    AssessmentReply,
    ModelUsed,
    fields_of,
)
from app.database import new_id, now
from app.services import Services


def example_replies(services: Services) -> dict[str, Any]:
    """By the name of each reply's schema."""
    sample, engine = samples()["fr-merci"], services.engine
    recording, prompt = decode(sample.audio.read_bytes()), make_prompt(sample.language, text=sample.text)
    model = ModelUsed(engine.version, None, None)
    alignment = AlignmentReply(**fields_of(engine.align(recording, prompt, l1="de")), model=model)
    assessment = AssessmentReply(
        **fields_of(engine.assess(recording, prompt, l1="de")),
        id=new_id(),
        created_at=now(),
        learner="a17",
        school_class="7b",
        prompt_id=None,
        strictness="standard",
        revision=1,
        model=model,
    )
    return {
        "AlignmentReply": ALIGNMENT_REPLY.dump_python(alignment, mode="json"),
        "AssessmentReply": ASSESSMENT_REPLY.dump_python(assessment, mode="json", by_alias=True),
    }
