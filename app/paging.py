"""Lists come newest first, a page at a time."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Query
from pydantic import BaseModel, Field
from sqlalchemy import Select, literal, tuple_
from sqlalchemy.orm import InstrumentedAttribute, Session

Item = TypeVar("Item")
_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)

Cursor = Annotated[str | None, Query(pattern=r"^[0-9]{1,17}-[0-9a-z]{1,32}$", description="The last page's `next`.")]
Limit = Annotated[int, Query(ge=1, le=500)]
DEFAULT_LIMIT = 50


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Pass it as `cursor` for the following page; null on the last one.")


def page(
    session: Session,
    query: Select[*tuple[Any, ...]],
    order: tuple[InstrumentedAttribute[datetime], InstrumentedAttribute[str]],
    cursor: str | None,
    limit: int,
    item: Callable[..., Item],
) -> Page[Item]:
    """`item` takes the query's columns. A cursor is a position, not a row, so it outlives an erasure."""
    created_at, row_id = order
    if cursor:
        microseconds, last_id = cursor.split("-")
        last_time = literal(_EPOCH + int(microseconds) * _MICROSECOND, created_at.type)
        query = query.where(tuple_(*order) < tuple_(last_time, literal(last_id)))
    rows = session.execute(query.add_columns(*order).order_by(created_at.desc(), row_id.desc()).limit(limit + 1)).all()
    following = None
    if len(rows) > limit:
        last = rows[limit - 1]
        following = f"{(last[-2] - _EPOCH) // _MICROSECOND}-{last[-1]}"
    return Page(items=[item(*row[:-2]) for row in rows[:limit]], next=following)
