"""An attempt is three rows, so that reports scan the narrow one and never touch documents or audio."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, LargeBinary
from sqlalchemy.orm import Mapped, mapped_column

from app.database import Base, new_id, now, only_where


class StoredAssessment(Base):
    __tablename__ = "assessments"
    __table_args__ = (
        Index(None, "learner_id", "created_at", "id", "overall"),
        Index(None, "class_id", "created_at", "learner_id", "overall"),
        Index(None, "school_id", "language", "l1", "created_at"),
        Index(None, "prompt_id", **only_where("prompt_id IS NOT NULL")),
        Index(None, "analysis_due", **only_where("analysis_due IS NOT NULL")),
        Index(None, "idempotency_key", unique=True, **only_where("idempotency_key IS NOT NULL")),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    school_id: Mapped[int] = mapped_column(ForeignKey("schools.id", ondelete="CASCADE"))
    learner_id: Mapped[int | None] = mapped_column(ForeignKey("learners.id", ondelete="CASCADE"))
    class_id: Mapped[int | None] = mapped_column(ForeignKey("classes.id", ondelete="SET NULL"))
    key_id: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    language: Mapped[str]
    l1: Mapped[str | None]
    status: Mapped[str]
    overall: Mapped[int | None]
    duration: Mapped[float]
    strictness: Mapped[str] = mapped_column(default="standard")
    # The client's own id for what was read.
    prompt_id: Mapped[str | None]
    # The text as sent, or the phones where there was none.
    text: Mapped[str]
    # Which of its results is the current one.
    revision: Mapped[int] = mapped_column(default=1)
    # Since when the analysis after the reply has been waiting.
    analysis_due: Mapped[datetime | None]
    # Digests: of the caller with their Idempotency-Key, and of what they sent under it.
    idempotency_key: Mapped[str | None]
    request_digest: Mapped[str | None]


class StoredResult(Base):
    """Re-scoring adds a revision and leaves the earlier ones."""

    __tablename__ = "results"

    assessment_id: Mapped[str] = mapped_column(ForeignKey("assessments.id", ondelete="CASCADE"), primary_key=True)
    revision: Mapped[int] = mapped_column(primary_key=True)
    model_version: Mapped[str]
    # The re-scoring job that made it.
    job_id: Mapped[str | None]
    # JSON: the prompt as the engine got it, and the reply as the client got it.
    prompt: Mapped[str]
    document: Mapped[str]


class StoredRecording(Base):
    """The bytes as they were uploaded."""

    __tablename__ = "recordings"

    assessment_id: Mapped[str] = mapped_column(ForeignKey("assessments.id", ondelete="CASCADE"), primary_key=True)
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    data: Mapped[bytes] = mapped_column(LargeBinary)
