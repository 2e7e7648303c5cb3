"""What admins send to start a job, and what they see of one."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.assessments.schemas import LanguageTag
from app.jobs.tables import JobKind, JobState
from app.roster.refs import Name, Ref


class RescoringRequest(BaseModel):
    """Each field that is given narrows the job; with none, it covers the school."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"language": "fr", "class": "7b"}]})

    language: LanguageTag | None = None
    learner: Ref | None = None
    school_class: Ref | None = Field(default=None, alias="class")
    l1: LanguageTag | None = None


class AdaptationRequest(RescoringRequest):
    """The language, and one of `learner`, `class` and `l1`."""

    language: LanguageTag

    @model_validator(mode="after")
    def _one_scope(self) -> Self:
        if sum(bool(part) for part in (self.learner, self.school_class, self.l1)) != 1:
            raise ValueError("give exactly one of learner, class and l1")
        return self


class SelectionFields(BaseModel):
    language: LanguageTag = Field(examples=["fr"])
    l1: LanguageTag = Field(examples=["de"])
    alphabet: Name = Field(default="ipa", description="That of the TextGrids' phone tier.")


class Progress(BaseModel):
    """Recordings; for a selection, phones."""

    done: int
    total: int


class JobReply(BaseModel):
    id: str
    kind: JobKind
    state: JobState
    active: bool = Field(description="Whether its transform or its table of parallel models is in use.")
    language: str | None
    learner: str | None
    school_class: str | None = Field(serialization_alias="class")
    l1: str | None
    progress: Progress
    figures: dict[str, Any] | None = Field(examples=[{"before": -61.2, "after": -58.9, "held_out_recordings": 4}])
    error: str | None
    created_at: datetime
    finished_at: datetime | None
