"""The shape of every list."""

from collections.abc import Callable
from typing import Annotated, Generic, TypeVar

from fastapi import Query
from pydantic import BaseModel

T = TypeVar("T")

Limit = Annotated[int, Query(ge=1, le=1000)]
Cursor = Annotated[str | None, Query(max_length=200, description="The `next` of the page before.")]


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = None


def page_of(items: list[T], limit: int, cursor: Callable[[T], str]) -> Page[T]:
    return Page(items=items, next=cursor(items[-1]) if len(items) == limit else None)
