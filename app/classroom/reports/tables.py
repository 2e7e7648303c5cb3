"""Tallies are packed by `packing`, whose cells name their phones by the ids of `Label`."""

from datetime import date, datetime

from sqlalchemy import ForeignKey, LargeBinary, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.database import Base, new_id, now


class Label(Base):
    """`kind` is the language whose model heard the phone, or a verdict, or empty."""

    __tablename__ = "tally_labels"
    __table_args__ = (UniqueConstraint("phone", "kind"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    phone: Mapped[str]
    kind: Mapped[str]


class Recognition(Base):
    """The two passes of time-based scoring, as JSON, so that a correction needs no audio to be tallied."""

    __tablename__ = "recognitions"

    assessment_id: Mapped[str] = mapped_column(ForeignKey("assessments.id", ondelete="CASCADE"), primary_key=True)
    document: Mapped[str]


class RecordingTally(Base):
    """One recording, with its teacher's corrections in it."""

    __tablename__ = "tallies"

    assessment_id: Mapped[str] = mapped_column(ForeignKey("assessments.id", ondelete="CASCADE"), primary_key=True)
    overall: Mapped[int]
    by_time: Mapped[bytes] = mapped_column(LargeBinary)
    by_verdict: Mapped[bytes] = mapped_column(LargeBinary)


class DayTally(Base):
    """The sum of `RecordingTally.by_time` for a first language and a day, so that a year's report reads 365 rows."""

    __tablename__ = "day_tallies"

    school_id: Mapped[int] = mapped_column(ForeignKey("schools.id", ondelete="CASCADE"), primary_key=True)
    language: Mapped[str] = mapped_column(primary_key=True)
    # Empty where it is not known.
    l1: Mapped[str] = mapped_column(primary_key=True)
    day: Mapped[date] = mapped_column(primary_key=True)
    recordings: Mapped[int] = mapped_column(default=0)
    by_time: Mapped[bytes] = mapped_column(LargeBinary, default=b"")


class GroupPriors(Base):
    """Substitution priors in use, as JSON, for either a class or a first language."""

    __tablename__ = "group_priors"
    __table_args__ = (UniqueConstraint("school_id", "language", "l1"), UniqueConstraint("class_id", "language"))

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    school_id: Mapped[int] = mapped_column(ForeignKey("schools.id", ondelete="CASCADE"))
    language: Mapped[str]
    class_id: Mapped[int | None] = mapped_column(ForeignKey("classes.id", ondelete="CASCADE"))
    l1: Mapped[str | None]
    document: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
