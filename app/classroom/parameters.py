"""Request parameters that the classroom's routes share."""

from typing import Annotated

from fastapi import Path
from pydantic import AfterValidator, StringConstraints

from aligner.languages import primary_subtag, target_language
from app.roster.refs import Ref

ClassRef = Annotated[Ref, Path(alias="class", description="The class's id.")]
LearnerRef = Annotated[Ref, Path(description="The learner's id.")]
RowId = Annotated[str, Path(pattern=r"^[^\x00]*$")]
TargetLanguage = Annotated[str, AfterValidator(lambda tag: target_language(tag).code)]
FirstLanguage = Annotated[
    str,
    StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z]{2,3}([-_][A-Za-z0-9_-]{1,30})?$"),
    AfterValidator(primary_subtag),
]
