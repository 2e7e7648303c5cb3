"""Calling the engine with what the school has taught it."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from aligner.prompt import Prompt
from aligner.recording import Recording
from aligner.results import Alignment, Assessment, Strictness
from app.assessments.schemas import ModelUsed
from app.hooks import Priors
from app.jobs.tunings import Scope, Tuned, active_tunings
from app.services import Services


@dataclass(frozen=True, slots=True)
class Scorer:
    """It is read from the database first, so that no connection is held while the engine works."""

    services: Services
    l1: str | None
    tuned: Tuned
    priors: Priors | None

    @classmethod
    def of(cls, services: Services, session: Session, scope: Scope, *, with_priors: bool = True) -> "Scorer":
        language, priors = str(scope.language), None
        if with_priors:
            priors = services.hooks.priors(session, scope.school_id, scope.class_id, language, scope.l1)
        tuned = active_tunings(session, scope, services.engine.boundaries.version(language))
        return cls(services, scope.l1, tuned, priors)

    @property
    def model(self) -> ModelUsed:
        return ModelUsed(self.services.engine.version, self.tuned.adaptation_id, self.tuned.selection_id)

    def align(self, recording: Recording, prompt: Prompt) -> Alignment:
        return self.services.engine.align(
            recording, prompt, l1=self.l1, transform=self.tuned.transform, partners=self.tuned.partners
        )

    def assess(self, recording: Recording, prompt: Prompt, strictness: Strictness) -> Assessment:
        return self.services.engine.assess(
            recording,
            prompt,
            l1=self.l1,
            strictness=strictness,
            transform=self.tuned.transform,
            partners=self.tuned.partners,
            priors=self.priors,
        )
