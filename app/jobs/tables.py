"""A job as admins see it, and what it leaves behind. DBOS keeps the progress of its steps in tables of its own."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import JSON, ForeignKey, Index, LargeBinary, Text
from sqlalchemy.orm import Mapped, mapped_column

from app.database import Base, new_id, now, only_where

JobKind = Literal["adaptation", "rescoring", "selection"]
JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNDER_WAY: tuple[JobState, ...] = ("queued", "running")


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (
        Index(None, "school_id", "created_at"),
        Index(None, "subject", unique=True, **only_where("state IN ('queued', 'running')")),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    kind: Mapped[JobKind] = mapped_column(Text)
    # The kind and the scope in one string. A subject has one job under way and one active tuning at most.
    subject: Mapped[str]
    school_id: Mapped[int] = mapped_column(ForeignKey("schools.id", ondelete="CASCADE"))
    language: Mapped[str | None]
    learner_id: Mapped[int | None] = mapped_column(ForeignKey("learners.id", ondelete="CASCADE"), index=True)
    class_id: Mapped[int | None] = mapped_column(ForeignKey("classes.id", ondelete="CASCADE"))
    l1: Mapped[str | None]
    state: Mapped[JobState] = mapped_column(Text, default="queued")
    # Each retry is a new workflow, and the steps of an earlier one may no longer write.
    attempt: Mapped[int] = mapped_column(default=1)
    # How often it was taken over from a dead worker, or begun again after losing its workflow.
    interruptions: Mapped[int] = mapped_column(default=0)
    done: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    figures: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    error: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    finished_at: Mapped[datetime | None]


class JobPart(Base):
    """A share of a job that one worker does. It lies here, not with DBOS, so that erasure reaches it."""

    __tablename__ = "job_parts"

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    assessment_ids: Mapped[list[str]] = mapped_column(JSON)
    held_out: Mapped[bool] = mapped_column(default=False)
    output: Mapped[bytes | None] = mapped_column(LargeBinary)


class JobUpload(Base):
    """The corpus of a selection, until the job has succeeded or a week has passed since it ended."""

    __tablename__ = "job_uploads"

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    alphabet: Mapped[str]
    data: Mapped[bytes] = mapped_column(LargeBinary)


class JobSource(Base):
    """A learner whose voice went into a job."""

    __tablename__ = "job_sources"

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    learner_id: Mapped[int] = mapped_column(ForeignKey("learners.id", ondelete="CASCADE"), primary_key=True, index=True)


class Tuning(Base):
    """The MLLR transform or the table of parallel models that a job made. Its data never changes."""

    __tablename__ = "tunings"
    __table_args__ = (Index(None, "subject", unique=True, **only_where("active = true")),)

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    subject: Mapped[str]
    active: Mapped[bool]
    # The one that was active before it, to roll back to.
    replaced_id: Mapped[str | None]
    # It fits these HMMs alone, and is passed over once a release brings others.
    model_version: Mapped[str]
    data: Mapped[bytes] = mapped_column(LargeBinary, deferred=True)
