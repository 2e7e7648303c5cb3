from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.database import Base, now


class Correction(Base):
    """What a teacher changed about one phone; null is what they left.

    The phone is named by its word and its place there, so that a correction outlives a re-scoring that takes
    another pronunciation of some other word.
    """

    __tablename__ = "corrections"

    assessment_id: Mapped[str] = mapped_column(ForeignKey("assessments.id", ondelete="CASCADE"), primary_key=True)
    word: Mapped[int] = mapped_column(primary_key=True)
    place: Mapped[int] = mapped_column(primary_key=True)
    # As the result spells it.
    expected: Mapped[str]
    verdict: Mapped[str | None]
    # In IPA.
    heard: Mapped[str | None]
    start: Mapped[float | None]
    end: Mapped[float | None]
    actor: Mapped[str]
    changed_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)
