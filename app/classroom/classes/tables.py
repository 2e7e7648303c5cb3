from datetime import datetime

from sqlalchemy import ForeignKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.database import Base, now


class PracticeLink(Base):
    """The code is kept as it is, since a teacher prints it again for each learner who loses their card."""

    __tablename__ = "practice_links"
    __table_args__ = (
        ForeignKeyConstraint(
            ["class_id", "learner_id"], ["memberships.class_id", "memberships.learner_id"], ondelete="CASCADE"
        ),
    )

    class_id: Mapped[int] = mapped_column(primary_key=True)
    learner_id: Mapped[int] = mapped_column(primary_key=True)
    code: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
