"""What an upload holds, and what comes back."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from aligner.languages import primary_subtag
from aligner.results import Alignment, Assessment, Strictness
from app.roster.refs import Name, Ref


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("remove the NUL characters, and send text as UTF-8")
    return text


def _lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Passage = Annotated[str, AfterValidator(_storable)]
LanguageTag = Annotated[Name, AfterValidator(primary_subtag)]


class AlignmentFields(BaseModel):
    model_config = ConfigDict(validate_by_name=True)

    language: LanguageTag = Field(description="`fr`, `de` or `en`, or a tag such as `fr-FR`.", examples=["fr"])
    phones: Passage | None = Field(
        default=None, description="Separated by spaces, with an optional `|` between words.", examples=["m ɛ ʁ s i"]
    )
    text: Passage | None = Field(
        default=None, description="Instead of `phones`, or beside them to name the words.", examples=["Merci."]
    )
    alphabet: Name = Field(default="ipa", description="`ipa`, `sampa`, `xsampa` or `arpabet`; the reply uses it too.")
    l1: LanguageTag | None = Field(default=None, description="The speaker's first language.", examples=["de"])
    learner: Ref | None = Field(default=None, description="Your own id for the speaker.", examples=["a17"])
    school_class: Ref | None = Field(default=None, alias="class", description="Your own id.", examples=["7b"])


class AssessmentFields(AlignmentFields):
    strictness: Annotated[Strictness, BeforeValidator(_lower_case)] = Field(
        default="standard", description="`lenient` for beginners, `strict` for advanced learners."
    )
    prompt_id: Name | None = Field(default=None, description="The id of the prompt that was read.", examples=[""])
    keep_audio: bool = Field(default=True, description="False keeps the result without its recording.")


@dataclass(frozen=True, slots=True)
class ModelUsed:
    version: str
    # The jobs that made the MLLR transform and the table of parallel models, where one was active.
    adaptation: str | None
    selection: str | None


@dataclass(frozen=True, slots=True)
class AlignmentReply(Alignment):
    model: ModelUsed


@dataclass(frozen=True, slots=True)
class AssessmentReply(Assessment):
    id: str
    created_at: datetime
    learner: str | None
    school_class: Annotated[str | None, Field(serialization_alias="class")]
    prompt_id: str | None
    strictness: Strictness
    revision: int
    model: ModelUsed


ALIGNMENT_REPLY = TypeAdapter(AlignmentReply)
ASSESSMENT_REPLY = TypeAdapter(AssessmentReply)


def fields_of(result: Alignment | Assessment) -> dict[str, Any]:
    return {name: getattr(result, name) for name in result.__dataclass_fields__}
