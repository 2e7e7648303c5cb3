"""`ref` is the id that a client chose, unique within a school; `id` is ours and never leaves the service."""

from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.database import NEVER_REUSE_IDS, Base, now

# The first migration makes it.
DEFAULT_SCHOOL_ID = 1


class School(Base):
    __tablename__ = "schools"

    id: Mapped[int] = mapped_column(primary_key=True)
    ref: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str | None]


class SchoolClass(Base):
    __tablename__ = "classes"
    __table_args__ = (UniqueConstraint("school_id", "ref"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    school_id: Mapped[int] = mapped_column(ForeignKey("schools.id", ondelete="CASCADE"))
    ref: Mapped[str]
    name: Mapped[str | None]
    language: Mapped[str | None]
    created_by_key: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Learner(Base):
    __tablename__ = "learners"
    __table_args__ = (UniqueConstraint("school_id", "ref"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    school_id: Mapped[int] = mapped_column(ForeignKey("schools.id", ondelete="CASCADE"))
    ref: Mapped[str]
    name: Mapped[str | None]
    # Used for an upload that names no first language.
    l1: Mapped[str | None]
    created_by_key: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Membership(Base):
    __tablename__ = "memberships"

    class_id: Mapped[int] = mapped_column(ForeignKey("classes.id", ondelete="CASCADE"), primary_key=True)
    learner_id: Mapped[int] = mapped_column(ForeignKey("learners.id", ondelete="CASCADE"), primary_key=True, index=True)
