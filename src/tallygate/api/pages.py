"""The shape of every list."""

from collections.abc import Callable
from typing import Annotated, Generic, TypeVar

from pydantic import BaseModel, Field

T = TypeVar("T")

MAX_ITEMS = 1000

Limit = Annotated[int, Field(ge=1, le=MAX_ITEMS)]
Cursor = Annotated[str | None, Field(max_length=200, description="The `next` of the page before.")]
NumberCursor = Annotated[Cursor, Field(pattern=r"^[0-9]{1,9}$")]


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = None


def page_of(items: list[T], limit: int, cursor: Callable[[T], str]) -> Page[T]:
    return Page(items=items, next=cursor(items[-1]) if len(items) == limit else None)
