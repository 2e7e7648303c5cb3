from datetime import datetime

from sqlalchemy import ForeignKey, LargeBinary
from sqlalchemy.orm import Mapped, mapped_column

from app.database import Base, new_id, now


class PromptList(Base):
    """`kind` is `practice`, `test` or `adaptation`. Learners see a list only while it is `assigned`."""

    __tablename__ = "prompt_lists"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    class_id: Mapped[int] = mapped_column(ForeignKey("classes.id", ondelete="CASCADE"), index=True)
    name: Mapped[str]
    language: Mapped[str]
    kind: Mapped[str]
    assigned: Mapped[bool] = mapped_column(default=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    # The row outlives its deletion, so that the readings of a test stay out of adaptation.
    deleted_at: Mapped[datetime | None]


class ListedPrompt(Base):
    """An attempt names it in `prompt_id`."""

    __tablename__ = "prompts"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    list_id: Mapped[str] = mapped_column(ForeignKey("prompt_lists.id", ondelete="CASCADE"), index=True)
    position: Mapped[int]
    text: Mapped[str]


class PromptRecording(Base):
    """The teacher's own reading, as a WAV file that every browser plays."""

    __tablename__ = "prompt_recordings"

    prompt_id: Mapped[str] = mapped_column(ForeignKey("prompts.id", ondelete="CASCADE"), primary_key=True)
    data: Mapped[bytes] = mapped_column(LargeBinary)


class CorrectedWord(Base):
    """`phones` is IPA with spaces between phones, and a bar between two right ways to say the word."""

    __tablename__ = "corrected_words"

    class_id: Mapped[int] = mapped_column(ForeignKey("classes.id", ondelete="CASCADE"), primary_key=True)
    language: Mapped[str] = mapped_column(primary_key=True)
    word: Mapped[str] = mapped_column(primary_key=True)
    phones: Mapped[str]
